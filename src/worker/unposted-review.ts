import type { Pull } from '../github/pulls.ts';
import type { ChangeToReview, ReviewResult } from '../pipelines/review.ts';
import type { Job } from '../store/job.ts';
import { contains } from '../workspace/history.ts';
import { getRecord, type Records, setRecord } from './records.ts';
import type { JobContext } from './services.ts';
import { fetchRepository } from './source.ts';
import { asksForSameWork } from './unpublished.ts';

type Asked = Pick<ChangeToReview, 'read' | 'forbidden' | 'guidance'>;

/** Whether a review that was never fully posted is all that a job asks for. */
export function answers(saved: Records['unposted'], job: Job, pull: Pick<Pull, 'head' | 'baseBranch'>, asked: Asked) {
  const { evidence, round } = saved.assessment;
  const isSameChange = evidence.head.commit === pull.head && saved.baseBranch === pull.baseBranch;
  const isAsThorough = saved.forbidden === asked.forbidden && !round.review.stop && asked.read !== 'nothing';
  // The dashboard repeats the job of a push as it was.
  return isSameChange && isAsThorough && (job.kind === 'pull' || asksForSameWork(job, saved.guidance));
}

/** Pays for a review once: its result is saved until it has been posted, and a retry meanwhile takes that. */
export async function reviewOnce(ctx: JobContext, pull: Pull, asked: Asked, review: () => Promise<ReviewResult>) {
  const { run } = ctx;
  const saved = await getRecord(ctx, pull.number, 'unposted');
  if (saved && answers(saved, run.job, pull, asked) && (await baseStands(ctx, saved))) return saved.assessment;
  const assessment = await review();
  if (!assessment.round.read) return assessment;
  const { guidance, forbidden } = asked;
  const own = { ...assessment, round: { ...assessment.round, runId: run.id } };
  await setRecord(ctx, pull.number, 'unposted', { baseBranch: pull.baseBranch, guidance, forbidden, assessment: own });
  return own;
}

/** If the base has lost the commit that the evidence compares with, the pull request brings in more than that shows. */
async function baseStands(ctx: JobContext, { baseBranch, assessment }: Records['unposted']): Promise<boolean> {
  const { repository, branches } = await fetchRepository(ctx);
  const tip = branches.get(baseBranch);
  return tip !== undefined && contains(repository, tip, assessment.evidence.base.commit);
}
