import { readdirSync, readFileSync } from 'node:fs';
import { orUndefined } from '../paths.ts';

/** What a command's processes use together, at one moment. The functions are slow, and are called only under pressure. */
export interface ProcessUsage {
  /** The number of processes and threads. */
  processes: number;
  /** Their memory, with a page counted once for each process that has it. */
  residentBytes: number;
  /** Their memory, with the pages that forked workers share counted only once. */
  exactBytes(): number;
  /** All that they have written, to files that are gone too. */
  writtenBytes(): number;
}

/**
 * Adds up the processes of the namespace whose first process is `leader`. The kernel's own limits fall short: root is
 * exempt from the one on processes, and those on memory count one process's address space, which runtimes over-reserve.
 */
export function readUsage(leader: number): ProcessUsage {
  const proc = `/proc/${leader}/root/proc`;
  const pids = (orUndefined(() => readdirSync(proc)) ?? []).filter((name) => /^\d+$/.test(name));
  const read = (file: string) =>
    pids.map((pid) => orUndefined(() => readFileSync(`${proc}/${pid}/${file}`, 'latin1'))).join('\n');
  const sum = (text: string, fields: RegExp) =>
    [...text.matchAll(fields)].reduce((total, match) => total + Number(match[1]), 0);

  const status = read('status');
  const residentBytes = 1024 * sum(status, /^Rss(?:Anon|Shmem):\s+(\d+)/gm);
  return {
    processes: Math.max(pids.length, sum(status, /^Threads:\s+(\d+)/gm)),
    residentBytes,
    exactBytes() {
      const maps = read('smaps_rollup');
      return residentBytes - 1024 * (sum(maps, /^Rss:\s+(\d+)/gm) - sum(maps, /^Pss:\s+(\d+)/gm));
    },
    writtenBytes: () => sum(read('io'), /^wchar: (\d+)/gm),
  };
}
