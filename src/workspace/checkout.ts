import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { appendFile, lstat, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { SandboxFolders } from '../sandbox/sandbox.ts';
import { createSandboxFolders } from '../sandbox/sandbox.ts';
import { usualByProducts } from './by-products.ts';
import type { ExternalContent } from './external/content.ts';
import { Git } from './git.ts';
import { removeTree } from './remove-tree.ts';
import { GITLINK_MODE, type Repository } from './repository.ts';

/** What a worktree shares with its repository. JGit before version 7 looks for it in the worktree's own folder. */
const SHARED = ['objects', 'packed-refs', 'shallow'];

const pathIn = (record: string) => record.slice(record.indexOf('\t') + 1);
const toPattern = (path: string) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}\n`;
const toBytes = (path: string) => Buffer.from(path).toString('latin1');

/** A temporary worktree. Commands write to it, so the host's git trusts nothing in it. */
export class Checkout {
  readonly commit: string;
  readonly dir: string;
  readonly folders: SandboxFolders;
  /** Resolves when the files are there. Until then, only the names above may be used. */
  readonly filled: Promise<void>;
  readonly #repository: Repository;
  readonly #root: string;
  readonly #excludes: string;
  readonly #git: Git;
  readonly #gitDir: string;
  /** The index's tree, while it is known. Only this class writes to the index. */
  #tree: string | undefined;
  /** The writing of the excludes file. It starts on first use, since most checkouts are never asked what is untracked. */
  #excluding: Promise<void> | undefined;
  /** Whether files are left out, for want of their content. */
  #isSparse = false;

  /** Starts to check a commit out under `root`. Its commands may read the `readable` folders too. */
  constructor(repository: Repository, root: string, commit: string, readable: string[], external: ExternalContent) {
    this.commit = commit;
    this.folders = createSandboxFolders(root, readable);
    this.dir = this.folders.dir;
    this.#repository = repository;
    this.#root = root;
    this.#gitDir = join(repository.gitDir, 'worktrees', basename(root));
    this.#excludes = join(root, 'excludes');
    this.#git = new Git(root, { GIT_DIR: this.#gitDir, GIT_WORK_TREE: this.dir }, { untrusted: [this.dir, root] });
    // The files of `git worktree add`, which is not safe to run twice at once in one repository.
    mkdirSync(join(this.#gitDir, 'refs'), { recursive: true });
    writeFileSync(join(this.#gitDir, 'HEAD'), `${commit}\n`);
    writeFileSync(join(this.#gitDir, 'commondir'), '../..\n');
    for (const name of SHARED) symlinkSync(join('../..', name), join(this.#gitDir, name));
    this.appearAt(this.dir);
    this.filled = this.#fill(external);
  }

  /** Records where commands see the files. Git finds that out by itself, but JGit, which many builds use, goes by these records. */
  appearAt(dir: string): void {
    writeFileSync(join(this.#gitDir, 'gitdir'), `${join(dir, '.git')}\n`);
    writeFileSync(join(this.#gitDir, 'config'), `[core]\n\tworktree = "${dir.replace(/["\\]/g, '\\$&')}"\n`);
  }

  /** Makes the tracked files those of a commit or tree. Untracked files stay. */
  async restore(treeish: string): Promise<void> {
    this.#tree = undefined;
    await this.#git.checkOut(treeish, { isSparse: this.#isSparse });
    this.#tree = this.#repository.knownTree(treeish);
  }

  /** Keeps the files that are untracked now out of every later snapshot, and names them. */
  async ignoreUntracked(): Promise<string[]> {
    const paths = (await this.#list(await this.#others())).filter((path) => !path.includes('\n'));
    await appendFile(this.#excludes, Buffer.from(paths.map(toPattern).join(''), 'latin1'));
    return paths.map((path) => Buffer.from(path, 'latin1').toString());
  }

  /**
   * The tree of the files as they are now. Submodules and nested repositories are passed over: `git add` would
   * run git inside them, under a configuration that a command wrote.
   */
  async snapshot(): Promise<string> {
    // Listed apart, because `--eol` would read each untracked file into memory.
    const untracked = await this.#list(await this.#others());
    const tracked = await this.#modified(await this.#list(['-t', '--eol', '--modified']));
    // `update-index` refuses a path that has become a folder or lies behind a new link, so those go first.
    const isFile = await Promise.all(tracked.map((path) => this.#isFile(path)));
    await this.#updateIndex(
      ['--force-remove'],
      tracked.filter((_, index) => !isFile[index]),
    );
    await this.#updateIndex(
      ['--add', '--replace'],
      [...tracked.filter((_, index) => isFile[index]), ...untracked.filter((path) => !path.endsWith('/'))],
    );
    this.#tree ??= await this.#git.text(['write-tree', '--missing-ok']);
    return this.#tree;
  }

  /** Those of `files`, and of the files under `folders`, that exist but that snapshots pass over as ignored. */
  async ignored(files: string[], folders: string[] = []): Promise<string[]> {
    const exists = await Promise.all(files.map((path) => this.#isFile(toBytes(path))));
    const paths = [...files.filter((_, index) => exists[index]), ...folders];
    if (paths.length === 0) return [];
    const found = await this.#git.records(['ls-files', '-z', '--ignored', ...(await this.#others()), '--', ...paths]);
    return found.filter((path) => !path.endsWith('/') && !path.includes('\ufffd'));
  }

  /** Makes files that `ignored` named part of every later snapshot. */
  track(paths: string[]): Promise<void> {
    return this.#updateIndex(['--add', '--replace'], paths.map(toBytes));
  }

  /** The submodule that a path lies in, where no snapshot would see it. */
  async submoduleAbove(path: string): Promise<string | undefined> {
    const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
    const entries = folders.length > 0 ? await this.#git.records(['ls-tree', '-z', this.commit, '--', ...folders]) : [];
    return folders.find((folder) =>
      entries.some((entry) => entry.startsWith(GITLINK_MODE) && entry.endsWith(`\t${folder}`)),
    );
  }

  async remove(): Promise<void> {
    await this.filled.catch(() => undefined);
    await removeTree(this.#root, this.#gitDir);
  }

  async #fill(external: ExternalContent): Promise<void> {
    writeFileSync(join(this.dir, '.git'), `gitdir: ${this.#gitDir}\n`);
    await external.fill(this.dir, this.commit, (absent) => {
      this.#isSparse = absent.length > 0;
      if (this.#isSparse) {
        mkdirSync(join(this.#gitDir, 'info'));
        writeFileSync(join(this.#gitDir, 'info/sparse-checkout'), ['/*\n', ...absent.map(toPattern)].join('!'));
      }
      return this.restore(this.commit);
    });
  }

  /**
   * The paths of the files that really changed. Git calls a file modified for ever if it was committed with CRLF and
   * its attributes say to store LF, as many a `gradlew.bat` was. While its bytes are those that were checked out, it is
   * no part of any change.
   */
  async #modified(records: string[]): Promise<string[]> {
    const isSuspect = (record: string) => /^C i\/(crlf|mixed) [^\t]*attr\/(text|eol)/.test(record);
    // A link or a submodule has no line endings. `--stage` lists every file, so it is asked for only when it matters.
    if (!records.some((record) => isSuspect(record) || record.startsWith('C i/ '))) return records.map(pathIn);
    const staged = new Map((await this.#list(['--stage'])).map((record) => [pathIn(record), record.split(' ')]));
    const entries = records
      .map((record) => {
        const [mode, oid = ''] = staged.get(pathIn(record)) ?? [];
        return { mode, oid, path: pathIn(record), suspect: isSuspect(record) };
      })
      .filter(({ mode }) => mode !== GITLINK_MODE);
    const suspects = entries.filter(({ suspect }) => suspect);
    const blobs = await this.#repository.blobs(suspects.map(({ oid }) => oid));
    const untouched = new Set<string>();
    for (const [index, { path, mode }] of suspects.entries()) {
      const stored = blobs[index]?.toString('latin1') ?? '';
      const stats = (await this.#isFile(path)) ? await lstat(this.#onDisk(path)) : undefined;
      if (!stats?.isFile() || stats.size > 2 * stored.length) continue;
      const now = await readFile(this.#onDisk(path), 'latin1');
      const sameMode = (mode === '100755') === Boolean(stats.mode & 0o100);
      if (sameMode && (now === stored || now === stored.replace(/\r?\n/g, '\r\n'))) untouched.add(path);
    }
    return entries.map(({ path }) => path).filter((path) => !untouched.has(path));
  }

  #onDisk(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.dir}/`), Buffer.from(path, 'latin1')]);
  }

  /** Whether a path is a file or link that is reached through real folders only. */
  async #isFile(path: string): Promise<boolean> {
    const parts = path.split('/');
    for (let depth = 1; ; depth++) {
      const stats = await lstat(this.#onDisk(parts.slice(0, depth).join('/'))).catch(() => undefined);
      if (depth === parts.length) return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
      if (!stats?.isDirectory()) return false;
    }
  }

  /** The arguments of `ls-files` for the untracked files that are not ignored. */
  async #others(): Promise<string[]> {
    this.#excluding ??= usualByProducts(this.#repository, this.commit).then((lines) =>
      writeFile(this.#excludes, `${lines.join('\n')}\n`),
    );
    await this.#excluding;
    return ['--others', '--exclude-per-directory=.gitignore', `--exclude-from=${this.#excludes}`];
  }

  /** Runs `ls-files`. Names stay bytes (as Latin-1), since they need not be UTF-8. */
  async #list(args: string[]): Promise<string[]> {
    return (await this.#git.bytes(['ls-files', '-z', ...args])).toString('latin1').split('\0').slice(0, -1);
  }

  async #updateIndex(args: string[], paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    this.#tree = undefined;
    const input = Buffer.from(`${paths.join('\0')}\0`, 'latin1');
    await this.#git.text(['update-index', ...args, '-z', '--stdin'], { input });
  }
}
