import { type Pull, readPull } from '../../github/pulls.ts';
import type { RunContext } from '../../pipelines/context.ts';
import { solve } from '../../pipelines/solve.ts';
import type { Task } from '../../pipelines/task.ts';
import { ANSWERED_STATUS, answerNotice } from '../../report/conversation-notices.ts';
import { pauseNotice } from '../../report/notices.ts';
import type { RunOutcome } from '../../store/runs.ts';
import { isPause } from '../../worker/active-run.ts';
import { recoverCommits } from '../../workspace/mirrors.ts';
import type { JobContext } from '../context.ts';
import { QueueInbox } from '../conversation/inbox.ts';
import { reportNotDone, reportOutcomes } from '../conversation/settle.ts';
import { type Failure, toFailure } from '../errors.ts';
import { failPushedCommit, failureNotice, reportFailure } from '../publish/failure.ts';
import { reply } from '../publish/notices.ts';
import { StatusComment } from '../publish/status.ts';
import { type Assignment, assignment, type SavedWork } from '../records.ts';
import { type FetchedRepository, fetchPullHead, withBaseScope, withBaseTip } from '../repository/fetched.ts';
import { findWorkToResume } from '../resuming.ts';
import { assignFix, assignIssue, assignMoreWork, type IssueRequest } from './assignments.ts';
import { placeWork } from './placement.ts';
import { Outdated } from './placement-rules.ts';
import { type Published, published, publishWork, WORK_IS_SAVED } from './publish.ts';
import { isForBranch, packWork, readSavedWork, startingCommits, unpackWork } from './saved-work.ts';
import { waitForPerson } from './waiting.ts';

interface SolveRequest {
  /** The issue or pull request that the work is for, which shows its status. */
  origin: number;
  /** The issue or pull request where people are waiting for it. The default is the job's. */
  watched?: number;
  /** Whether the job is a comment that asks for this work. */
  isRequested?: boolean;
  assign(source: FetchedRepository): Promise<Assignment>;
}

/** Solves the job's issue from the beginning. */
export const solveIssue = (ctx: JobContext, request: IssueRequest, source?: FetchedRepository) =>
  solveTask(ctx, { origin: ctx.run.job.number, assign: (fetched) => assignIssue(ctx, fetched, request) }, source);

/** Fixes the open findings on a pull request. */
export const fixFindings = (ctx: JobContext, pull: Pull, guidance: string) =>
  solveTask(ctx, { origin: pull.number, assign: (source) => assignFix(ctx, source, pull, guidance) });

/** Carries on the App's pull request for `request.issue`. */
export function continuePull(
  ctx: JobContext,
  pull: Pull,
  request: { issue: number; isRequested?: boolean } & Pick<Task, 'guidance' | 'cause'>,
  source?: FetchedRepository,
): Promise<RunOutcome> {
  const assign = (fetched: FetchedRepository) => assignMoreWork(ctx, fetched, pull, request);
  return solveTask(
    ctx,
    { origin: request.issue, watched: pull.number, isRequested: request.isRequested, assign },
    source,
  );
}

/** Runs the solve pipeline, or resumes saved work, and publishes however that ends. */
async function solveTask(ctx: JobContext, request: SolveRequest, fetched?: FetchedRepository): Promise<RunOutcome> {
  const { run, records, workspaces } = ctx;
  const { origin, watched = run.job.number, isRequested = false } = request;
  const source = fetched ?? (await workspaces.tryFetch());
  if ('ending' in source) return reportFailure(ctx, source);
  const status = new StatusComment(ctx, origin);
  status.report({ kind: 'phase', phase: 'preparing' });
  const inbox = new QueueInbox(ctx, [origin, watched], isRequested);

  const fail = async (failure: Failure) => {
    // The end of a run that has its assignment is reported for it.
    if (!(await run.journal.result('assignment', assignment))) ctx.linear?.report(run, origin, failure);
    const notice = failureNotice(failure, run);
    await status.end(notice);
    // With no new evidence, nothing else would tell the pull request that the run was about.
    if (watched !== origin && failure.ending !== 'cancelled') await reply(ctx, notice, watched);
    if (failure.ending !== 'cancelled') await reportNotDone(ctx, inbox, failure);
    return failure;
  };
  const finish = async ({ plan, notice, planDone, posted, outcome }: Published) => {
    await status.end(notice, { plan, planDone });
    if (posted) await records.delete(origin, 'unpublished');
    return outcome;
  };

  try {
    const assigned = await run.journal.step('assignment', assignment, async () => {
      return (await takeOverSavedWork(ctx, source, origin)) ?? request.assign(source);
    });
    ctx.linear?.report(run, origin, 'started');
    const earlier = await run.journal.result('published', published);
    if (earlier) return await finish(earlier);
    return await workspaces.open(source, async (opened): Promise<RunOutcome> => {
      const { baseBranch } = 'fork' in assigned.to ? assigned.to.fork : assigned.to;
      const context = { ...opened, baseBranch, report: status.report, inbox };
      const work = await inbox.watching(
        (comments) => status.showComments(comments),
        () => produceWork(ctx, source, context, origin, assigned),
      );
      if ('stop' in work) return fail(work.stop);
      if ('answer' in work) {
        await reply(ctx, answerNotice(work.answer), watched);
        await status.end(ANSWERED_STATUS);
        return { ending: 'done', reason: "the issue's question was answered" };
      }
      if ('assignment' in work) {
        const publish = async () => {
          const result = await publishWork(ctx, source, context, origin, work);
          await reportOutcomes(ctx, inbox, context.workspace.repository, { work, pull: result.outcome.pull });
          return result;
        };
        return finish(await run.journal.step('published', published, publish));
      }
      const pending = 'question' in work ? work : { plan: work.unapproved };
      const outcome = await waitForPerson(ctx, { status, origin, watched, config: source.config }, assigned, pending);
      return outcome.ending === 'cancelled' ? fail(outcome) : outcome;
    });
  } catch (error) {
    if (isPause(error, run)) await status.end(pauseNotice(error));
    const failure = toFailure(error, run);
    if (error instanceof Outdated) await records.delete(origin, 'unpublished');
    else if (await readSavedWork(ctx, origin)) failure.next += ` ${WORK_IS_SAVED}`;
    // If this fails, telling the issue matters more.
    await failPushedCommit(ctx, failure, source.config.gate).catch(() => undefined);
    return await fail(failure);
  } finally {
    await status.flush();
  }
}

/** Restores this run's saved work, or runs the pipeline and saves its solution. Returns any other result as it is. */
async function produceWork(
  ctx: JobContext,
  source: FetchedRepository,
  context: RunContext,
  origin: number,
  assigned: Assignment,
) {
  const { run, records } = ctx;
  const { task, to } = assigned;
  const { repository } = context.workspace;
  if ('fork' in to) await fetchPullHead({ ...source, repository }, to.fork, run.signal);
  const saved = await readSavedWork(ctx, origin);
  if (saved) {
    await unpackWork(repository, saved);
    context.report({ kind: 'plan', plan: saved.solution.plan });
    context.report({ kind: 'spend', spent: saved.solution.spent });
    return saved;
  }
  const needed = startingCommits(task).filter((commit) => commit !== source.trusted);
  await recoverCommits(repository, source.remote, needed, run.signal);
  const scoped = { ...(await withBaseScope(context, source, task.base)), foreignBase: 'fork' in to };
  const tip = 'fork' in to ? undefined : source.branches.get(to.baseBranch);
  const solved = await solve(await withBaseTip(scoped, source, task.base, tip), task);
  if (!('solution' in solved)) return solved;
  const solution = { ...solved.solution, round: { ...solved.solution.round, runId: run.id } };
  const work: SavedWork = await packWork(repository, {
    run: run.id,
    assignment: assigned,
    solution,
    firstBase: task.base,
  });
  await records.set(origin, 'unpublished', work);
  return work;
}

/**
 * Makes an earlier run's unpublished work this run's own, if the job asks for it and it still fits. Otherwise discards
 * it.
 */
async function takeOverSavedWork(ctx: JobContext, source: FetchedRepository, origin: number) {
  const { run, records } = ctx;
  const saved = await findWorkToResume(records, run.job, origin);
  const work = saved && { ...saved, run: run.id, retried: true };
  if (work && (await stillFits(ctx, source, work))) {
    await records.set(origin, 'unpublished', work);
    return work.assignment;
  }
  await records.delete(origin, 'unpublished');
  return undefined;
}

async function stillFits(ctx: JobContext, source: FetchedRepository, work: SavedWork): Promise<boolean> {
  const { to } = work.assignment;
  if ('fork' in to) return (await readPull(ctx.repo, to.fork.number)).head === to.fork.head;
  return ctx.workspaces.open(source, async ({ workspace: { repository } }) => {
    await unpackWork(repository, work);
    try {
      return isForBranch(work) && Boolean(await placeWork(ctx, { ...source, repository }, work));
    } catch (error) {
      if (error instanceof Outdated) return false;
      throw error;
    }
  });
}
