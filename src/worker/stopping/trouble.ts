import { FatalError } from '../../agent/errors.ts';
import { UserError } from '../../config/user-error.ts';
import { describeFault, GitHubFault, logRefusal, remedyForFault } from '../../github/faults.ts';
import { undecidedConclusion } from '../../report/check-run.ts';
import { stopNotice } from '../../report/notices.ts';
import { commandToRepeat } from '../../store/job.ts';
import { redact } from '../../text/redact.ts';
import { endCheck } from '../publish/check.ts';
import { post, tell } from '../publish/replies.ts';
import type { JobContext } from '../services.ts';
import type { FetchedRepository } from '../source.ts';
import { Cancelled } from './cancel.ts';
import { throwIfTransient } from './waiting.ts';

export interface Failure {
  ending: 'blocked' | 'out-of-budget' | 'failed' | 'cancelled';
  reason: string;
  next: string;
}

/** What to tell people about an error. Rethrows one that a later attempt at the run may not meet. */
export function toFailure(error: unknown, ctx: JobContext): Failure {
  const { run, log, secrets, signal } = ctx;
  if (signal.reason instanceof Cancelled) {
    return { ending: 'cancelled', reason: signal.reason.message, next: 'Nothing more will be done.' };
  }
  if (signal.aborted) throw error;
  throwIfTransient(error, ctx);
  const reason = redact(describeFault(error), secrets);
  if (error instanceof FatalError) return { ...error.stop, reason };
  if (error instanceof GitHubFault) log.error({ err: error }, 'GitHub kept a run from going on.');
  if (error instanceof UserError) return { ending: 'blocked', reason, next: error.remedy };
  log.error({ err: error }, 'A run failed.');
  const next = remedyForFault(error) ?? `The operator can find run \`${run.id}\` in the server's log.`;
  return { ending: 'failed', reason, next };
}

/** Completes the check run of a run that could not finish. If GitHub refuses that, people can still be told. */
export async function failCheck(
  ctx: JobContext,
  commit: string,
  source: FetchedRepository | undefined,
  summary: string,
) {
  // With no configuration to go by, assume that the check is required.
  const conclusion = undecidedConclusion(source?.config.gate ?? 'strict');
  await endCheck(ctx, commit, { conclusion, title: 'Patchproof could not finish', summary }, 'attempt').catch(
    logRefusal(ctx.log, 'A check run could not be completed.'),
  );
}

export function failureNotice(failure: Failure, { run: { job } }: JobContext): string {
  return stopNotice(failure, commandToRepeat(job));
}

/** Each command gets an answer of its own; notices that pushes cause share one comment. */
export function notify(ctx: JobContext, text: string): Promise<void> {
  const { kind, number } = ctx.run.job;
  return kind === 'command' ? tell(ctx, number, text) : post(ctx, number, 'latest', text);
}
