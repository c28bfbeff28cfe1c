import { GitFailure } from './git.ts';
import type { Repository } from './repository.ts';

/** A file that the two sides of a merge changed in ways that git cannot combine. */
export interface Conflict {
  path: string;
  /** The file's blob in the common ancestor and on each side; absent where it does not exist. */
  base?: string;
  ours?: string;
  theirs?: string;
}

export interface Merge {
  /** The merged tree, with markers in the files that conflict. */
  tree: string;
  conflicts: Conflict[];
  /** What git says of each conflict. */
  messages: string[];
}

const STAGES = { 1: 'base', 2: 'ours', 3: 'theirs' } as const;
/** A conflict marker. Git makes it longer for a conflict within a conflict, as in a file that both sides renamed. */
const MARKER = /^(?:(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,})\r?$/gm;

/** Merges two commits without a checkout. The same commits give the same tree on any machine. */
export async function mergeCommits(repository: Repository, ours: string, theirs: string): Promise<Merge> {
  const output = await repository.git
    .text(['merge-tree', '--write-tree', '-z', ours, theirs], { config: { 'merge.conflictStyle': 'diff3' } })
    .catch((error) => {
      if (error instanceof GitFailure && error.exitCode === 1 && error.stdout) return error.stdout;
      throw error;
    });
  const [tree = '', ...records] = output.split('\0');
  const end = records.indexOf('');
  const conflicts = new Map<string, Conflict>();
  for (const record of records.slice(0, Math.max(0, end))) {
    const [, oid, stage, path = ''] = /^\d+ (\w+) ([123])\t(.*)$/s.exec(record) ?? [];
    conflicts.set(path, { ...conflicts.get(path), path, [STAGES[Number(stage) as 1 | 2 | 3]]: oid });
  }
  const messages = records.slice(end).filter((record) => /^CONFLICT \(.*\): /.test(record));
  return { tree, conflicts: [...conflicts.values()], messages: messages.map((message) => message.trim()) };
}

/**
 * The files of `tree` that still hold conflict markers. Lines that look like markers and were on either side already do
 * not count.
 */
export async function withMarkers(repository: Repository, tree: string, files: Conflict[]): Promise<string[]> {
  const names = files.flatMap(({ path, base, ours, theirs }) => [`${tree}:${path}`, base, ours, theirs]);
  const contents = await repository.blobs(names.map((name) => name ?? tree));
  const counts = contents.map((content) => content?.toString('latin1').match(MARKER)?.length ?? 0);
  return files
    .filter((_, index) => {
      const [merged = 0, base = 0, ours = 0, theirs = 0] = counts.slice(index * 4);
      return merged > Math.max(ours, theirs, ours + theirs - base);
    })
    .map(({ path }) => path);
}

/** Each conflict in a file, with the lines around it and the number of its first line. */
export function conflictedParts(content: string, context = 4): { line: number; text: string }[] {
  const lines = content.split('\n');
  const parts: { line: number; text: string }[] = [];
  let start = 0;
  for (const [index, line] of lines.entries()) {
    if (/^<{7,} /.test(line)) start = Math.max(0, index - context);
    if (/^>{7,} /.test(line)) parts.push({ line: start + 1, text: lines.slice(start, index + context + 1).join('\n') });
  }
  return parts;
}
