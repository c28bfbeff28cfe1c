import type { Plan } from '../agent/roles/planner.ts';
import { pullOrigin } from '../github/branches.ts';
import { type Pull, readPull, updatePull } from '../github/pulls.ts';
import { draftReasons, unreviewedReasons } from '../pipelines/readiness.ts';
import { type ChangeToReview, type ReviewResult, review } from '../pipelines/review.ts';
import { pullNotice, type Readiness, withReadiness } from '../report/pull-request.ts';
import { type Review, review as reviewSchema } from '../review/record.ts';
import { earlierReview } from './earlier-review.ts';
import { publishAssessment } from './publish/assessment.ts';
import { startCheck } from './publish/check.ts';
import { statusOn } from './publish/replies.ts';
import { getRecord, setRecord } from './records.ts';
import { lostCommitsWarnings } from './rewritten-base.ts';
import type { JobContext, RunOutcome } from './services.ts';
import { atPullHead, type FetchedRepository } from './source.ts';
import { untilSuperseded } from './stopping/supersede.ts';
import { reviewPolicyFor } from './treatment.ts';
import { reviewOnce } from './unposted-review.ts';
import { dropOvertakenWork } from './unpublished.ts';
import { trustedLinkedIssues } from './vouched.ts';

export type ReviewScope = Pick<ChangeToReview, 'read' | 'forbidden' | 'guidance'>;

const workOn = (ctx: JobContext, pull: Pull) =>
  pullOrigin(pull, ctx.repo.bot) ? getRecord(ctx, pull.number, 'work') : undefined;

/** Verifies and reviews one commit of a pull request, and publishes the result pinned to that commit. */
export async function reviewJob(
  ctx: JobContext,
  source: FetchedRepository,
  pull: Pull,
  reviewScope: ReviewScope,
): Promise<RunOutcome> {
  const { run } = ctx;
  const { number, title, body, head } = pull;
  await startCheck(ctx, head);
  const [work, accepted, earlier, issues] = await Promise.all([
    workOn(ctx, pull),
    getRecord(ctx, number, 'accepted'),
    run.journal.step('earlier', reviewSchema.nullable(), async () => (await earlierReview(ctx, number)) ?? null),
    reviewScope.read === 'nothing' ? [] : trustedLinkedIssues(ctx, body),
  ]);

  const terms = { plan: work?.plan, approval: work?.approval, covers: work?.covers, keeps: work?.keeps, accepted };
  const proposal = {
    ...reviewScope,
    ...terms,
    title,
    body,
    discussion: [],
    issues,
    head,
    earlier: earlier ?? undefined,
  };
  const assessment = await reviewOnce(ctx, pull, reviewScope, () =>
    untilSuperseded(ctx, pull, (signal) =>
      atPullHead({ ...ctx, signal }, source, pull, (context, base) => review(context, { ...proposal, base })),
    ),
  );
  return publishReview(ctx, source, pull, assessment);
}

/** Publishes what is known of a pull request's head, and brings the App's own into line with it. */
export async function publishReview(
  ctx: JobContext,
  source: FetchedRepository,
  pull: Pull,
  { evidence, round, spent, summary }: ReviewResult & { summary?: string },
): Promise<RunOutcome> {
  const { number } = pull;
  const work = await workOn(ctx, pull);
  const plan = work?.plan;
  const unreviewed = await owedReview(ctx, source, pull, round.review);
  // Neither checks nor a push finish a plan that was left undone: only a coder that carries it on can.
  const stop = work?.stop;
  const short = plan ? draftReasons({ evidence, plan, stop, review: round.review }) : [];
  const lost = plan ? await lostCommitsWarnings(ctx, source, pull) : [];
  const view = {
    evidence,
    spent,
    summary,
    missing: [...new Set([...lost, ...short, ...unreviewed])],
    targets: plan?.targets,
    lessons: work?.lessons,
  };
  const complete = unreviewed.length === 0 && !stop && lost.length === 0;
  await dropOvertakenWork(ctx, pull);
  const missing = await publishAssessment(ctx, number, source.config.gate, { view, round, complete });
  if (plan) await showReadiness(ctx, pull, plan, { evidence, missing, review: round.review });
  const halted = unreviewed.length > 0 ? round.review.stop : undefined;
  const { verdict } = evidence;
  return { ending: 'done', reason: `#${number} is ${verdict}`, ...halted, verdict, pull: number };
}

/** Checking a commit does not stand in for the review that it should have had. */
async function owedReview(
  ctx: JobContext,
  { config }: FetchedRepository,
  pull: Pull,
  review: Review,
): Promise<string[]> {
  if (review.commit === pull.head) return unreviewedReasons(review);
  const { reads } = await reviewPolicyFor(ctx, config, pull);
  return reads ? ['This commit has not been reviewed. Comment `/agent review` for that.'] : [];
}

/** Only a change in what is missing moves the App's pull request in or out of draft, so what a maintainer set stays. */
async function showReadiness(ctx: JobContext, pull: Pull, plan: Plan, state: Readiness): Promise<void> {
  const { repo } = ctx;
  const { number } = pull;
  const [current, wasDraft] = await Promise.all([readPull(repo, number), getRecord(ctx, number, 'draft')]);
  const draft = state.missing.length > 0;
  const moves = current.head === pull.head && wasDraft !== draft;
  await updatePull(repo, current, { body: withReadiness(current.body, state), ...(moves && { draft }) });
  if (!moves) return;
  await statusOn(ctx, pullOrigin(pull, repo.bot) ?? number).restate(plan, pullNotice(number, state), !draft);
  await setRecord(ctx, number, 'draft', draft);
}
