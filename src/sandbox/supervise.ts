import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Limits, MAX_TIMER_MS } from './limits/limits.ts';
import { BoundedOutput } from './output.ts';
import type { CommandResult, SandboxCommand } from './sandbox.ts';

/**
 * The descriptor to which a launcher writes a line when nothing is left to do but run the command. It closes if the
 * server dies.
 */
export const STARTED_FD = 3;
/**
 * The descriptor to which a launcher writes `"child-pid": N`, as bubblewrap does, to name the leader of the command's
 * process group.
 */
export const LEADER_FD = 4;
/** The first of the descriptors from which a launcher reads `Launch.inputs`. */
export const FIRST_INPUT_FD = 5;

/**
 * Sends both output streams through one real pipe, which keeps them in order. Node's own pipes are sockets, on which `>
 * /dev/stderr` fails.
 */
const REAL_PIPE = `exec > >(exec /bin/cat ${STARTED_FD}>&- ${LEADER_FD}>&-) 2>&1`;

const GRACE_MS = 2000;
const DRAIN_MS = 5000;

/** How to start a command: a bash script on the host, the launcher, confines it and runs it. */
export interface Launch {
  bash: string;
  /** The script that runs on the host, with `args` as its parameters. */
  launcher: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** Texts that the launcher can read on descriptors from `FIRST_INPUT_FD` up. */
  inputs: string[];
  /** Whether the command has a process namespace, in which its use of memory and processes can be added up. */
  metered: boolean;
}

/** How a meter follows a command. */
export interface MeterHooks {
  /** Ends the command at once. Its result then has no exit code. */
  kill: AbortSignal;
  /** Names the first process of the command's namespace, if it has one. */
  onStart(leader: number): void;
}

/** The command never ran, so there is no exit code to report. */
export class LaunchFailure extends Error {
  override name = 'LaunchFailure';
  /** What the launcher said. */
  readonly stderr: string;

  constructor(stderr: string) {
    super(`The sandbox could not start a command: ${stderr}`);
    this.stderr = stderr;
  }
}

/** Runs a launcher to its end, and leaves no process of its command behind. */
export async function supervise(
  launch: Launch,
  { timeoutMs, signal, onOutput }: Pick<SandboxCommand, 'timeoutMs' | 'signal' | 'onOutput'>,
  limits: Limits,
  oversight?: MeterHooks,
): Promise<Omit<CommandResult, 'hosts'>> {
  signal?.throwIfAborted();
  const begun = performance.now();
  // `-p` keeps variables such as BASH_ENV from steering the launcher.
  const child = spawn(launch.bash, ['-pc', `${REAL_PIPE}\n${launch.launcher}`, 'sandbox', ...launch.args], {
    cwd: launch.cwd,
    env: launch.env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore', 'pipe', 'pipe', ...launch.inputs.map(() => 'pipe' as const)],
  });
  await once(child, 'spawn');
  const pipes = child.stdio as unknown as (Duplex | null)[];
  // A launcher that fails early resets its pipes; the missing start line reports that.
  for (const pipe of pipes) pipe?.on('error', () => {});
  for (const [index, input] of launch.inputs.entries()) pipes[FIRST_INPUT_FD + index]?.end(input);

  const output = new BoundedOutput(limits.outputBytes);
  let started = false;
  let info = '';
  let stopped: 'time' | 'abort' | 'limit' | undefined;
  let escalation: NodeJS.Timeout | undefined;
  const leader = () => Number(/"child-pid": (\d+)\D/.exec(info)?.[1]);
  const announce = () => launch.metered && started && leader() && oversight?.onStart(leader());
  const drained = new Promise((resolve) => child.stdout?.on('data', (chunk) => output.add(chunk)).on('close', resolve));
  if (onOutput) child.stdout?.on('data', onOutput);
  pipes[STARTED_FD]?.on('data', () => {
    started = true;
    announce();
  });
  pipes[LEADER_FD]?.on('data', (chunk) => {
    const isLate = stopped && !leader();
    info += chunk;
    announce();
    // A command can be running, and be stopped, before its launcher has said which group it is.
    if (isLate) signalGroup(leader(), 'SIGTERM');
  });

  const stop = (reason: typeof stopped, graceMs: number) => {
    if (stopped) return;
    stopped = reason;
    signalGroup(leader(), 'SIGTERM');
    escalation = setTimeout(() => signalGroup(leader(), 'SIGKILL') || child.kill('SIGKILL'), graceMs);
  };
  const abort = () => stop('abort', GRACE_MS);
  const deadline = setTimeout(() => stop('time', GRACE_MS), Math.min(timeoutMs, MAX_TIMER_MS));
  const kill = () => stop('limit', 0);
  oversight?.kill.addEventListener('abort', kill);
  if (oversight?.kill.aborted) kill();
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();

  const [exitCode] = (await once(child, 'exit')) as [number | null];
  const durationMs = Math.round(performance.now() - begun);
  for (const timer of [deadline, escalation]) clearTimeout(timer);
  signal?.removeEventListener('abort', abort);
  oversight?.kill.removeEventListener('abort', kill);
  signalGroup(leader(), 'SIGKILL');
  // Only a process that left an unconfined command's group can hold the pipe for long.
  await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
  await sleep(0);
  for (const pipe of pipes) pipe?.destroy();

  signal?.throwIfAborted();
  if (!started && !stopped) throw new LaunchFailure(output.text().trim() || `its launcher ended with ${exitCode}`);
  return {
    exitCode: stopped ? null : exitCode,
    timedOut: stopped === 'time',
    durationMs,
    output: output.text(),
    truncated: output.truncated,
  };
}

/** Sends a signal to a process group. Returns false if the group is unknown or gone. */
export function signalGroup(leader: number, signal: NodeJS.Signals): boolean {
  try {
    return leader > 1 && process.kill(-leader, signal);
  } catch {
    return false;
  }
}
