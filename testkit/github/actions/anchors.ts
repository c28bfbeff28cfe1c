import type { HunkRange } from '../bare-repository.ts';
import type { CommentAnchor, DiffSide, PullRecord, RepoRecord, ReviewCommentRecord } from '../records.ts';

const CONTEXT_LINES = 3;

const covers = (hunk: HunkRange, side: DiffSide, line: number) =>
  line >= hunk[side].start && line < hunk[side].start + hunk[side].count;

/** Finds an anchor in the diff from the merge base to a commit: the header of its hunk, or why it has none. */
export async function locate(
  repo: RepoRecord,
  pull: PullRecord,
  commit: string,
  { path, line, side = 'RIGHT', startLine, startSide = 'RIGHT' }: CommentAnchor,
): Promise<{ diffHunk: string } | { field: string; complaint: string }> {
  const hunks = await repo.git.hunks(`${pull.base.sha}...${commit}`, path, CONTEXT_LINES);
  if (!hunks) return { field: 'path', complaint: 'Path could not be resolved' };
  if (line === undefined) return { diffHunk: '' };
  const hunk = hunks.find((candidate) => covers(candidate, side, line));
  if (!hunk) return { field: 'line', complaint: 'Line could not be resolved' };
  if (startLine === undefined) return { diffHunk: hunk.header };
  if (startSide === side && startLine >= line) {
    return { field: 'start_line', complaint: 'Pull request review thread start line must precede the end line.' };
  }
  if (covers(hunk, startSide, startLine)) return { diffHunk: hunk.header };
  return {
    field: 'start_line',
    complaint: 'Pull request review thread start line must be part of the same hunk as the line.',
  };
}

/** How far a comment's lines have moved by a later commit, or null if they changed, which outdates it. */
export async function lineShift(
  repo: RepoRecord,
  { path, line, side, startLine, commit }: CommentAnchor & Pick<ReviewCommentRecord, 'commit'>,
  head: string,
): Promise<number | null> {
  if (line === undefined || side === 'LEFT' || commit === head) return 0;
  const first = startLine ?? line;
  let shift = 0;
  for (const { LEFT, RIGHT } of (await repo.git.hunks(`${commit}..${head}`, path, 0)) ?? []) {
    // A hunk that only adds names the line before its additions.
    const start = LEFT.count === 0 ? LEFT.start + 1 : LEFT.start;
    if (start > line) break;
    if (start + LEFT.count > first) return null;
    shift += RIGHT.count - LEFT.count;
  }
  return shift;
}
