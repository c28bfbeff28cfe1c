import type { Task } from '../../pipelines/task.ts';
import { packCommits, unpackCommits } from '../../workspace/history.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { ContextWith } from '../context.ts';
import type { BranchTarget, SavedWork } from '../records.ts';

/** Saved work that goes to a branch, not into the review of a fork. */
export type BranchWork = SavedWork & { assignment: { to: BranchTarget } };

export const isForBranch = (work: SavedWork): work is BranchWork => 'branch' in work.assignment.to;

/** The commit that a task's result is a change to. A merge holds the base's commits too, and those are not its own. */
export const patchBase = ({ merge, base, start }: Task) => (merge ? base : start);

/** All the commits that a task builds on. */
export const startingCommits = ({ base, start, parents = [] }: Task) => [base, start, ...parents];

/** Adds its commits and its patch to finished work, so that it can be stored. */
export async function packWork<Work extends Omit<SavedWork, 'pack' | 'patch'>>(repository: Repository, work: Work) {
  const { task } = work.assignment;
  const { commit } = work.solution;
  const [pack, patch] = await Promise.all([
    packCommits(repository, commit, startingCommits(task)),
    repository.exactPatch(patchBase(task), commit),
  ]);
  return { ...work, pack: pack.toString('base64'), patch: patch.toString('base64') };
}

export function unpackWork(repository: Repository, { pack }: SavedWork): Promise<void> {
  return unpackCommits(repository, Buffer.from(pack, 'base64'));
}

/** The finished work that this run is publishing, if it has got that far. */
export async function readSavedWork({ run, records }: ContextWith<'run' | 'records'>, origin: number) {
  const work = await records.get(origin, 'unpublished');
  return work?.run === run.id ? work : undefined;
}
