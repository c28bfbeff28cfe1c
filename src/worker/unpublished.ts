import { pullOrigin } from '../github/branches.ts';
import { type Pull, readPull } from '../github/pulls.ts';
import type { Job } from '../store/job.ts';
import { Outdated, placeWork } from './placement.ts';
import { deleteRecord, getRecord, setRecord } from './records.ts';
import { type Assignment, isForBranch, restoreCommits, type SavedWork } from './saved-work.ts';
import type { JobContext } from './services.ts';
import { type FetchedRepository, inWorkspace } from './source.ts';

/** Whether a job asks for nothing but what was done under `guidance`. The dashboard repeats a command with its words. */
export function asksForSameWork(job: Job, guidance: string | undefined): boolean {
  if (job.kind !== 'command') return false;
  // A person's `/agent review` always asks for a new reading.
  const isRetry = job.command === 'review' ? job.repeated === true : ['retry', 'fix'].includes(job.command);
  return isRetry && (!job.guidance || job.guidance === guidance);
}

/** The finished work that this run is publishing, if it has got that far. */
export async function ownWork(ctx: JobContext, origin: number): Promise<SavedWork | undefined> {
  const work = await getRecord(ctx, origin, 'unpublished');
  return work?.run === ctx.run.id ? work : undefined;
}

/** Work that an earlier run failed to publish, if this run asks for just that. */
export async function workToResume(ctx: JobContext, origin: number): Promise<SavedWork | undefined> {
  const work = await getRecord(ctx, origin, 'unpublished');
  return work && asksForSameWork(ctx.run.job, work.assignment.task.guidance) ? work : undefined;
}

/** Makes such work this run's own if it can still be published, and discards it otherwise. */
export async function takeOverWork(
  ctx: JobContext,
  source: FetchedRepository,
  origin: number,
): Promise<Assignment | undefined> {
  const saved = await workToResume(ctx, origin);
  const work = saved && { ...saved, run: ctx.run.id, retried: true };
  if (work && (await stillFits(ctx, source, work))) {
    await setRecord(ctx, origin, 'unpublished', work);
    return work.assignment;
  }
  await deleteRecord(ctx, origin, 'unpublished');
  return undefined;
}

/** Once a commit of the App's has newer evidence, a retry must not put the saved evidence in its place. */
export async function dropOvertakenWork(ctx: JobContext, pull: Pull): Promise<void> {
  const origin = pullOrigin(pull, ctx.repo.bot);
  if (origin && (await getRecord(ctx, origin, 'unpublished'))?.solution.commit === pull.head)
    await deleteRecord(ctx, origin, 'unpublished');
}

async function stillFits(ctx: JobContext, source: FetchedRepository, work: SavedWork): Promise<boolean> {
  const { to } = work.assignment;
  if ('fork' in to) return (await readPull(ctx.repo, to.fork.number)).head === to.fork.head;
  return inWorkspace(ctx, source, async ({ workspace: { repository } }) => {
    await restoreCommits(repository, work);
    try {
      return isForBranch(work) && Boolean(await placeWork(ctx, { ...source, repository }, work));
    } catch (error) {
      if (error instanceof Outdated) return false;
      throw error;
    }
  });
}
