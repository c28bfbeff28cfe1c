import { statfsSync } from 'node:fs';
import { lstat, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { orUndefined } from '../paths.ts';
import { MEBIBYTE } from './limits.ts';

/** An amount of disk. Either part can run out while there is plenty of the other. */
export interface DiskAmount {
  bytes: number;
  inodes: number;
}

/** What is free on a file system, and its size. */
export interface DiskSpace {
  free: DiskAmount;
  total: DiskAmount;
}

/** What some folders hold. */
export interface FolderUsage {
  all: DiskAmount;
  /** The files and folders that have changed since a given time. */
  written: DiskAmount;
  /** The files among those. */
  files: { path: string; bytes: number }[];
}

export const UNITS = ['bytes', 'inodes'] as const;
const PROBE_BYTES = 64 * 1024;
const ENTRIES_AT_ONCE = 64;

/** The space on a folder's file system. What it does not report, as network file systems may not, counts as endless. */
export function readDiskSpace(dir: string): DiskSpace {
  const stats = orUndefined(() => statfsSync(dir));
  const [free, total] = [
    { bytes: Infinity, inodes: Infinity },
    { bytes: Infinity, inodes: Infinity },
  ];
  if (stats?.blocks) {
    // Root may write to the reserved blocks too.
    free.bytes = (process.getuid?.() === 0 ? stats.bfree : stats.bavail) * stats.bsize;
    total.bytes = stats.blocks * stats.bsize;
  }
  if (stats?.files) [free.inodes, total.inodes] = [stats.ffree, stats.files];
  return { free, total };
}

/** Makes a test of whether less than `amount` is free. A small disk is held to a `share` of its size instead. */
const hasLessThan = (amount: DiskAmount, share: number) => (disk: DiskSpace) =>
  UNITS.some((unit) => disk.free[unit] < Math.min(amount[unit], share * disk.total[unit]));

/** Whether writes are failing, or may be: file systems refuse them a little before the last block. */
export const isFull = hasLessThan({ bytes: 4 * MEBIBYTE, inodes: 16 }, 0.01);
/** Whether all that is left is the server's reserve, for its database and its other runs. */
export const isInReserve = hasLessThan({ bytes: 100 * MEBIBYTE, inodes: 1000 }, 0.05);
/** Whether one large write could fail and be cleaned up without the disk ever being seen full. */
export const isLow = hasLessThan({ bytes: 1024 * MEBIBYTE, inodes: 10_000 }, 0.25);

export function mentionsFullDisk(output: string): boolean {
  return /no space left on device|dis[ck] quota exceeded/i.test(output);
}

/** Whether what was `written` is most of what a disk had free at the `start`, and that was plenty. */
export function usedUpFreeSpace(written: DiskAmount, start: DiskSpace): boolean {
  return !isLow(start) && UNITS.some((unit) => written[unit] > start.free[unit] / 2);
}

/** Whether a small write fails for lack of space. A user's quota does not show in a file system's figures. */
export async function refusesWrites(dir: string): Promise<boolean> {
  const probe = join(dir, 'write-probe');
  try {
    await writeFile(probe, Buffer.alloc(PROBE_BYTES));
    return false;
  } catch (error) {
    return ['ENOSPC', 'EDQUOT'].includes(Object(error).code);
  } finally {
    await rm(probe, { force: true });
  }
}

/** Adds up what lies in `folders`, without following links. A command may be changing them meanwhile. */
export async function measureFolders(folders: string[], since: number): Promise<FolderUsage> {
  const contents: FolderUsage = { all: { bytes: 0, inodes: 0 }, written: { bytes: 0, inodes: 0 }, files: [] };
  const [pending, seen] = [[...folders], new Set<number>()];
  const visit = async (path: string) => {
    const stats = await lstat(path).catch(() => undefined);
    if (!stats) return;
    const [bytes, isWritten] = [stats.blocks * 512, stats.ctimeMs >= since];
    if (stats.isDirectory()) for (const name of await readdir(path).catch(() => [])) pending.push(join(path, name));
    else if (isWritten) contents.files.push({ path, bytes });
    // Hard links share their space.
    if (stats.nlink > 1 && seen.has(stats.ino)) return;
    if (stats.nlink > 1) seen.add(stats.ino);
    for (const space of isWritten ? [contents.all, contents.written] : [contents.all]) {
      space.bytes += bytes;
      space.inodes++;
    }
  };
  while (pending.length > 0) await Promise.all(pending.splice(-ENTRIES_AT_ONCE).map(visit));
  return contents;
}

/**
 * Gives back the space of a command that was ended for it. If a few large files hold most of it, the rest stay, since they
 * may be a coder's edits. No command may be running in these folders.
 */
export async function removeWritten({ files, written }: FolderUsage): Promise<void> {
  const large = files.filter(({ bytes }) => bytes >= MEBIBYTE);
  const isEnough = large.reduce((sum, { bytes }) => sum + bytes, 0) > written.bytes / 2;
  for (const { path } of isEnough ? large : files) await rm(path, { force: true }).catch(() => undefined);
}
