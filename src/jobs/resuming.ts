import type { Pull } from '../github/pulls.ts';
import type { ChangeToReview } from '../pipelines/review.ts';
import type { Job } from '../store/job.ts';
import type { Records, SavedWork, StoredRecord } from './records.ts';

// What the model has done is paid for once. It is saved until it has been published, and a retry takes it from there.

/**
 * Whether a job asks for nothing but what was done under `guidance`. The dashboard repeats a command with its guidance.
 */
export function asksForSameWork(job: Job, guidance: string | undefined): boolean {
  if (job.kind !== 'command') return false;
  // The saved work may be the fix of another finding.
  if (job.command === 'fix' && job.thread !== undefined && !job.repeated) return false;
  // A person's `/agent review` always asks for a new reading.
  const isRetry = job.command === 'review' ? job.repeated === true : ['retry', 'fix'].includes(job.command);
  return isRetry && (!job.guidance || job.guidance === guidance);
}

/** Whether a review that was never fully posted is all that a job asks for. */
export function savedReviewSuffices(
  saved: StoredRecord<'unposted'>,
  job: Job,
  pull: Pick<Pull, 'head' | 'baseBranch'>,
  asked: Pick<ChangeToReview, 'read' | 'forbidden'>,
): boolean {
  const { evidence, round } = saved.assessment;
  const isSameChange = evidence.head.commit === pull.head && saved.baseBranch === pull.baseBranch;
  const isAsThorough = saved.forbidden === asked.forbidden && !round.review.stop && asked.read !== 'nothing';
  // A push that the dashboard repeats, and a Re-run button, ask only for what has not been read.
  return isSameChange && isAsThorough && (asked.read === 'new' || asksForSameWork(job, saved.guidance));
}

/** The work that an earlier run failed to publish, if the job asks for just that. */
export async function findWorkToResume(records: Records, job: Job, origin: number): Promise<SavedWork | undefined> {
  const work = await records.get(origin, 'unpublished');
  return work && asksForSameWork(job, work.assignment.task.guidance) ? work : undefined;
}
