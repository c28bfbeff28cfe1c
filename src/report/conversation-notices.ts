import { code, paragraphs } from './markdown.ts';
import { prose } from './prose.ts';
import { shortSha } from './wording.ts';

const MAX_ANSWER_CHARACTERS = 12_000;

export const SEEN_NOTICE = '👀 Seen, and working on it.';

/** What has an effect where the App cannot act on a request by itself. */
const NEXT_STEPS = {
  issue: 'Nothing was changed. To have it done, comment `/agent retry` with what you want.',
  pull: 'Nothing was changed: the App pushes only to its own pull requests. `/agent fix` offers a fix of its findings.',
  closed: 'Nothing was changed, because this is closed.',
};

/** An answer of the model's. `unmet` is the place, if a change was asked for that cannot be made there. */
export const answerNotice = (answer: string, unmet?: keyof typeof NEXT_STEPS) =>
  paragraphs(prose(answer, MAX_ANSWER_CHARACTERS), unmet && NEXT_STEPS[unmet]);

export const ANSWERED_STATUS = paragraphs(
  '### 💬 Answered',
  'The issue asks a question, so nothing was changed. If you want a change, comment `/agent retry` with what it is.',
);

export const approvePointer = (hash: string) =>
  `Plan \`${hash}\` is still waiting. To start it, comment \`/agent approve\`. For another plan, comment \`/agent retry\` with what should differ.`;

export const mentionPointer = (bot: string) =>
  `Nothing was started. To have a change made here, start the comment with ${code(`@${bot.replace(/\[bot\]$/, '')}`)} or \`/agent\`, or put it on a line of the diff.`;

export const FOLLOW_IS_OFF =
  'Comments on lines start no work here, because `follow.reviews` is off. To have them acted on, comment `/agent retry`.';

/** What became of a request for a change. */
export interface RequestOutcome {
  /** The commit that the run pushed, if it made one. */
  commit?: string;
  /** For a comment on the diff, how near that commit came to it. */
  touched?: 'lines' | 'file' | 'nothing';
  /** What the coder says of this request. */
  said?: { done: boolean; reply: string };
  /** What the coder says of all its work. */
  summary: string;
  /** The pull request that holds the commit, if the comment was made elsewhere. */
  pull?: number;
  isReady: boolean;
}

/** The reply to a request. What was changed is the runtime's own finding, whatever the coder claims. */
export function outcomeNotice({ commit, touched, said, summary, pull, isReady }: RequestOutcome): string {
  const why = prose(said?.reply ?? summary, 1500);
  if (!commit) return paragraphs('No change was made.', why);
  const where = `${shortSha(commit)}${pull ? ` (#${pull})` : ''}`;
  const isElsewhere = touched === 'file' || touched === 'nothing';
  const miss = touched === 'file' ? 'changes this file, but not these lines' : 'does not change this file';
  const draft = !isReady && 'The pull request is not ready: its evidence says why.';
  if (said?.done === false) return paragraphs('Not done.', why);
  if (said) return paragraphs(`Done in ${where}${isElsewhere ? `, which ${miss}` : ''}.`, why, draft);
  if (isElsewhere) return paragraphs(`The new commit, ${where}, ${miss}.`, why, draft);
  return paragraphs(`Done in ${where}.`, !touched && why, draft);
}

export const notDoneNotice = ({ reason, next }: { reason: string; next: string }) =>
  paragraphs(`Not done. ${prose(reason, 1500)}`, prose(next, 800));
