// What Linux says of the machine or container as a whole. Elsewhere these files are missing, and nothing is reported.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { orUndefined } from '../paths.ts';

const CGROUPS = '/sys/fs/cgroup';

/** Counters that the kernel raises each time it kills a process for memory, or refuses a new one. */
export interface Refusals {
  memory: number;
  processes: number;
}

const read = (path: string) => orUndefined(() => readFileSync(path, 'latin1')) ?? '';

/** The files of one name in this process's control group and those above it, under either version, innermost first. */
function cgroupFiles(controller: string, name: string): string[] {
  const groups = read('/proc/self/cgroup');
  const legacy = new RegExp(`^\\d+:${controller}:(/.*)$`, 'm').exec(groups)?.[1];
  const root = legacy ? join(CGROUPS, controller) : CGROUPS;
  const files: string[] = [];
  for (let group = legacy ?? /^0::(\/.*)$/m.exec(groups)?.[1] ?? '/'; ; group = dirname(group)) {
    files.push(join(root, group, name));
    if (group === '/') return files.filter((file) => read(file));
  }
}

/** Returns a function that reads the counters. The machine's own count of kills takes in other containers', so it comes last. */
export function refusalCounter(): () => Refusals {
  const [kills = '/proc/vmstat'] = ['memory.events', 'memory.oom_control'].flatMap((name) =>
    cgroupFiles('memory', name),
  );
  const forks = cgroupFiles('pids', 'pids.events');
  // Some kernels count a refusal in the group that forked, and others in the group whose limit it met.
  const relevant = forks.filter((file, index) => index === 0 || Number(read(join(dirname(file), 'pids.max'))) > 0);
  return () => ({
    memory: Number(/^oom_kill (\d+)/m.exec(read(kills))?.[1] ?? 0),
    processes: relevant.reduce((sum, file) => sum + Number(/^max (\d+)/m.exec(read(file))?.[1] ?? 0), 0),
  });
}

/** The most processes and threads that the container allows. */
export function containerProcesses(): number {
  return Math.min(...cgroupFiles('pids', 'pids.max').map((file) => Number(read(file)) || Infinity));
}

/** The kernel's table that is all but full, if one is. */
export function fullTable(): 'files' | 'processes' | undefined {
  const isFull = (used: unknown, size: unknown) => Number(size) > 0 && Number(used) > 0.98 * Number(size);
  const [open, , maxOpen] = read('/proc/sys/fs/file-nr').split(/\s+/);
  if (isFull(open, maxOpen)) return 'files';
  const threads = /\/(\d+)/.exec(read('/proc/loadavg'))?.[1];
  const limits = ['threads-max', 'pid_max'].map((name) => read(`/proc/sys/kernel/${name}`));
  return limits.some((limit) => isFull(threads, limit)) || isNearUserLimit(Number(threads)) ? 'processes' : undefined;
}

/** Whether this user has nearly all the threads that `ulimit -u` allows. They are counted only if the machine has that many. */
function isNearUserLimit(allThreads: number): boolean {
  const user = process.getuid?.();
  const near = 0.9 * Number(/^Max processes +(\d+)/m.exec(read('/proc/self/limits'))?.[1]);
  if (!user || !(allThreads > near)) return false;
  const own = new RegExp(`^Uid:\\s+${user}\\s[^]*^Threads:\\s+(\\d+)`, 'm');
  const pids = (orUndefined(() => readdirSync('/proc')) ?? []).filter((name) => /^\d+$/.test(name));
  return pids.reduce((sum, pid) => sum + Number(own.exec(read(`/proc/${pid}/status`))?.[1] ?? 0), 0) > near;
}
