import type { Plan } from '../agent/roles/planner.ts';
import { originOf } from '../github/branches.ts';
import { type Pull, readPull, updatePull } from '../github/pulls.ts';
import { whatIsMissing, whatIsUnreviewed } from '../pipelines/readiness.ts';
import { type Assessment, type Proposal, review } from '../pipelines/review.ts';
import { pullNotice, type Readiness, withReadiness } from '../report/pull-request.ts';
import { type Review, review as reviewSchema } from '../review/record.ts';
import { earlierReview } from './earlier-review.ts';
import { publishAssessment } from './publish/assessment.ts';
import { startCheck } from './publish/check.ts';
import { statusOn } from './publish/replies.ts';
import { keep, recall } from './records.ts';
import { lostCommitsWarnings } from './rewritten-base.ts';
import type { Errand, Outcome } from './services.ts';
import { atPullHead, type Source } from './source.ts';
import { untilSuperseded } from './stopping/supersede.ts';
import { treatmentOf } from './treatment.ts';
import { reviewOnce } from './unposted-review.ts';
import { dropOvertakenWork } from './unpublished.ts';
import { vouchedLinkedIssues } from './vouched.ts';

export type Scrutiny = Pick<Proposal, 'read' | 'forbidden' | 'guidance'>;

const workOn = (errand: Errand, pull: Pull) =>
  originOf(pull, errand.repo.bot) ? recall(errand, pull.number, 'work') : undefined;

/** Verifies and reviews one commit of a pull request, and publishes the result pinned to that commit. */
export async function reviewJob(errand: Errand, source: Source, pull: Pull, scrutiny: Scrutiny): Promise<Outcome> {
  const { run } = errand;
  const { number, title, body, head } = pull;
  await startCheck(errand, head);
  const [work, accepted, earlier, issues] = await Promise.all([
    workOn(errand, pull),
    recall(errand, number, 'accepted'),
    run.journal.step('earlier', reviewSchema.nullable(), async () => (await earlierReview(errand, number)) ?? null),
    scrutiny.read === 'nothing' ? [] : vouchedLinkedIssues(errand, body),
  ]);

  const terms = { plan: work?.plan, approval: work?.approval, covers: work?.covers, keeps: work?.keeps, accepted };
  const proposal = { ...scrutiny, ...terms, title, body, discussion: [], issues, head, earlier: earlier ?? undefined };
  const assessment = await reviewOnce(errand, pull, scrutiny, () =>
    untilSuperseded(errand, pull, (signal) =>
      atPullHead({ ...errand, signal }, source, pull, (context, base) => review(context, { ...proposal, base })),
    ),
  );
  return publishReview(errand, source, pull, assessment);
}

/** Publishes what is known of a pull request's head, and brings the App's own into line with it. */
export async function publishReview(
  errand: Errand,
  source: Source,
  pull: Pull,
  { evidence, round, spent, summary }: Assessment & { summary?: string },
): Promise<Outcome> {
  const { number } = pull;
  const work = await workOn(errand, pull);
  const plan = work?.plan;
  const unreviewed = await owedReview(errand, source, pull, round.review);
  // Neither checks nor a push finish a plan that was left undone: only a coder that carries it on can.
  const stop = work?.stop;
  const short = plan ? whatIsMissing({ evidence, plan, stop, review: round.review }) : [];
  const lost = plan ? await lostCommitsWarnings(errand, source, pull) : [];
  const view = {
    evidence,
    spent,
    summary,
    missing: [...new Set([...lost, ...short, ...unreviewed])],
    targets: plan?.targets,
    lessons: work?.lessons,
  };
  const complete = unreviewed.length === 0 && !stop && lost.length === 0;
  await dropOvertakenWork(errand, pull);
  const missing = await publishAssessment(errand, number, source.config.gate, { view, round, complete });
  if (plan) await showReadiness(errand, pull, plan, { evidence, missing, review: round.review });
  const halted = unreviewed.length > 0 ? round.review.stop : undefined;
  const { verdict } = evidence;
  return { ending: 'done', reason: `#${number} is ${verdict}`, ...halted, verdict, pull: number };
}

/** Checking a commit does not stand in for the review that it should have had. */
async function owedReview(errand: Errand, { config }: Source, pull: Pull, review: Review): Promise<string[]> {
  if (review.commit === pull.head) return whatIsUnreviewed(review);
  const { reads } = await treatmentOf(errand, config, pull);
  return reads ? ['This commit has not been reviewed. Comment `/agent review` for that.'] : [];
}

/** Only a change in what is missing moves the App's pull request in or out of draft, so what a maintainer set stays. */
async function showReadiness(errand: Errand, pull: Pull, plan: Plan, state: Readiness): Promise<void> {
  const { repo } = errand;
  const { number } = pull;
  const [current, wasDraft] = await Promise.all([readPull(repo, number), recall(errand, number, 'draft')]);
  const draft = state.missing.length > 0;
  const moves = current.head === pull.head && wasDraft !== draft;
  await updatePull(repo, current, { body: withReadiness(current.body, state), ...(moves && { draft }) });
  if (!moves) return;
  await statusOn(errand, originOf(pull, repo.bot) ?? number).restate(plan, pullNotice(number, state), !draft);
  await keep(errand, number, 'draft', draft);
}
