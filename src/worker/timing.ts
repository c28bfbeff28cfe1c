import type { Run } from '../store/runs.ts';

/** For a difference between GitHub's clock and ours. */
const SKEW_MS = 5000;

const writtenAt = ({ job, createdAt }: Run) => ('writtenAt' in job && job.writtenAt) || createdAt;

/** When the sender acted. A delivery can come much later, or again. */
export function actedAt(run: Run): string {
  return Date.parse(writtenAt(run)) < Date.parse(run.createdAt) ? writtenAt(run) : run.createdAt;
}

/** A comment vouches only for what its writer can have seen. `at` is by our clock. */
export function couldSee(run: Run, { at }: { at: string }): boolean {
  return Date.parse(at) <= Math.min(Date.parse(run.createdAt), Date.parse(writtenAt(run)) + SKEW_MS);
}
