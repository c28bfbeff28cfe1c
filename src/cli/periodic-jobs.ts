import { setTimeout as sleep } from 'node:timers/promises';

/** Does `chore` now, and again `intervalMs` after each time, until the returned function is called. */
export function startPeriodicJob(
  intervalMs: number,
  chore: (signal: AbortSignal) => Promise<void>,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const stopped = new AbortController();
  const { signal } = stopped;
  const repeat = async () => {
    do await chore(signal).catch((error) => signal.aborted || onError(error));
    while (await sleep(intervalMs, true, { signal }).catch(() => false));
  };
  const repeating = repeat();
  return () => {
    stopped.abort();
    return repeating;
  };
}
