import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { chmod, lstat, mkdir, open, readdir, readlink, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isGitMetadata, whyUnwritable } from '../../policy/paths.ts';
import { ToolError } from './tool.ts';

const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** The host's way into a worktree. Commands write there too, so every path is resolved before it is trusted. */
export class Files {
  readonly #root: string;
  readonly #rootInside: string;

  /** `rootInside` is where commands see the worktree; the model copies such paths from their output. */
  constructor(root: string, rootInside: string) {
    this.#root = root;
    this.#rootInside = rootInside;
  }

  /** The path, relative to the root and with every link resolved, that `given` leads to. It need not exist. */
  async locate(given: string): Promise<string> {
    if (given.includes('\0')) throw new ToolError('A path cannot hold a NUL character.');
    const asked = relative(this.#rootInside, resolve(this.#rootInside, given));
    const path = leavesRoot(asked) ? asked : relative(this.#root, await this.#follow(join(this.#root, asked), given));
    if (leavesRoot(path)) throw new ToolError(`${given} is outside the repository. Paths start at its root.`);
    if (isGitMetadata(path)) throw new ToolError(`${given} is git's own metadata.`);
    return path;
  }

  async kindOf(path: string): Promise<'folder' | 'file' | undefined> {
    const stats = await lstat(join(this.#root, path)).catch(() => undefined);
    return stats && (stats.isDirectory() ? 'folder' : 'file');
  }

  async list(path: string): Promise<string[]> {
    const entries = await readdir(join(this.#root, path), { withFileTypes: true });
    return entries
      .filter(({ name }) => name !== '.git')
      .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
      .sort();
  }

  async read(path: string): Promise<Buffer> {
    const full = join(this.#root, path);
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    const file = await open(full, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      // Set-up may still be running, and could swap a folder for a link after `locate`.
      const opened = process.platform === 'linux' ? await readlink(`/proc/self/fd/${file.fd}`) : full;
      const stats = await file.stat();
      if (opened !== full || !stats.isFile()) throw new ToolError(`${path} is not a regular file.`);
      if (stats.size > MAX_FILE_BYTES) throw new ToolError(`${path} is too large for this tool. Use search or bash.`);
      return await file.readFile();
    } finally {
      await file.close();
    }
  }

  /** All or nothing, keeping the file's mode. */
  async write(path: string, bytes: Buffer): Promise<void> {
    const refusal = whyUnwritable(path);
    if (refusal) throw new ToolError(`${refusal} Leave it as it is, and say in your summary what it needs.`);
    const full = join(this.#root, path);
    const existing = await lstat(full).catch(() => undefined);
    const draft = join(dirname(full), `.${randomUUID()}`);
    await mkdir(dirname(full), { recursive: true });
    try {
      await writeFile(draft, bytes, { flag: 'wx' });
      if (existing) await chmod(draft, existing.mode & 0o777);
      await rename(draft, full);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async #follow(full: string, given: string): Promise<string> {
    const real = await realpath(full).catch(() => undefined);
    if (real) return real;
    if (await lstat(full).catch(() => undefined)) throw new ToolError(`${given} is behind a link that leads nowhere.`);
    return join(await this.#follow(dirname(full), given), basename(full));
  }
}

function leavesRoot(path: string): boolean {
  return path === '..' || path.startsWith('../') || isAbsolute(path);
}
