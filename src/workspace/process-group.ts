import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import { signalGroup } from '../sandbox/supervise.ts';

/** The time between SIGTERM, on which git removes its lock files, and SIGKILL. */
const GRACE_MS = 1000;

interface GroupOptions {
  /** What errors call the program. */
  name: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: Buffer | string;
  signal?: AbortSignal;
  timeoutMs: number;
}

/** The leaders of the groups under way. Outside this process's own group, they would not hear a Ctrl-C. */
const leaders = new Set<number>();
process.on('exit', () => {
  for (const leader of leaders) signalGroup(leader, 'SIGTERM');
});

/**
 * Runs a program in a process group of its own, so that stopping it stops its helpers too: `git-remote-http` outlives
 * a git that is killed alone, and keeps its output open. If `signal` aborts, rejects with its reason once all are gone.
 */
export async function runInGroup(program: string, args: string[], options: GroupOptions) {
  const { name, cwd, env, input, signal, timeoutMs } = options;
  signal?.throwIfAborted();
  const child = spawn(program, args, { cwd, env, detached: true });
  const leader = child.pid;
  if (leader === undefined) throw (await once(child, 'error'))[0];
  leaders.add(leader);

  let isLate = false;
  let kill: NodeJS.Timeout | undefined;
  const stop = () => {
    signalGroup(leader, 'SIGTERM');
    kill ??= setTimeout(() => signalGroup(leader, 'SIGKILL'), GRACE_MS);
  };
  const deadline = setTimeout(() => {
    isLate = true;
    stop();
  }, timeoutMs);
  signal?.addEventListener('abort', stop);
  // Helpers are also left behind when something else kills the leader, as the kernel does when memory runs out.
  child.once('exit', (exitCode) => exitCode === null && signalGroup(leader, 'SIGKILL'));
  // The program may end before it has read everything.
  child.stdin.on('error', () => undefined).end(input);
  try {
    const [stdout, stderr] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'close')]);
    if (child.exitCode !== 0) signal?.throwIfAborted();
    if (isLate) throw new Error(`${name} was stopped after ${timeoutMs / 60_000} minutes.`);
    if (child.exitCode === null) throw new Error(`${name} was killed by ${child.signalCode}.`);
    return { exitCode: child.exitCode, stdout, stderr };
  } finally {
    signal?.removeEventListener('abort', stop);
    clearTimeout(deadline);
    clearTimeout(kill);
    leaders.delete(leader);
  }
}
