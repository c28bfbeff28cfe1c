import { setTimeout as sleep } from 'node:timers/promises';
import { type Pull, readPull } from '../../github/pulls.ts';
import type { JobContext } from '../services.ts';

const POLL_MS = 250;

export class Superseded extends Error {
  override name = 'Superseded';
}

/**
 * Runs `work` with a signal that aborts once a push replaces the pull request's head. A stored push only prompts a
 * look at GitHub, since deliveries come in any order and a late one must not cancel the review of the real head.
 */
export async function untilSuperseded<T>(
  ctx: JobContext,
  pull: Pull,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const [replaced, finished] = [new AbortController(), new AbortController()];
  const watch = async () => {
    let checked = 0;
    while (!replaced.signal.aborted) {
      await sleep(POLL_MS, undefined, { signal: finished.signal });
      const pushes = await ctx.runs.pushesAfter(ctx.run);
      if (pushes.length > checked && (await readPull(ctx.repo, pull.number)).head !== pull.head) replaced.abort();
      checked = pushes.length;
    }
  };
  // If watching fails, the stale review merely runs to its end.
  const watching = watch().catch(() => undefined);
  try {
    return await work(AbortSignal.any([ctx.signal, replaced.signal]));
  } catch (error) {
    throw replaced.signal.aborted ? new Superseded() : error;
  } finally {
    finished.abort();
    await watching;
  }
}
