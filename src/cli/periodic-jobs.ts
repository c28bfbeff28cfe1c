import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `job` at once, and again `intervalMs` after each time. The returned function stops it. */
export function startPeriodicJob(
  intervalMs: number,
  job: (signal: AbortSignal) => Promise<void>,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const stopped = new AbortController();
  const { signal } = stopped;
  const repeat = async () => {
    do await job(signal).catch((error) => signal.aborted || onError(error));
    while (await sleep(intervalMs, true, { signal }).catch(() => false));
  };
  const repeating = repeat();
  return () => {
    stopped.abort();
    return repeating;
  };
}
