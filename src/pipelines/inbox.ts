import { joinPrompt, tagged } from '../agent/prompt.ts';
import { labelledText } from '../text/images.ts';
import { keepEnds } from '../text/strings.ts';

const MAX_COMMENT_CHARACTERS = 6000;

/** A maintainer's comment that is to be acted on in this run. */
export interface LiveComment {
  id: string;
  author: string;
  text: string;
  /** The file and lines, for a comment on the diff. */
  on?: string;
}

/** The comments that steer a run. More can arrive at any time, and none leaves before the run ends. */
export interface Inbox {
  read(): Promise<LiveComment[]>;
  /** As `read`, for a coder who will act on them. It stores that they were taken. */
  take(): Promise<LiveComment[]>;
  /** Those that a coder has been given. */
  taken(): Promise<LiveComment[]>;
}

/** The inbox for coders whose work may be thrown away, so that what they read still counts as not acted on. */
export const readOnly = (inbox: Inbox): Inbox => ({ ...inbox, take: inbox.read });

/** The inbox without the comments on the diff, which would show the patch to a role that must not see it. */
export function withoutLineComments(inbox: Inbox): Inbox {
  const without = (get: Inbox['read']) => async () => (await get()).filter(({ on }) => !on);
  return { read: without(inbox.read), take: without(inbox.take), taken: without(inbox.taken) };
}

/** Why work is not ready, if comments came after the coder's last turn. */
export async function unheardReasons(inbox: Inbox | undefined): Promise<string[]> {
  if (!inbox || (await inbox.read()).length === (await inbox.taken()).length) return [];
  return ["A maintainer commented after the coder's last turn, so this commit does not take that into account."];
}

/** New comments as a role is shown them. */
export function liveCommentsPrompt(comments: LiveComment[], isCoder: boolean): string {
  return joinPrompt(
    'Maintainers ask for the following now. It is newer than the task, the plan and the discussion, and where they differ, it decides.',
    ...comments.map(({ id, author, text, on }) =>
      tagged('guidance', keepEnds(labelledText(text), MAX_COMMENT_CHARACTERS), { id, author, ...(on && { on }) }),
    ),
    isCoder && 'Act on each, with a test where it concerns behaviour. Under `replies`, say what you did, or why not.',
  );
}
