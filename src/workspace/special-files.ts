import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

/** Work that takes less than this is not worth a walk through every folder. */
const FIRST_LOOK_MS = 1000;
const MAX_RESTARTS = 5;
/** What one of the host's programs may allocate while it reads a checkout. */
export const MAX_READER_MEBIBYTES = 1024;

const named = (...names: string[]) => ['(', ...names.flatMap((name) => ['-o', '-name', name]).slice(1), ')'];
/** The files that git or ripgrep reads whole before it looks at a folder. */
const CONTROL_FILE = named('.gitignore', '.gitattributes', '.ignore', '.rgignore', '.git', 'commondir', 'HEAD');
const TOO_LARGE = ['-size', `+${32 * 1024}k`];
/** Follows a link, and accepts a folder, nothing, or a small file. The endless files of /proc claim to be empty. */
const IS_HARMLESS_LINK = `[ -d "$0" ] || [ ! -e "$0" ] || [ "$0" -ef /dev/null ] ||
  [ -n "$(find -L "$0" -type f -size +0 ! ${TOO_LARGE.join(' ')})" ]`;
/** What a reader would wait on, or read without end, as an expression for `find`. */
const SPECIAL_FILE = [
  ['-type', 'p'],
  ['-o', ...CONTROL_FILE, '-type', 'f', ...TOO_LARGE],
  ['-o', ...CONTROL_FILE, '-type', 'l', '!', '-exec', 'sh', '-c', IS_HARMLESS_LINK, '{}', ';'],
].flat();

/** The program and arguments that run one of the host's programs on a checkout, with a limit on its memory. */
export function withMemoryLimit(program: string, args: string[]): [program: string, args: string[]] {
  // If this fails, the limit is lower already.
  const limit = `ulimit -d ${MAX_READER_MEBIBYTES * 1024} 2>/dev/null`;
  return ['/bin/sh', ['-c', `${limit}; exec "$0" "$@"`, program, ...args]];
}

/**
 * Does work that reads folders to which commands write. Git and ripgrep open `.gitignore` or a nested `.git/commondir`
 * whatever it is: they wait for ever on a named pipe, and read a link to `/dev/zero` until their memory ends. So if the
 * work is slow or fails, such files are deleted, and if there were any it is started again.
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
    const watching = deleteWhileSlow(folders, finished.signal).then(
      () => blocked.abort(),
      () => undefined,
    );
    try {
      return await work(AbortSignal.any([blocked.signal, ...(signal ? [signal] : [])]));
    } catch (error) {
      if (signal?.aborted) throw error;
      // A look that is under way may already have deleted what the work failed on.
      finished.abort();
      await watching;
      if (!blocked.signal.aborted && !(await deleteSpecialFiles(folders))) throw error;
    } finally {
      finished.abort();
      // No look may go on while the next command runs in these folders.
      await watching;
    }
  }
  throw new Error('The checkout cannot be read, because a command keeps making named pipes or endless files in it.');
}

/** Looks at growing intervals, and resolves once it has deleted something. Rejects if `finished` comes first. */
async function deleteWhileSlow(folders: string[], finished: AbortSignal): Promise<void> {
  for (let look = 0; ; look++) {
    await sleep(FIRST_LOOK_MS * 2 ** look, undefined, { signal: finished });
    if (await deleteSpecialFiles(folders.slice(0, look + 1))) return;
  }
}

/** Tells whether there were any. */
async function deleteSpecialFiles(folders: string[]): Promise<boolean> {
  // A folder's mode could hide such a file, or protect it.
  await find([...folders, '-type', 'd', '!', '-perm', '-700', '-exec', 'chmod', 'u+rwx', '{}', ';']);
  return (await find([...folders, '(', ...SPECIAL_FILE, ')', '-delete', '-print'])) !== '';
}

/** What `find` printed, even if it failed: files may vanish while it walks. It follows no link. */
function find(args: string[]): Promise<string> {
  const options = { env: { PATH: process.env.PATH }, maxBuffer: Number.POSITIVE_INFINITY };
  return new Promise((resolve) => execFile('find', args, options, (_, printed) => resolve(printed)));
}
