import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';

import { ServerGit } from './server-git.ts';

/** What git gives as the old id of a new ref, and as the new id of a deleted one. */
export const NO_COMMIT = '0'.repeat(40);

/** What a new repository is copied from. */
export interface RepositorySource {
  /** A local git directory or checkout. Without one the repository is empty. */
  from?: string;
  /** Copy only the history up to this revision, in place of every branch. */
  commit?: string;
  /** Default: the source's current branch, else `main`. */
  defaultBranch?: string;
}

/** A commit to make, given as the files that it changes. */
export interface FileCommit {
  branch: string;
  parent: string | undefined;
  author: string;
  message: string;
  time: number;
  files: Record<string, string | Buffer | null>;
  force: boolean;
}

/** The lines that a hunk covers on each side of a diff. */
export interface HunkRange {
  header: string;
  LEFT: { start: number; count: number };
  RIGHT: { start: number; count: number };
}

/** A ref's move from one commit to another. */
export interface RefUpdate {
  ref: string;
  before: string;
  after: string;
}

export interface DiffSize {
  additions: number;
  deletions: number;
  changed_files: number;
}

/** The git side of a hosted repository. */
export class BareRepository extends ServerGit {
  /** Creates it, and returns the name of its default branch. */
  async create({ from, commit, defaultBranch }: RepositorySource): Promise<string> {
    await mkdir(this.dir, { recursive: true });
    const source = from === undefined ? undefined : new BareRepository(resolve(from));
    const branch = defaultBranch ?? (await source?.textOrNothing(['symbolic-ref', '-q', '--short', 'HEAD'])) ?? 'main';
    await this.text(['init', '--quiet', '--bare', `--initial-branch=${branch}`]);
    if (!source) return branch;

    if (!commit) await this.fetch(source, 'refs/heads/*', 'refs/heads/*');
    if (await this.tip(branch)) return branch;
    const start = await source.resolve(commit ?? 'HEAD');
    if (start) await this.fetch(source, start, `refs/heads/${branch}`);
    else if (commit) throw new Error(`${from} has no commit ${commit}`);
    return branch;
  }

  async fetch(source: BareRepository, revision: string, ref: string): Promise<void> {
    await this.text(['fetch', '--quiet', '--no-tags', '--update-shallow', source.dir, `+${revision}:${ref}`]);
  }

  resolve(revision: string): Promise<string | undefined> {
    return this.textOrNothing(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`]);
  }

  tip(branch: string): Promise<string | undefined> {
    return this.resolve(`refs/heads/${branch}`);
  }

  mergeBase(one: string, other: string): Promise<string | undefined> {
    return this.textOrNothing(['merge-base', one, other]);
  }

  async commitsBetween(base: string, head: string): Promise<string[]> {
    return (await this.text(['rev-list', `${base}..${head}`])).split('\n').filter(Boolean);
  }

  async diffSize(base: string, head: string): Promise<DiffSize> {
    const summary = await this.text(['diff', '--shortstat', `${base}...${head}`]);
    const count = (word: string) => Number(summary.match(`(\\d+) ${word}`)?.[1] ?? 0);
    return { changed_files: count('file'), additions: count('insertion'), deletions: count('deletion') };
  }

  /** The hunks of one file in a range such as `base...head`, or nothing if the range leaves that file alone. */
  async hunks(range: string, path: string, context: number): Promise<HunkRange[] | undefined> {
    const records = await this.records(['diff', '--name-status', '--find-renames', '-z', range]);
    while (records.length > 0) {
      const names = records.splice(0, records[0]?.startsWith('R') ? 3 : 2).slice(1);
      if (names.at(-1) !== path) continue;
      const patch = await this.text(['diff', '--find-renames', `--unified=${context}`, range, '--', ...names]);
      const headers = [...patch.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)];
      return headers.map(([header, left, removed = 1, right, added = 1]) => ({
        header,
        LEFT: { start: Number(left), count: Number(removed) },
        RIGHT: { start: Number(right), count: Number(added) },
      }));
    }
    return undefined;
  }

  /** Merges a commit into a branch. */
  async merge(branch: string, commit: string, author: string): Promise<RefUpdate> {
    const ref = `refs/heads/${branch}`;
    const [before, tree] = await Promise.all([
      this.text(['rev-parse', ref]),
      this.text(['merge-tree', '--write-tree', ref, commit]),
    ]);
    const identity = ['-c', `user.name=${author}`, '-c', `user.email=${author}@example.com`];
    const after = await this.text([
      ...identity,
      'commit-tree',
      tree,
      '-p',
      before,
      '-p',
      commit,
      '-m',
      'Merge a pull request',
    ]);
    await this.text(['update-ref', ref, after, before]);
    return { ref, before, after };
  }

  /** Commits files by path (null removes one) and moves the branch there. */
  async commit({ branch, parent, author, message, time, files, force }: FileCommit): Promise<string> {
    const data = (content: string | Buffer) => [`data ${Buffer.byteLength(content)}`, content];
    const existing = parent ? await this.records(['ls-tree', '-z', parent, '--', ...Object.keys(files)]) : [];
    const fileMode = (path: string) =>
      existing.some((entry) => entry.startsWith('100755') && entry.endsWith(`\t${path}`)) ? '100755' : '100644';
    const lines = [
      `commit refs/heads/${branch}`,
      'mark :1',
      `committer ${author} <${author}@example.com> ${Math.floor(time / 1000)} +0000`,
      ...data(`${message}\n`),
      ...(parent ? [`from ${parent}`] : []),
      ...Object.entries(files).flatMap(([path, content]) =>
        content === null
          ? [`D ${JSON.stringify(path)}`]
          : [`M ${fileMode(path)} inline ${JSON.stringify(path)}`, ...data(content)],
      ),
      '',
      'get-mark :1',
    ];
    const input = Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\n')]));
    return this.text(['fast-import', '--quiet', ...(force ? ['--force'] : [])], { input });
  }
}
