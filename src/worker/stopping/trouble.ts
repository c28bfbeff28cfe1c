import { Halt } from '../../agent/halt.ts';
import { UserError } from '../../config/user-error.ts';
import { describeFault, GitHubFault, logRefusal, remedyForFault } from '../../github/faults.ts';
import { redact } from '../../policy/redact.ts';
import { undecided } from '../../report/check-run.ts';
import { stopNotice } from '../../report/status-comment.ts';
import { commandToRepeat } from '../../store/job.ts';
import { endCheck } from '../publish/check.ts';
import { post, tell } from '../publish/replies.ts';
import type { Errand } from '../services.ts';
import type { Source } from '../source.ts';
import { Cancelled } from './cancel.ts';
import { throwIfTransient } from './waiting.ts';

export interface Trouble {
  ending: 'blocked' | 'out-of-budget' | 'failed' | 'cancelled';
  reason: string;
  next: string;
}

/** What to tell people about an error. Rethrows one that a later attempt at the run may not meet. */
export function troubleOf(error: unknown, errand: Errand): Trouble {
  const { run, log, secrets, signal } = errand;
  if (signal.reason instanceof Cancelled) {
    return { ending: 'cancelled', reason: signal.reason.message, next: 'Nothing more will be done.' };
  }
  if (signal.aborted) throw error;
  throwIfTransient(error, errand);
  const reason = redact(describeFault(error), secrets);
  if (error instanceof Halt) return { ...error.stop, reason };
  if (error instanceof GitHubFault) log.error({ err: error }, 'GitHub kept a run from going on.');
  if (error instanceof UserError) return { ending: 'blocked', reason, next: error.remedy };
  log.error({ err: error }, 'A run failed.');
  const next = remedyForFault(error) ?? `The operator can find run \`${run.id}\` in the server's log.`;
  return { ending: 'failed', reason, next };
}

/** Completes the check run of a run that could not finish. If GitHub refuses that, people can still be told. */
export async function failCheck(errand: Errand, commit: string, source: Source | undefined, summary: string) {
  // With no configuration to go by, assume that the check is required.
  const conclusion = undecided(source?.config.gate ?? 'strict');
  await endCheck(errand, commit, { conclusion, title: 'Patchproof could not finish', summary }, 'attempt').catch(
    logRefusal(errand.log, 'A check run could not be completed.'),
  );
}

export function noticeOf(trouble: Trouble, { run: { job } }: Errand): string {
  return stopNotice(trouble, commandToRepeat(job));
}

/** Each command gets an answer of its own; notices that pushes cause share one comment. */
export function notify(errand: Errand, text: string): Promise<void> {
  const { kind, number } = errand.run.job;
  return kind === 'command' ? tell(errand, number, text) : post(errand, number, 'latest', text);
}
