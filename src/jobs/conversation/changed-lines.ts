import type { RequestOutcome } from '../../report/conversation-notices.ts';
import type { CommentedLines } from '../../store/job.ts';
import { readLineMap } from '../../workspace/line-map.ts';
import type { Repository } from '../../workspace/repository.ts';

/** Whether a diff without context replaces one of some lines, or inserts right beside one. */
export function touchesLines(diff: string, first: number, last: number): boolean {
  return [...diff.matchAll(/^@@ -(\d+)(?:,(\d+))? /gm)].some(([, from, count = '1']) => {
    const [start, removed] = [Number(from), Number(count)];
    // An insertion names the line before it.
    return removed === 0 ? start >= first - 1 && start <= last : start <= last && start + removed > first;
  });
}

/** How near the change from `start` to `commit` comes to the lines that a comment is on. */
export async function findTouched(
  repository: Repository,
  { start, commit }: { start: string; commit: string },
  lines: CommentedLines,
): Promise<NonNullable<RequestOutcome['touched']>> {
  const from = (await repository.resolve(lines.commit)) ? lines.commit : start;
  const follow = await readLineMap(repository, from, start, [lines.path]);
  const [first, last] = [follow(lines.path, lines.first ?? 1), follow(lines.path, lines.last ?? 1)];
  const change = (await repository.changes(start, commit)).find(({ path, before }) =>
    [path, before?.path].includes(first.path),
  );
  if (!change) return 'nothing';
  // Neither a whole file nor lines that are gone have a place to compare.
  if (!lines.last || lines.removed) return 'lines';
  return touchesLines(await repository.diff(start, commit, change, 0), first.line, last.line) ? 'lines' : 'file';
}
