import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 200;

/** Runs `work` with a signal that aborts once `findReason`, which is asked a few times a second, returns a reason. */
export async function withPolledAbort<T>(
  findReason: () => Promise<Error | undefined>,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const [abort, finished] = [new AbortController(), new AbortController()];
  const poll = async () => {
    const reason = await findReason();
    if (reason) abort.abort(reason);
  };
  const keepPolling = async () => {
    while (!abort.signal.aborted) {
      await sleep(POLL_MS, undefined, { signal: finished.signal });
      await poll().catch(() => undefined);
    }
  };
  await poll();
  const polling = keepPolling().catch(() => undefined);
  try {
    return await work(abort.signal);
  } finally {
    finished.abort();
    await polling;
  }
}
