import type { Job } from '../../store/job.ts';
import type { Run } from '../../store/runs.ts';
import type { JobContext, RunOutcome } from '../services.ts';
import { abandonTask, failOwedCheck, reportFailure } from './endings.ts';

/** A run during which the server has died this often, with no step or turn stored in between, is given up. */
export const MAX_ATTEMPTS = 6;

/** Nobody is waiting for an answer to these. */
const UNASKED: Job['kind'][] = ['push', 'withdrawn', 'remark', 'rerun'];

const REASON = `The server stopped ${MAX_ATTEMPTS} times while working on this, so it was given up.`;

/** Even saying so may be what ends the server. The run then ends with only the store and the log to show it. */
export function beyondReporting({ attempts }: Run): RunOutcome | undefined {
  return attempts > MAX_ATTEMPTS + 3 ? { ending: 'failed', reason: REASON } : undefined;
}

export async function giveUp(ctx: JobContext): Promise<RunOutcome> {
  const { job } = ctx.run;
  const failure = {
    ending: 'failed',
    reason: REASON,
    next: "The operator should check the server's memory and disk.",
  } as const;
  // A remark that answered a question has become work, and has a status to end.
  if (UNASKED.includes(job.kind)) {
    await abandonTask(ctx, failure);
    return failure;
  }
  await failOwedCheck(ctx, failure);
  return reportFailure(ctx, failure);
}
