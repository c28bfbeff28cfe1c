import { z } from 'zod';
import { pullOrigin } from '../../github/branches.ts';
import type { Pull } from '../../github/pulls.ts';
import { type CheckRunOutput, undecidedConclusion } from '../../report/check-run.ts';
import type { JobOf } from '../../store/job.ts';
import { endCheck, hasVerdict } from '../publish/check.ts';
import { showStaleness } from '../publish/staleness.ts';
import { deleteRecord, getRecord, setRecord } from '../records.ts';
import { type ReviewScope, reviewJob } from '../review-job.ts';
import { ignored, type JobContext, type RunOutcome } from '../services.ts';
import { type FetchedRepository, fetchRepository } from '../source.ts';
import { Superseded } from '../stopping/supersede.ts';
import { failCheck, failureNotice, notify, toFailure } from '../stopping/trouble.ts';
import { reviewPolicyFor } from '../treatment.ts';

const ASK = 'Someone with write access can comment `/agent review` to have this commit checked and reviewed.';

const SUPERSEDED: CheckRunOutput = {
  conclusion: 'cancelled',
  title: 'A later push replaced this commit',
  summary: 'The new head gets a check run of its own.',
};

const CLOSED: CheckRunOutput = {
  conclusion: 'cancelled',
  title: 'The pull request was closed first',
  summary: 'Reopen it to have it checked.',
};

const HAS_VERDICT = ignored('this commit has a check run that stands, or is getting one');

/** A pull request was opened, reopened, pushed to, made ready or given another base. */
export async function onPull(ctx: JobContext, job: JobOf<'pull'>, pull: Pull): Promise<RunOutcome> {
  if (job.retargeted && pull.head === job.head) await forgetOldBase(ctx, pull);
  if (pull.head !== job.head || !pull.open) return skip(ctx, job.head, pull.open ? SUPERSEDED : CLOSED);
  // It may have been reopened.
  await deleteRecord(ctx, pull.number, 'fate');
  await showStaleness(ctx, pull);
  const reviewed = await ctx.run.journal.step('reviewed', z.boolean(), () => isReviewed(ctx, pull));
  return reviewed ? ignored('this commit has been reviewed') : assess(ctx, pull, (source) => treat(ctx, source, pull));
}

/** What a writer's command asks for holds whoever the author is. */
export function onReviewCommand(ctx: JobContext, pull: Pull, reviewScope: ReviewScope): Promise<RunOutcome> {
  return assess(ctx, pull, (source) => reviewJob(ctx, source, pull, reviewScope));
}

/** Against another base the same commit is another change: it counts as unreviewed, and has no flags to accept. */
async function forgetOldBase(ctx: JobContext, { number }: Pull): Promise<void> {
  const review = await getRecord(ctx, number, 'review');
  if (review) await setRecord(ctx, number, 'review', { ...review, commit: undefined });
  await deleteRecord(ctx, number, 'assessment');
}

async function isReviewed(ctx: JobContext, { number, head }: Pull): Promise<boolean> {
  const [review, shown] = await Promise.all([getRecord(ctx, number, 'review'), getRecord(ctx, number, 'assessment')]);
  return review?.commit === head && !review.stop && shown?.evidence.head.commit === head;
}

/** Gives the head what its author's class gets. */
async function treat(ctx: JobContext, source: FetchedRepository, pull: Pull): Promise<RunOutcome> {
  const { review: settings, gate } = source.config;
  const { author, runs, reads } = await reviewPolicyFor(ctx, source.config, pull);
  const skipped = (conclusion: CheckRunOutput['conclusion'], title: string) =>
    skip(ctx, pull.head, { conclusion, title, summary: ASK });
  // The App's own draft is waiting for just such a push.
  const waits = pull.draft && !settings.drafts && !pullOrigin(pull, ctx.repo.bot);
  if (!runs && !reads) return skipped('skipped', `Skipped: review.${author} is off`);
  if (waits) return skipped(undecidedConclusion(gate), 'Waiting: the pull request is a draft');
  if (!runs && (await hasVerdict(ctx, pull.head))) return HAS_VERDICT;
  const capped = author === 'outsiders' && !(await ctx.runs.takeAllowance(ctx.run, settings.outsidersPerDay));
  if (capped)
    return skipped(undecidedConclusion(gate), `Capped: outsiders get ${settings.outsidersPerDay} reviews a day here`);

  const why =
    author === 'outsiders'
      ? 'this commit comes from someone without write access'
      : `review.${author} is set to review only`;
  const forbidden = runs ? undefined : `No command was run, because ${why}. ${ASK}`;
  return reviewJob(ctx, source, pull, { read: reads ? 'new' : 'nothing', forbidden });
}

/** However `work` ends, the commit's check run is completed, and never green by default. */
async function assess(
  ctx: JobContext,
  pull: Pull,
  work: (source: FetchedRepository) => Promise<RunOutcome>,
): Promise<RunOutcome> {
  let source: FetchedRepository | undefined;
  try {
    source = await fetchRepository(ctx);
    return await work(source);
  } catch (error) {
    if (error instanceof Superseded) return skip(ctx, pull.head, SUPERSEDED);
    const failure = toFailure(error, ctx);
    const summary = failureNotice(failure, ctx);
    if (failure.ending === 'cancelled') {
      await endCheck(ctx, pull.head, { conclusion: 'cancelled', title: 'The run was cancelled', summary }, 'cancel');
      return failure;
    }
    await failCheck(ctx, pull.head, source, summary);
    await notify(ctx, summary);
    return failure;
  }
}

/** A commit that gets neither checks nor review still gets a completed check run that says why, unless one stands. */
async function skip(ctx: JobContext, commit: string, result: CheckRunOutput): Promise<RunOutcome> {
  if (!(await endCheck(ctx, commit, result, 'skip'))) return HAS_VERDICT;
  return { ending: result.conclusion === 'cancelled' ? 'cancelled' : 'ignored', reason: result.title };
}
