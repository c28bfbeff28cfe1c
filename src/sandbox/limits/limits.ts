import { totalmem } from 'node:os';
import { containerProcesses } from './machine-pressure.ts';

/** What commands may use, with everything that they start. */
export interface Limits {
  /** The output that is kept of each command. */
  outputBytes: number;
  /** The processes and threads of each command. */
  processes: number;
  /** The memory of all running commands together. */
  memoryBytes: number;
  /** The disk space in the folders of all running commands together. */
  diskBytes: number;
}

export const MEBIBYTE = 1024 * 1024;
/** The longest wait that a timer can hold. Node fires a longer one at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
const MAX_DISK_BYTES = 50 * 1024 * MEBIBYTE;
const MAX_PROCESSES = 4096;

/** Limits that leave a quarter of the machine's memory and processes to the server. */
export function defaultLimits(): Limits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return {
    outputBytes: 8 * MEBIBYTE,
    memoryBytes: Math.floor(memory * 0.75),
    diskBytes: MAX_DISK_BYTES,
    processes: Math.min(MAX_PROCESSES, Math.floor(containerProcesses() * 0.75)),
  };
}

/**
 * The most that a command may write without being to blame when the disk fills. It goes by the disk's size and not by what
 * is free, so that no other run can make a command pass it.
 */
export function diskShare({ diskBytes }: Limits, total: { bytes: number; inodes: number }) {
  return { bytes: Math.min(diskBytes, total.bytes / 2), inodes: total.inodes / 2 };
}

/**
 * The command to end if the amounts add up to more than the limit: the largest. It is `atFault` only if it would have
 * passed the limit with no other command running.
 */
export function findHog<T>(amounts: Map<T, number>, limit: number): { hog: T; atFault: boolean } | undefined {
  const [largest, ...others] = [...amounts].sort(([, one], [, other]) => other - one);
  if (!largest) return undefined;
  const [hog, amount] = largest;
  const total = others.reduce((sum, [, other]) => sum + other, amount);
  return total > limit ? { hog, atFault: amount > limit } : undefined;
}
