import { z } from 'zod';
import { RetryLater } from '../agent/errors.ts';
import { plan } from '../agent/roles/planner.ts';
import { httpStatus } from '../github/retries.ts';
import type { RunContext } from '../pipelines/context.ts';
import { type Solution, solve } from '../pipelines/solve.ts';
import { suggestionsNotice } from '../report/fix-suggestions.ts';
import { paragraphs } from '../report/markdown.ts';
import { pauseNotice } from '../report/notices.ts';
import { pullNotice } from '../report/pull-request.ts';
import { isGreen } from '../report/wording.ts';
import { recoverCommits } from '../workspace/mirrors.ts';
import { type Assignment, assignment } from './assignment.ts';
import { Outdated } from './placement.ts';
import { park } from './publish/parking.ts';
import { statusOn, tell } from './publish/replies.ts';
import { publishSolution } from './publish/solution.ts';
import { publishSuggestions } from './publish/suggestions.ts';
import { pushWork } from './pushing.ts';
import { deleteRecord, setRecord } from './records.ts';
import { type BranchWork, isForBranch, packWork, restoreCommits, type SavedWork } from './saved-work.ts';
import type { JobContext, RunOutcome } from './services.ts';
import { type FetchedRepository, fetchHead, fetchRepository, inWorkspace, scoped } from './source.ts';
import { failPushed, reportFailure } from './stopping/endings.ts';
import { type Failure, failureNotice, toFailure } from './stopping/trouble.ts';
import { Draining } from './stopping/waiting.ts';
import { ownWork, takeOverWork } from './unpublished.ts';

const PUBLISHED_STEP = 'published';
const WORK_IS_SAVED = 'The work is saved: a retry with no new guidance publishes it without calling the model.';

/** What is left to say once the work is on GitHub. `posted` is false if GitHub refused some part of it. */
const published = z.object({
  plan,
  notice: z.string(),
  planDone: z.boolean(),
  posted: z.boolean(),
  outcome: z.object({
    ending: z.enum(['done', 'partial', 'out-of-budget']),
    reason: z.string(),
    verdict: z.string(),
    pull: z.number(),
  }),
});
type Published = z.infer<typeof published>;

export async function fetchAndSolve(
  ctx: JobContext,
  origin: number,
  assign: (source: FetchedRepository) => Promise<Assignment>,
) {
  const source = await fetchRepository(ctx).catch((error) => toFailure(error, ctx));
  return 'ending' in source ? reportFailure(ctx, source) : solveJob(ctx, source, origin, () => assign(source));
}

/**
 * Runs the solve pipeline and publishes however it ends. `origin` is the issue or pull request that shows its status,
 * and `watched` the one where people are waiting for it.
 */
export async function solveJob(
  ctx: JobContext,
  source: FetchedRepository,
  origin: number,
  assign: () => Promise<Assignment>,
  watched = ctx.run.job.number,
): Promise<RunOutcome> {
  const { run } = ctx;
  const status = statusOn(ctx, origin);
  status.report({ kind: 'phase', phase: 'preparing' });

  // An ending with no new evidence must also reach the pull request, if that is what the run was about.
  const stopped = async (failure: Failure) => {
    await status.end(failureNotice(failure, ctx));
    if (watched !== origin && failure.ending !== 'cancelled') await tell(ctx, watched, failureNotice(failure, ctx));
    return failure;
  };

  const end = async ({ notice, planDone, posted, outcome }: Published): Promise<RunOutcome> => {
    await status.end(notice, planDone);
    if (posted) await deleteRecord(ctx, origin, 'unpublished');
    return outcome;
  };

  try {
    const assigned = await run.journal.step('assignment', assignment, async () => {
      return (await takeOverWork(ctx, source, origin)) ?? assign();
    });
    const earlier = await run.journal.result(PUBLISHED_STEP, published);
    if (earlier) {
      status.report({ kind: 'plan', plan: earlier.plan });
      return await end(earlier);
    }
    const { task, to } = assigned;
    return await inWorkspace(ctx, source, async (opened): Promise<RunOutcome> => {
      const context = { ...opened, report: status.report };
      const { repository } = context.workspace;
      if ('fork' in to) await fetchHead(ctx, source, repository, to.fork);
      let work = await ownWork(ctx, origin);
      if (work) {
        await restoreCommits(repository, work);
        status.report({ kind: 'plan', plan: work.solution.plan });
        status.report({ kind: 'spend', spent: work.solution.spent });
      } else {
        const needed = [task.base, task.start, ...(task.parents ?? [])].filter((commit) => commit !== source.trusted);
        await recoverCommits(repository, source.remote, needed, ctx.signal);
        const solved = await solve({ ...(await scoped(context, source, task.base)), foreignBase: 'fork' in to }, task);
        if ('stop' in solved) return stopped(solved.stop);
        if (!('solution' in solved)) {
          const on = 'question' in solved ? solved : { plan: solved.unapproved };
          const parked = await park(ctx, source, { status, origin, watched }, assigned, on);
          return parked.ending === 'cancelled' ? stopped(parked) : parked;
        }
        const solution = { ...solved.solution, round: { ...solved.solution.round, runId: run.id } };
        work = await packWork(repository, { run: run.id, assignment: assigned, solution, firstBase: task.base });
        await setRecord(ctx, origin, 'unpublished', work);
      }
      const saved = work;
      return end(await run.journal.step(PUBLISHED_STEP, published, () => publish(ctx, source, context, origin, saved)));
    });
  } catch (error) {
    if (error instanceof RetryLater && !(error instanceof Draining) && !ctx.signal.aborted)
      await status.end(pauseNotice(error));
    const failure = toFailure(error, ctx);
    if (error instanceof Outdated) await deleteRecord(ctx, origin, 'unpublished');
    else if (await ownWork(ctx, origin)) failure.next += ` ${WORK_IS_SAVED}`;
    // Telling the issue matters more.
    await failPushed(ctx, failure, source).catch(() => undefined);
    return await stopped(failure);
  } finally {
    await status.settle();
  }
}

async function publish(
  ctx: JobContext,
  source: FetchedRepository,
  context: RunContext,
  origin: number,
  work: SavedWork,
) {
  const { to } = work.assignment;
  if ('fork' in to) {
    const { solution } = work;
    await publishSuggestions(ctx, source, context.workspace.repository, to.fork, solution);
    const shown = { pull: to.fork.number, missing: solution.missing, posted: true };
    return summarize(solution, shown, suggestionsNotice(solution.evidence, solution.round.review), 'the suggested fix');
  }
  const attempt = async (latest: BranchWork) => {
    const pushed = await pushWork(ctx, source, context, origin, latest);
    const { solution } = pushed.work;
    const shown = await publishSolution(ctx, source, origin, pushed);
    const { evidence, round } = solution;
    const notice = pullNotice(shown.pull, { evidence, review: round.review, missing: shown.missing });
    return summarize(solution, shown, paragraphs(notice, !shown.posted && WORK_IS_SAVED), `#${shown.pull}`);
  };
  const first = { ...work, assignment: { ...work.assignment, to } };
  return attempt(first).catch(async (error) => {
    // The base can be renamed between the push and the pull request.
    if (httpStatus(error) !== 422) throw error;
    const latest = await ownWork(ctx, origin);
    return attempt(latest && isForBranch(latest) ? latest : first);
  });
}

function summarize(
  { plan, stop, evidence: { verdict } }: Solution,
  { pull, missing, posted }: { pull: number; missing: string[]; posted: boolean },
  notice: string,
  what: string,
): Published {
  const ending = stop?.ending === 'out-of-budget' ? stop.ending : missing.length > 0 ? 'partial' : 'done';
  const outcome = { ending, reason: `${what} is ${verdict}`, verdict, pull } as const;
  return { plan, notice, planDone: isGreen(verdict) && !stop, posted, outcome };
}
