import { originOf } from '../github/branches.ts';
import { type Pull, readPull } from '../github/pulls.ts';
import type { Job } from '../store/job.ts';
import { Outdated, placeWork } from './placement.ts';
import { drop, keep, recall } from './records.ts';
import { type Assignment, isForBranch, restoreCommits, type SavedWork } from './saved-work.ts';
import type { Errand } from './services.ts';
import { inWorkspace, type Source } from './source.ts';

/** Whether a job asks for nothing but what was done under `guidance`. The dashboard repeats a command with its words. */
export function asksForSameWork(job: Job, guidance: string | undefined): boolean {
  if (job.kind !== 'command') return false;
  // A person's `/agent review` always asks for a new reading.
  const isRetry = job.command === 'review' ? job.repeated === true : ['retry', 'fix'].includes(job.command);
  return isRetry && (!job.guidance || job.guidance === guidance);
}

/** The finished work that this run is publishing, if it has got that far. */
export async function ownWork(errand: Errand, origin: number): Promise<SavedWork | undefined> {
  const work = await recall(errand, origin, 'unpublished');
  return work?.run === errand.run.id ? work : undefined;
}

/** Work that an earlier run failed to publish, if this run asks for just that. */
export async function workToResume(errand: Errand, origin: number): Promise<SavedWork | undefined> {
  const work = await recall(errand, origin, 'unpublished');
  return work && asksForSameWork(errand.run.job, work.assignment.task.guidance) ? work : undefined;
}

/** Makes such work this run's own if it can still be published, and discards it otherwise. */
export async function takeOverWork(errand: Errand, source: Source, origin: number): Promise<Assignment | undefined> {
  const saved = await workToResume(errand, origin);
  const work = saved && { ...saved, run: errand.run.id, retried: true };
  if (work && (await stillFits(errand, source, work))) {
    await keep(errand, origin, 'unpublished', work);
    return work.assignment;
  }
  await drop(errand, origin, 'unpublished');
  return undefined;
}

/** Once a commit of the App's has newer evidence, a retry must not put the saved evidence in its place. */
export async function dropOvertakenWork(errand: Errand, pull: Pull): Promise<void> {
  const origin = originOf(pull, errand.repo.bot);
  if (origin && (await recall(errand, origin, 'unpublished'))?.solution.commit === pull.head)
    await drop(errand, origin, 'unpublished');
}

async function stillFits(errand: Errand, source: Source, work: SavedWork): Promise<boolean> {
  const { to } = work.assignment;
  if ('fork' in to) return (await readPull(errand.repo, to.fork.number)).head === to.fork.head;
  return inWorkspace(errand, source, async ({ workspace: { repository } }) => {
    await restoreCommits(repository, work);
    try {
      return isForBranch(work) && Boolean(await placeWork(errand, { ...source, repository }, work));
    } catch (error) {
      if (error instanceof Outdated) return false;
      throw error;
    }
  });
}
