import { FatalError } from '../agent/errors.ts';
import { UserError } from '../config/user-error.ts';
import { describeFault, GitHubFault, remedyForFault } from '../github/faults.ts';
import { RateLimited } from '../github/rate-limits.ts';
import { httpStatus } from '../github/retries.ts';
import { type ActiveRun, Cancelled } from '../worker/active-run.ts';
import type { TransientFault } from '../worker/retries.ts';

/** GitHub is not as it should be, in a way that is likely to pass. */
export class Outage extends Error {
  override name = 'Outage';
}

/** Tells the worker which errors mean that GitHub is down or busy. */
export function findOutage(error: unknown): TransientFault | undefined {
  if (error instanceof RateLimited) return { isOutage: true, reason: error.message, minWaitMs: error.waitMs };
  if (!(error instanceof Outage) && (httpStatus(error) ?? 0) < 500) return undefined;
  return { isOutage: true, reason: `GitHub is not answering as it should. ${describeFault(error)}` };
}

/** Why a run ended without a result, and what a person can do next. */
export interface Failure {
  ending: 'blocked' | 'out-of-budget' | 'failed' | 'cancelled';
  reason: string;
  next: string;
}

/** Turns an error into what people are told of it. Rethrows one that a later attempt at the run may not meet. */
export function toFailure(error: unknown, run: ActiveRun): Failure {
  const { log, signal } = run;
  if (signal.reason instanceof Cancelled) {
    return { ending: 'cancelled', reason: signal.reason.message, next: 'Nothing more will be done.' };
  }
  if (signal.aborted) throw error;
  run.throwIfTransient(error);
  const reason = run.redact(describeFault(error));
  if (error instanceof FatalError) return { ...error.stop, reason };
  if (error instanceof GitHubFault) log.error({ err: error }, 'GitHub kept a run from going on.');
  if (error instanceof UserError) return { ending: 'blocked', reason, next: error.remedy };
  log.error({ err: error }, 'A run failed.');
  const next = remedyForFault(error) ?? `The operator can find run \`${run.id}\` in the server's log.`;
  return { ending: 'failed', reason, next };
}

/**
 * A `catch` handler for a step that the run can do without. It logs an error that will last, and rethrows any other.
 */
export const warnUnlessTransient = (run: ActiveRun, message: string) => (error: unknown) => {
  run.throwIfTransient(error);
  run.log.warn({ err: error }, message);
};
