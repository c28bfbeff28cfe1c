import type { Repository } from './repository.ts';

/** Gives the place in one tree of a line of another. */
export type LineMap = (path: string, line: number) => { path: string; line: number };

/** Follows the lines of `paths` from one commit to another, through renames too. */
export async function readLineMap(repository: Repository, from: string, to: string, paths: string[]): Promise<LineMap> {
  const moved = new Map<string, { path: string; diff: string }>();
  for (const change of paths.length > 0 ? await repository.changes(from, to) : []) {
    if (change.before && change.after && paths.includes(change.before.path))
      moved.set(change.before.path, { path: change.path, diff: await repository.diff(from, to, change, 0) });
  }
  return (path, line) => {
    const file = moved.get(path);
    return file ? { path: file.path, line: followLine(file.diff, line) } : { path, line };
  };
}

/** Where a line ends up after a diff without context. One that the diff replaces or removes goes to the nearest. */
export function followLine(diff: string, line: number): number {
  let shift = 0;
  for (const hunk of diff.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)) {
    const [oldStart = 0, removed = 0, newStart = 0, added = 0] = hunk.slice(1).map((part) => Number(part ?? 1));
    // A side without lines names the line before the hunk.
    if (line < oldStart + (removed === 0 ? 1 : 0)) break;
    if (line < oldStart + removed) return Math.max(1, newStart + Math.min(line - oldStart, Math.max(0, added - 1)));
    shift += added - removed;
  }
  return line + shift;
}
