import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { Git, OBJECT_ID } from './git.ts';
import { requireWithin } from './limits.ts';

/** The mode of a submodule's entry in a tree. */
export const GITLINK_MODE = '160000';
export const SYMLINK_MODE = '120000';
const TREE_MODE = '040000';

/** A file, symbolic link or submodule in a tree. */
export interface TreeEntry {
  path: string;
  mode: string;
  oid: string;
}

/** A repository's branches and tags at one moment. */
export interface Refs {
  /** Each branch's name and head. */
  branches: Map<string, string>;
  /** The tags, as lines of a `packed-refs` file. */
  tags: string[];
}

/** One file that differs between two trees. */
export interface Change {
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The new path; for a deletion, the old one. */
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
  binary: boolean;
  added: number;
  removed: number;
}

/** The author of a commit. */
export interface Identity {
  name: string;
  email: string;
}

/** The author of commits that are made when neither the App's identity nor the user's applies. */
export const NOBODY: Identity = { name: 'Patchproof', email: 'patchproof@localhost' };

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  author: Identity;
  /** ISO 8601. With the date given, the same inputs give the same commit on any machine. */
  date: string;
}

interface LoggedCommit {
  commit: string;
  subject: string;
  authorEmail: string;
  committerEmail: string;
}

/** Puts an entry in a tree, or with `remove` takes a path out. */
export type TreeEdit = TreeEntry | { path: string; remove: true };

const DIFF = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv'];

/** Reads and writes git objects. Nothing here touches a checkout. */
export class Repository {
  readonly gitDir: string;
  readonly git: Git;
  /** The tree of each commit or tree, by id, that has been made or asked about. */
  readonly #trees = new Map<string, string>();
  /** The last whole tree that was listed. The parts of a run ask for the same one in turn. */
  #listed: { treeish: string; entries: readonly TreeEntry[] } | undefined;

  constructor(gitDir: string) {
    this.gitDir = gitDir;
    this.git = new Git(gitDir, { GIT_DIR: gitDir });
  }

  /** The commit that a revision names, if any. */
  resolve(revision: string): Promise<string | undefined> {
    return this.git.textOrNothing(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
  }

  async treeId(treeish: string): Promise<string> {
    const tree =
      this.knownTree(treeish) ??
      (await this.git.text(['rev-parse', '--verify', `${treeish}^{tree}`], { about: [treeish] }));
    return this.#learn(treeish, tree);
  }

  /** As `treeId`, but only if the answer is known without running git. */
  knownTree(treeish: string): string | undefined {
    return this.#trees.get(treeish);
  }

  async refs(): Promise<Refs> {
    const all = await this.git.text(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/tags']);
    const heads = [...all.matchAll(/^(\w+) refs\/heads\/(.+)$/gm)];
    return {
      branches: new Map(heads.map(([, commit = '', name = '']) => [name, commit])),
      tags: all.split('\n').filter((line) => line.includes(' refs/tags/')),
    };
  }

  mergeBase(one: string, other: string): Promise<string | undefined> {
    return this.git.textOrNothing(['merge-base', one, other]);
  }

  /** Every file, symbolic link and submodule of a commit or tree; with `paths`, only those at or under them. */
  async entries(treeish: string, paths: string[] = []): Promise<readonly TreeEntry[]> {
    if (paths.length === 0 && this.#listed?.treeish === treeish) return this.#listed.entries;
    const records = await this.git.records(['ls-tree', '-r', '-z', treeish, '--', ...paths], { about: [treeish] });
    requireWithin('treeFiles', records.length, 'This repository has', 'Use Patchproof on a smaller repository.');
    const entries = records.map(parseTreeEntry);
    if (paths.length === 0 && OBJECT_ID.test(treeish)) this.#listed = { treeish, entries };
    return entries;
  }

  /** The files right in the folders where GitHub looks for a repository's settings and templates. */
  async settingsFiles(commit: string): Promise<TreeEntry[]> {
    const args = ['ls-tree', '-z', commit, '--', '.', '.github/', 'docs/'];
    return (await this.git.records(args, { about: [commit] }))
      .map(parseTreeEntry)
      .filter(({ mode }) => mode !== TREE_MODE);
  }

  /** The content of each object name (an id, or `commit:path`) that is a blob, in one call. */
  async blobs(names: string[]): Promise<(Buffer | undefined)[]> {
    const asked = names.filter((name) => !name.includes('\n'));
    if (asked.length === 0) return names.map(() => undefined);
    const output = await this.git.bytes(['cat-file', '--batch'], { input: `${asked.join('\n')}\n`, about: asked });
    let offset = 0;
    return names.map((name) => {
      if (name.includes('\n')) return undefined;
      const end = output.indexOf('\n', offset);
      const header = /^[0-9a-f]+ (\w+) (\d+)$/.exec(output.toString('utf8', offset, end));
      offset = end + 1;
      if (!header) return undefined;
      const content = output.subarray(offset, offset + Number(header[2]));
      offset += content.length + 1;
      return header[1] === 'blob' ? content : undefined;
    });
  }

  /** The size in bytes of each object, without reading any. */
  async sizes(oids: string[]): Promise<number[]> {
    if (oids.length === 0) return [];
    const sizes = await this.git.text(['cat-file', '--batch-check=%(objectsize)'], {
      input: `${oids.join('\n')}\n`,
      about: oids,
    });
    return sizes.split('\n').map((size) => Number(size) || 0);
  }

  async read(treeish: string, path: string): Promise<Buffer | undefined> {
    return (await this.blobs([`${treeish}:${path}`]))[0];
  }

  async changes(from: string, to: string): Promise<Change[]> {
    const about = this.#asTrees(from, to);
    if (about[0] === about[1] && this.knownTree(from)) return [];
    return parseChanges(await this.git.records([...DIFF, '-M', '-z', '--raw', '--numstat', ...about], { about }));
  }

  /** A unified diff for reading; with `only`, of that change alone. */
  diff(from: string, to: string, only?: Change, context = 3): Promise<string> {
    const paths = only ? [only.before?.path ?? only.path, only.path] : [];
    const about = this.#asTrees(from, to);
    return this.git.text([...DIFF, '-M', '--patch', `--unified=${context}`, ...about, '--', ...paths], { about });
  }

  /** A patch that `applyPatch` turns back into exactly `to`. */
  exactPatch(from: string, to: string): Promise<Buffer> {
    return this.git.bytes([...DIFF, '--patch', '--binary', '--full-index', from, to]);
  }

  /** The tree that results from applying a patch to a commit or tree. */
  applyPatch(treeish: string, patch: Buffer): Promise<string> {
    return this.#rewrite(treeish, ['apply', '--cached', '--whitespace=nowarn', '-'], patch);
  }

  writeBlob(content: Buffer | string): Promise<string> {
    if (content.length === 0) return this.git.text(['hash-object', '-w', '--no-filters', '/dev/null']);
    return this.git.text(['hash-object', '-w', '--no-filters', '--stdin'], { input: content });
  }

  /** Stores text files, and returns the edits that put them in a tree. */
  writeFiles(files: { path: string; content: string }[]): Promise<TreeEntry[]> {
    const write = async ({ path, content }: (typeof files)[number]) => ({
      path: posix.normalize(path),
      mode: '100644',
      oid: await this.writeBlob(content),
    });
    return Promise.all(files.map(write));
  }

  /** The tree that results from making `edits`, in order, to a commit's or tree's files. */
  async editTree(treeish: string, edits: TreeEdit[]): Promise<string> {
    if (edits.length === 0) return this.treeId(treeish);
    const tree = OBJECT_ID.test(treeish) ? treeish : await this.treeId(treeish);
    const lines = edits.map((edit) =>
      'remove' in edit ? `0 ${'0'.repeat(tree.length)}\t${edit.path}\0` : `${edit.mode} ${edit.oid}\t${edit.path}\0`,
    );
    return this.#rewrite(tree, ['update-index', '--add', '--replace', '-z', '--index-info'], lines.join(''));
  }

  async commit({ tree, parents, message, author, date }: NewCommit): Promise<string> {
    const env = Object.fromEntries(
      ['AUTHOR', 'COMMITTER'].flatMap((role) => [
        [`GIT_${role}_NAME`, author.name],
        [`GIT_${role}_EMAIL`, author.email],
        [`GIT_${role}_DATE`, date],
      ]),
    );
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    const commit = await this.git.text(args, { env, input: `${message.trimEnd()}\n`, about: [tree, ...parents] });
    if (OBJECT_ID.test(tree)) this.#learn(commit, tree);
    return commit;
  }

  /** A commit for a tree that exists only to be checked out. */
  scratchCommit(tree: string, parent?: string): Promise<string> {
    const parents = parent ? [parent] : [];
    return this.commit({ tree, parents, author: NOBODY, message: 'Verify', date: '2000-01-01T00:00:00Z' });
  }

  /** The commits of `range`, which is a commit or `from..to`, newest first. */
  async log(range: string, limit?: number): Promise<LoggedCommit[]> {
    const records = await this.git.records([
      'log',
      '-z',
      '--format=%H%n%ae%n%ce%n%s',
      ...(limit ? [`--max-count=${limit}`] : []),
      range,
      '--',
    ]);
    return records.map((record) => {
      const [commit = '', authorEmail = '', committerEmail = '', subject = ''] = record.split('\n');
      return { commit, authorEmail, committerEmail, subject };
    });
  }

  #learn(treeish: string, tree: string): string {
    if (OBJECT_ID.test(treeish)) this.#trees.set(treeish, tree).set(tree, tree);
    return tree;
  }

  /** Replaces commits by their trees where those are known, so that both share one remembered answer. */
  #asTrees(...names: string[]): string[] {
    return names.map((name) => this.knownTree(name) ?? name);
  }

  /** Runs a git command on a temporary index that holds `treeish`, and returns the resulting tree. */
  async #rewrite(treeish: string, args: string[], input: Buffer | string): Promise<string> {
    const env = { GIT_INDEX_FILE: join(this.gitDir, `index-${randomUUID()}`) };
    try {
      await this.git.text(['read-tree', treeish], { env });
      await this.git.text(args, { env, input });
      return await this.git.text(['write-tree', '--missing-ok'], { env });
    } finally {
      await rm(env.GIT_INDEX_FILE, { force: true });
    }
  }
}

function parseTreeEntry(record: string): TreeEntry {
  const tab = record.indexOf('\t');
  return { path: record.slice(tab + 1), mode: record.slice(0, 6), oid: record.slice(record.indexOf(' ', 7) + 1, tab) };
}

const STATUS: Record<string, Change['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** Reads what `git diff-tree -z --raw --numstat` prints: a record and its paths for each change, then all their line counts. */
function parseChanges(records: string[]): Change[] {
  const changes: Change[] = [];
  let at = 0;
  while (records[at]?.startsWith(':')) {
    const [oldMode = '', newMode = '', oldOid = '', newOid = '', code = ''] = (records[at++] ?? '').slice(1).split(' ');
    const status = STATUS[code.charAt(0)] ?? 'modified';
    const oldPath = records[at++] ?? '';
    const path = status === 'renamed' ? (records[at++] ?? '') : oldPath;
    changes.push({
      status,
      path,
      ...(status !== 'added' && { before: { path: oldPath, mode: oldMode, oid: oldOid } }),
      ...(status !== 'deleted' && { after: { path, mode: newMode, oid: newOid } }),
      binary: false,
      added: 0,
      removed: 0,
    });
  }
  for (const change of changes) {
    const [added = '', removed = ''] = (records[at] ?? '').split('\t');
    at += change.status === 'renamed' ? 3 : 1;
    Object.assign(change, added === '-' ? { binary: true } : { added: Number(added), removed: Number(removed) });
  }
  return changes;
}
