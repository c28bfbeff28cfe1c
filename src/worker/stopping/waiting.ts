import { RetryLater } from '../../agent/errors.ts';
import { describeFault } from '../../github/faults.ts';
import { RateLimited } from '../../github/rate-limits.ts';
import { httpStatus } from '../../github/retries.ts';
import { machineFault } from '../../sandbox/machine-fault.ts';
import { lackOfSpace, storeFault } from '../../store/fault.ts';
import { LeaseLost } from '../../store/lease.ts';
import type { Run } from '../../store/runs.ts';
import type { WaitingFor } from '../../store/schema.ts';
import type { JobContext } from '../services.ts';

/** How long a run waits for GitHub to come back. */
const PATIENCE_MS = 6 * 60 * 60_000;
const WAIT_MS = { least: 5000, most: 15 * 60_000 };

/** GitHub is not as it should be, in a way that is likely to pass. */
export class Outage extends Error {
  override name = 'Outage';
}

export const runAgeMs = ({ createdAt }: Run) => Date.now() - Date.parse(createdAt);

/** Refuses one call. As a pause, it lets the calls in flight beside it be stored before the run stops. */
export class Draining extends RetryLater {
  constructor() {
    super('The server is stopping.', 'The run will carry on by itself.', 0);
  }
}

export interface Wait {
  ms: number;
  reason: string;
  waitingFor?: WaitingFor;
  /** When it began, if it goes on from an earlier try. */
  since?: string;
}

/** How long to put a run off over an error, and why. Nothing if waiting will not help, or has not. */
export function waitFor(error: unknown, { run, workDir }: JobContext): Wait | undefined {
  const fault =
    error instanceof RetryLater ? error : (storeFault(error) ?? lackOfSpace(workDir) ?? machineFault(error, workDir));
  // Only a wait for GitHub has a limit, so hours spent on another kind, or at work, must not count towards it.
  const waitingFor: WaitingFor = fault ? 'other' : 'github';
  const goesOn = run.waited?.waitingFor === waitingFor && !run.journal.advanced;
  const since = goesOn ? run.waited?.since : undefined;
  const waited = since ? Date.now() - Date.parse(since) : 0;
  // Each try costs requests to GitHub, so the longer a fault has lasted, the fewer there are.
  const backoffMs = Math.min(WAIT_MS.most, Math.max(WAIT_MS.least, waited / 4));
  const wait = (reason: string, leastMs = 0) => ({ ms: Math.max(backoffMs, leastMs), reason, waitingFor, since });
  if (fault) return wait(`${fault.message} ${fault.remedy}`, fault instanceof RetryLater ? fault.retryMs : 0);
  if (waited > PATIENCE_MS) return undefined;
  if (error instanceof RateLimited) return wait(error.message, error.waitMs);
  if (error instanceof Outage || (httpStatus(error) ?? 0) >= 500) {
    return wait(`GitHub is not answering as it should. ${describeFault(error)}`);
  }
  return undefined;
}

/** For a step that the run can do without. Rethrows an error that a later attempt at the run may not meet. */
export function throwIfTransient(error: unknown, ctx: JobContext): void {
  if (error instanceof LeaseLost || waitFor(error, ctx)) throw error;
}
