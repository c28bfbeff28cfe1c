import { pullFacts } from '../github/pulls.ts';
import type { Errand, Outcome } from './services.ts';
import { failCheck, noticeOf, reportTrouble } from './trouble.ts';

/** A run during which the server has died this often is given up. */
export const MAX_ATTEMPTS = 6;

export async function giveUp(errand: Errand): Promise<Outcome> {
  const { job, journal } = errand.run;
  const reason = `The server stopped ${MAX_ATTEMPTS} times while working on this, so it was given up.`;
  const trouble = {
    ending: 'failed',
    reason,
    next: "The operator should check the server's memory and disk.",
  } as const;
  const isCheck = job.kind === 'command' && ['review', 'verify'].includes(job.command);
  const commit = 'head' in job ? job.head : isCheck ? (await journal.result('pull', pullFacts))?.head : undefined;
  if (commit) await failCheck(errand, commit, undefined, noticeOf(trouble, errand));
  return reportTrouble(errand, trouble);
}
