import { Crowded, LastingShortage, MachineFault, type Resource } from '../machine-fault.ts';
import type { CommandResult, SandboxCommand, SandboxFolders } from '../sandbox.ts';
import type { MeterHooks } from '../supervise.ts';
import {
  type DiskSpace,
  type FolderUsage,
  isFull,
  isInReserve,
  isLow,
  measureFolders,
  mentionsFullDisk,
  readDiskSpace,
  refusesWrites,
  removeWritten,
  UNITS,
  usedUpFreeSpace,
} from './disk.ts';
import { diskShare, findHog, type Limits, MEBIBYTE } from './limits.ts';
import { fullTable, type Refusals, refusalCounter } from './machine-pressure.ts';
import { readUsage } from './process-usage.ts';

const SAMPLE_MS = 250;
/** A command runs alone to settle who caused a shortage, so the meter must see a hog before the kernel ends it. */
const SAMPLE_ALONE_MS = 25;

type Result = Omit<CommandResult, 'hosts'>;
type Limited = NonNullable<CommandResult['exceeded']>;

/** A command, from its start until its result is settled. */
interface Metered {
  folders: SandboxFolders;
  alone: boolean;
  since: number;
  diskAtStart: DiskSpace;
  refusalsAtStart: Refusals;
  kill: AbortController;
  /** The first process of its namespace, while it runs in one. */
  leader?: number | undefined;
  /** Why the meter ended it. */
  ended?: { resource: Limited; atFault: boolean };
  /** What the machine was seen to lack while it ran. */
  shortage?: Resource | undefined;
}

/**
 * Holds all running commands to the limits, and tells a command's own excess from a fault of the machine. It goes by what
 * it measures, so nothing that a command prints makes a fault on a machine that has room.
 */
export class Meter {
  readonly #limits: Limits;
  readonly #refusals: () => Refusals;
  readonly #commands = new Set<Metered>();
  #timer: NodeJS.Timeout | undefined;
  /** The most that was free since the folders were last added up. All sandbox folders lie on one disk. */
  #free = { bytes: 0, inodes: 0 };
  #isAddingUp = false;

  constructor(limits: Limits, refusals = refusalCounter()) {
    this.#limits = limits;
    this.#refusals = refusals;
  }

  /** Throws a `MachineFault` instead of a result that a shortage may have decided. */
  async watch(
    { folders, alone }: Pick<SandboxCommand, 'folders' | 'alone'>,
    run: (oversight: MeterHooks) => Promise<Result>,
  ) {
    const command: Metered = {
      folders,
      alone: alone ?? false,
      since: Date.now(),
      diskAtStart: readDiskSpace(folders.dir),
      refusalsAtStart: this.#refusals(),
      kill: new AbortController(),
    };
    this.#noteFree(command.diskAtStart);
    if (this.#commands.size === 0) this.#timer = setInterval(() => this.#sample(), alone ? SAMPLE_ALONE_MS : SAMPLE_MS);
    this.#commands.add(command);
    try {
      const onStart = (leader: number) => {
        command.leader = leader;
      };
      const result = await run({ kill: command.kill.signal, onStart });
      command.leader = undefined;
      return await this.#settle(command, result);
    } finally {
      this.#commands.delete(command);
      if (this.#commands.size === 0) clearInterval(this.#timer);
    }
  }

  /** Measures the running commands, and ends one that has passed a limit. */
  #sample(): void {
    const { memoryBytes, processes } = this.#limits;
    const running = [...this.#commands].flatMap((command) =>
      command.leader && !command.ended ? { command, usage: readUsage(command.leader) } : [],
    );
    for (const { command, usage } of running) if (usage.processes > processes) end(command, 'processes', true);

    const hogBy = (amount: (one: (typeof running)[number]) => number) =>
      findHog(new Map(running.map((one) => [one.command, amount(one)])), memoryBytes);
    const found = hogBy(({ usage }) => usage.residentBytes) && hogBy(({ usage }) => usage.exactBytes());
    if (found) end(found.hog, 'memory', found.atFault);

    const [first] = this.#commands;
    if (!first) return;
    const disk = readDiskSpace(first.folders.dir);
    const shortage = isFull(disk) ? 'disk' : fullTable();
    for (const command of this.#commands) command.shortage ??= shortage;
    const share = diskShare(this.#limits, disk.total);
    // A command can fill the disk with files that no folder shows, or remove them before they are counted.
    for (const { command, usage } of isInReserve(disk) ? running : []) {
      const lost = command.diskAtStart.free.bytes - disk.free.bytes;
      if (lost > share.bytes && usage.writtenBytes() > share.bytes) end(command, 'disk', true);
    }
    this.#noteFree(disk);
    if (this.#hasShrunk(disk) && !this.#isAddingUp) void this.#addUpFolders(disk);
  }

  #noteFree({ free }: DiskSpace): void {
    for (const unit of UNITS) this.#free[unit] = Math.max(this.#free[unit], free[unit]);
  }

  /**
   * Whether a good part of a command's share, or of what was free, has been used. Adding up folders is slow, so it
   * waits for that.
   */
  #hasShrunk({ free, total }: DiskSpace): boolean {
    const share = diskShare(this.#limits, total);
    return UNITS.some((unit) => this.#free[unit] - free[unit] > Math.min(share[unit] / 8, this.#free[unit] / 4));
  }

  /** Measures every command's folders, and ends the largest if together they hold too much. */
  async #addUpFolders(disk: DiskSpace): Promise<void> {
    this.#isAddingUp = true;
    this.#free = { ...disk.free };
    const counted = await Promise.all([...this.#commands].map(async (one) => [one, await foldersUsedBy(one)] as const));
    this.#isAddingUp = false;
    // The space of a command that was ended is about to come back.
    if (counted.some(([{ ended }]) => ended?.resource === 'disk')) return;
    const present = counted.filter(([command]) => this.#commands.has(command));
    const hogBy = (amount: (contents: FolderUsage) => number, most: number) =>
      findHog(new Map(present.map(([command, contents]) => [command, amount(contents)])), most);
    const largest = hogBy(({ all }) => all.bytes, this.#limits.diskBytes);
    if (largest) return end(largest.hog, 'disk', largest.atFault);
    for (const unit of UNITS) {
      const isScarce = isInReserve({ ...disk, free: { ...disk.total, [unit]: disk.free[unit] } });
      const found = isScarce && hogBy(({ written }) => written[unit], disk.free[unit]);
      // Whether it is to blame is settled once it has ended.
      if (found) return end(found.hog, 'disk', false);
    }
  }

  /** Turns the way a command ended into its result, or into a fault of the machine. */
  async #settle(command: Metered, result: Result): Promise<Result> {
    const disk = readDiskSpace(command.folders.dir);
    const share = diskShare(this.#limits, disk.total);
    const shortage = await this.#shortage(command, result, disk);
    let isOwnDoing = shortage === 'memory';
    if (shortage === 'disk' || command.ended?.resource === 'disk') {
      const contents = await foldersUsedBy(command);
      isOwnDoing = usedUpFreeSpace(contents.written, command.diskAtStart);
      if (UNITS.some((unit) => contents.written[unit] > share[unit]))
        command.ended = { resource: 'disk', atFault: true };
      if (command.ended?.resource === 'disk') await removeWritten(contents);
    }
    const { ended } = command;
    const lacking = ended?.resource ?? shortage;
    if (lacking && command.alone && isOwnDoing && !ended?.atFault) throw new LastingShortage(lacking);
    if (ended && !ended.atFault) throw new Crowded(ended.resource);
    if (!ended && shortage) throw new MachineFault(shortage);
    if (!ended) return result;
    const mebibytes = (bytes: number) => `${Math.round(bytes / MEBIBYTE)} MiB`;
    const amounts = {
      memory: `${mebibytes(this.#limits.memoryBytes)} of memory`,
      processes: `${this.#limits.processes} processes and threads`,
      disk: `${mebibytes(share.bytes)} of disk or half of its inodes. Files that it wrote were removed`,
    };
    const notice = `\n[The sandbox ended this command: it used more than ${amounts[ended.resource]}]\n`;
    return { ...result, exitCode: null, timedOut: false, exceeded: ended.resource, output: result.output + notice };
  }

  /** What the machine lacked while a command ran, if that may have decided its result. */
  async #shortage(command: Metered, { exitCode, output }: Result, disk: DiskSpace): Promise<Resource | undefined> {
    // Even a command that passes may have left its report or its install half written.
    if (command.shortage === 'disk' || isFull(disk)) return 'disk';
    if (exitCode === 0) return undefined;
    if (mentionsFullDisk(output) && (isLow(command.diskAtStart) || isLow(disk))) return 'disk';
    if (await refusesWrites(command.folders.state)) return 'disk';
    const now = this.#refusals();
    const refused = (['memory', 'processes'] as const).find((kind) => now[kind] > command.refusalsAtStart[kind]);
    return refused ?? command.shortage ?? fullTable();
  }
}

function end(command: Metered, resource: Limited, atFault: boolean): void {
  command.ended ??= { resource, atFault };
  command.kill.abort();
}

function foldersUsedBy({ folders, since }: Metered): Promise<FolderUsage> {
  return measureFolders([folders.dir, folders.home, folders.state], since);
}
