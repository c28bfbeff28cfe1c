import { constants } from 'node:fs';
import { open, readdir, realpath, rm } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import picomatch from 'picomatch';

/** For all the reports of one command together. */
export const MAX_REPORT_BYTES = 64 * 1024 * 1024;
const MAX_FILES = 50_000;

/** A report that cannot be believed. Its message is a sentence for the evidence. */
export class BadReport extends Error {}

/** A folder that untrusted commands write to. No link in it is followed, and only regular files are read. */
export class HostileFolder {
  readonly #root: string;
  readonly #budget: { bytes: number; files: number };

  /** `root` was resolved before any command could replace it. */
  constructor(root: string, budget: { bytes: number; files: number }) {
    this.#root = root;
    this.#budget = budget;
  }

  async #direct(path: string): Promise<string | undefined> {
    const full = posix.resolve(this.#root, path);
    const contained = `${full}/`.startsWith(`${this.#root}/`);
    return contained && (await realpath(full).catch(() => undefined)) === full ? full : undefined;
  }

  async has(path: string): Promise<boolean> {
    return (await this.#direct(path)) !== undefined;
  }

  async list(path: string, kind: 'files' | 'folders' = 'files'): Promise<string[]> {
    const full = await this.#direct(path);
    const entries = full ? await readdir(full, { withFileTypes: true }).catch(() => []) : [];
    return entries
      .filter((entry) => (kind === 'files' ? entry.isFile() : entry.isDirectory()))
      .map(({ name }) => posix.join(path, name))
      .sort();
  }

  async read(path: string): Promise<string | undefined> {
    const full = await this.#direct(path);
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    const file = full ? await open(full, flags).catch(() => undefined) : undefined;
    if (!file) return undefined;
    try {
      const stats = await file.stat();
      if (!stats.isFile()) return undefined;
      this.#budget.bytes -= stats.size;
      if (this.#budget.bytes < 0 || --this.#budget.files < 0) {
        throw new BadReport(
          `The test reports are too large: the limit is ${MAX_REPORT_BYTES >> 20} MB in ${MAX_FILES} files.`,
        );
      }
      const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size), 0, stats.size, 0);
      return buffer.toString('utf8', 0, bytesRead);
    } finally {
      await file.close();
    }
  }

  /** The files that a glob matches, or the XML and TAP files at any depth in a folder. */
  async find(pattern: string): Promise<string[]> {
    const path = posix.normalize(pattern).replace(/(.)\/$/, '$1');
    if (await this.has(path)) return (await this.#walk(path, Infinity)).filter((file) => /\.(xml|tap)$/i.test(file));
    const { base, glob, isGlob } = picomatch.scan(path);
    if (!isGlob) return [];
    const matches = picomatch(path, { dot: true });
    const depth = glob.includes('**') ? Infinity : glob.split('/').length;
    return (await this.#walk(base, depth)).filter((file) => matches(file));
  }

  async #walk(folder: string, depth: number): Promise<string[]> {
    const files = await this.list(folder);
    for (const inner of depth > 1 ? await this.list(folder, 'folders') : []) {
      if (--this.#budget.files < 0) throw new BadReport(`The search for test reports passed ${MAX_FILES} folders.`);
      files.push(...(await this.#walk(inner, depth - 1)));
    }
    return files;
  }

  /** Removes a file, or a link in its place. */
  async remove(path: string): Promise<void> {
    const folder = await this.#direct(dirname(path));
    if (folder) await rm(join(folder, posix.basename(path)), { force: true }).catch(() => undefined);
  }
}

/** Where one command's results are found. */
export interface ReportFiles {
  checkout: HostileFolder;
  scratch: HostileFolder;
  /** The command's working directory, relative to the checkout's root. */
  cwd: string;
  /** A path as the command saw it, made relative to the checkout's root; nothing if it lies outside. */
  relative(path: string, from?: string): string | undefined;
}

/** The folders of a test command. */
export interface CommandFolders {
  /** The checkout on the host and as commands see it. Its content is hostile. */
  root: { host: string; inside: string };
  /** An empty folder outside the checkout for reporters and their output, writable by the command. */
  scratch: { host: string; inside: string };
  /** The working directory, relative to the checkout's root; empty for the root. */
  cwd: string;
}

/** To be called before the command runs, while the folders are still what the runtime made. */
export async function openReportFiles({ root, scratch, cwd }: CommandFolders): Promise<ReportFiles> {
  const budget = { bytes: MAX_REPORT_BYTES, files: MAX_FILES };
  const realRoot = await realpath(root.host);
  return {
    checkout: new HostileFolder(realRoot, budget),
    scratch: new HostileFolder(await realpath(scratch.host), budget),
    cwd,
    relative(path, from = cwd) {
      const full = posix.resolve(root.inside, from, path);
      const base = [root.inside, realRoot].find((candidate) => `${full}/`.startsWith(`${candidate}/`));
      return base === undefined ? undefined : full.slice(base.length + 1);
    },
  };
}
