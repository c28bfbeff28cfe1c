import { joinPrompt, tagged } from '../../agent/prompt.ts';
import type { Account, Finish } from '../../agent/roles/coder.ts';
import { keepEnds } from '../../text/strings.ts';
import type { Task } from '../task.ts';

// A coder's account of a change becomes its description. Whoever hands in more work tends to describe only that work, so
// a later account replaces an earlier one only if it says that it is of the whole change.

/** Later work either adds something that a maintainer wants to read about, or repairs what is described already. */
export type LaterWork = 'addition' | 'repair';

/** What a task adds to the work that it starts from. A fix for CI or for a conflict is a repair. */
export const laterWork = ({ cause }: Pick<Task, 'cause'>): LaterWork => (cause ? 'repair' : 'addition');

/** The account of a change after more work on it. */
export function reviseAccount(earlier: Account | undefined, later: Finish | undefined, kind: LaterWork): Account {
  const { summary = '', description, whole } = later ?? {};
  if (!earlier?.summary || (whole && summary)) return { summary, description };
  const kept = { summary: earlier.summary, description: earlier.description ?? description };
  if (kind === 'repair' || earlier.summary.includes(summary)) return kept;
  if (summary.includes(earlier.summary)) return { summary, description };
  return {
    summary: joinPrompt(earlier.summary, summary),
    description: earlier.description ? joinPrompt(earlier.description, summary) : undefined,
  };
}

/** Shows a coder that builds on finished work how that is described. */
export function accountPrompt(account: Account | undefined): string {
  if (!account?.summary) return '';
  return joinPrompt(
    tagged('description', keepEnds(account.description ?? account.summary, 8000)),
    'That describes the change so far. If your work makes it untrue or incomplete, write it anew for the whole change, and set `whole`.',
  );
}
