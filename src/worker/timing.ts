import type { Run } from '../store/runs.ts';

/** For a difference between GitHub's clock and ours. */
const SKEW_MS = 5000;

/** The latest that a comment can have been written, by our clock. Its delivery can come late, or again. */
export function writtenBy({ job, createdAt }: Run): number {
  const writtenAt = 'writtenAt' in job ? job.writtenAt : undefined;
  return Math.min(Date.parse(createdAt), Date.parse(writtenAt ?? createdAt) + SKEW_MS);
}

/** A comment vouches only for what its writer can have seen. */
export const couldSee = (run: Run, { at }: { at: string }) => Date.parse(at) <= writtenBy(run);
