import { setTimeout as sleep } from 'node:timers/promises';
import type { JobContext, RunOutcome } from '../services.ts';

const POLL_MS = 200;

/** The reason with which a cancelled run's signal aborts. */
export class Cancelled extends Error {
  override name = 'Cancelled';
}

/** Runs `work` with a signal that also aborts once the store says that the run is cancelled. */
export async function untilCancelled<T>(
  ctx: JobContext,
  work: (ctx: JobContext) => Promise<T>,
): Promise<T | RunOutcome> {
  const [cancelled, finished] = [new AbortController(), new AbortController()];
  const look = async () => {
    const reason = await ctx.runs.cancelReason(ctx.run.id);
    if (reason) cancelled.abort(new Cancelled(reason));
  };
  const watch = async () => {
    while (!cancelled.signal.aborted) {
      await sleep(POLL_MS, undefined, { signal: finished.signal });
      await look().catch(() => undefined);
    }
  };
  await look();
  const watching = watch().catch(() => undefined);
  try {
    return await work({ ...ctx, signal: AbortSignal.any([ctx.signal, cancelled.signal]) });
  } catch (error) {
    if (!cancelled.signal.aborted || ctx.signal.aborted) throw error;
    return { ending: 'cancelled', reason: cancelled.signal.reason.message };
  } finally {
    finished.abort();
    await watching;
  }
}
