import type { Hunk } from '../workspace/patch.ts';
import type { Finding } from './finding.ts';

/** The finding with its range in order, and `endLine` only if it spans several lines. */
export function inOrder<F extends Finding>(finding: F): F {
  const { line, endLine = line } = finding;
  const path = finding.path.replace(/^\.\//, '');
  return {
    ...finding,
    path,
    line: Math.min(line, endLine),
    endLine: line === endLine ? undefined : Math.max(line, endLine),
  };
}

/** GitHub refuses a whole review if one comment's lines do not all lie in a single hunk. */
export function fitsHunks({ line, endLine = line }: Finding, hunks: Hunk[]): boolean {
  return hunks.some(({ start, count }) => line >= start && endLine < start + count);
}

/** The lines of `source` that a finding is about. */
export function anchoredText({ line, endLine = line }: Finding, source: string): string {
  return source
    .split(/\r?\n/)
    .slice(line - 1, endLine)
    .join('\n');
}
