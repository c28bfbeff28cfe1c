import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isGitMetadata, whyUnwritable } from '../../policy/paths.ts';
import { orUndefined } from '../../sandbox/paths.ts';
import { ToolError } from './tool.ts';

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

/**
 * Reads and writes a checkout's files from the host. Sandboxed commands write there too, so every path is resolved
 * before it is trusted. The calls are synchronous, since each takes less time than handing it to another thread.
 */
export class Files {
  readonly #root: string;
  readonly #rootInside: string;

  /** `rootInside` is where commands see the worktree; the model copies such paths from their output. */
  constructor(root: string, rootInside: string) {
    this.#root = root;
    this.#rootInside = rootInside;
  }

  /** The path, relative to the root and with every link resolved, that `given` leads to. It need not exist. */
  locate(given: string): string {
    if (given.includes('\0')) throw new ToolError('A path cannot hold a NUL character.');
    const asked = relative(this.#rootInside, resolve(this.#rootInside, given));
    const path = leavesRoot(asked) ? asked : relative(this.#root, resolveLinks(join(this.#root, asked), given));
    if (leavesRoot(path)) throw new ToolError(`${given} is outside the repository. Paths start at its root.`);
    if (isGitMetadata(path)) throw new ToolError(`${given} is git's own metadata.`);
    return path;
  }

  kind(path: string): 'folder' | 'file' | undefined {
    const stats = tryLstat(join(this.#root, path));
    return stats && (stats.isDirectory() ? 'folder' : 'file');
  }

  list(path: string): string[] {
    return fs
      .readdirSync(join(this.#root, path), { withFileTypes: true })
      .filter(({ name }) => name !== '.git')
      .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
      .sort();
  }

  read(path: string): Buffer {
    const full = join(this.#root, path);
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    const file = fs.openSync(full, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      // Set-up may still be running, and could swap a folder for a link after `locate`.
      const opened = process.platform === 'linux' ? fs.readlinkSync(`/proc/self/fd/${file}`) : full;
      const stats = fs.fstatSync(file);
      if (opened !== full || !stats.isFile()) throw new ToolError(`${path} is not a regular file.`);
      if (stats.size > MAX_FILE_BYTES) throw new ToolError(`${path} is too large for this tool. Use search or bash.`);
      return fs.readFileSync(file);
    } finally {
      fs.closeSync(file);
    }
  }

  /** Writes a file atomically, and keeps its mode. */
  write(path: string, bytes: Buffer): void {
    const refusal = whyUnwritable(path);
    if (refusal) throw new ToolError(`${refusal} Leave it is, and say in your summary what it needs.`);
    const full = join(this.#root, path);
    const existing = tryLstat(full);
    const temporary = join(dirname(full), `.${randomUUID()}`);
    if (!existing) fs.mkdirSync(dirname(full), { recursive: true });
    try {
      fs.writeFileSync(temporary, bytes, { flag: 'wx' });
      if (existing) fs.chmodSync(temporary, existing.mode & 0o777);
      fs.renameSync(temporary, full);
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw error;
    }
  }
}

/** Resolves the links in the part of a path that exists. */
function resolveLinks(full: string, given: string): string {
  const real = orUndefined(() => fs.realpathSync.native(full));
  if (real) return real;
  if (tryLstat(full)) throw new ToolError(`${given} is behind a link that leads nowhere.`);
  return join(resolveLinks(dirname(full), given), basename(full));
}

const tryLstat = (full: string) => orUndefined(() => fs.lstatSync(full));

function leavesRoot(path: string): boolean {
  return path === '..' || path.startsWith('../') || isAbsolute(path);
}
