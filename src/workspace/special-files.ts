import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

/** Work that takes less than this is not worth a walk through every folder. */
const FIRST_LOOK_MS = 1000;
const MAX_RESTARTS = 5;

/**
 * Does work that reads folders to which commands write. Git and ripgrep open `.gitignore`, `.gitattributes` or a nested
 * `.git/HEAD` whatever kind of file it is, and opening a named pipe waits for ever. So if the work is slow, the pipes
 * are deleted, and if there were any it is started again. No commit can hold a pipe, and commands cannot make devices.
 *
 * `folders` go from the likeliest to the widest: each look takes in one more.
 */
export async function guardAgainstSpecialFiles<T>(
  folders: string[],
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  if (folders.length === 0) return work(signal);
  for (let restarts = 0; restarts <= MAX_RESTARTS; restarts++) {
    const [blocked, finished] = [new AbortController(), new AbortController()];
    untilPipesDeleted(folders, finished.signal).then(
      () => blocked.abort(),
      () => undefined,
    );
    try {
      return await work(AbortSignal.any([blocked.signal, ...(signal ? [signal] : [])]));
    } catch (error) {
      if (!blocked.signal.aborted || signal?.aborted) throw error;
    } finally {
      finished.abort();
    }
  }
  throw new Error('The checkout cannot be read, because a command keeps making named pipes in it.');
}

async function untilPipesDeleted(folders: string[], signal: AbortSignal): Promise<void> {
  for (let look = 0; ; look++) {
    await sleep(FIRST_LOOK_MS * 2 ** look, undefined, { signal });
    const within = folders.slice(0, look + 1);
    // A folder's mode could hide a pipe, or protect it.
    await find([...within, '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';'], signal);
    if (await find([...within, '-type', 'p', '-delete', '-print'], signal)) return;
  }
}

/** What `find` printed, even if it failed: files may vanish while it walks. It follows no link. */
function find(args: string[], signal: AbortSignal): Promise<string> {
  const options = { env: { PATH: process.env.PATH }, maxBuffer: Number.POSITIVE_INFINITY, signal };
  return new Promise((resolve) => execFile('find', args, options, (_, printed) => resolve(printed)));
}
