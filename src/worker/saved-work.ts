import { z } from 'zod';
import { pullFacts } from '../github/pulls.ts';
import { solution } from '../pipelines/solve.ts';
import { type Task, task } from '../pipelines/task.ts';
import { packCommits, unpackCommits } from '../workspace/history.ts';
import type { Repository } from '../workspace/repository.ts';

/** A branch of the App's, and what its pull request is against. `closes` is false for fixes; `pull` is the open one. */
const target = z.object({
  branch: z.string(),
  /** The head that the work follows, and the only one that a push may replace. Null for a new branch. */
  head: z.string().nullable().optional(),
  baseBranch: z.string(),
  closes: z.boolean(),
  pull: z.number().optional(),
});
export type Target = z.infer<typeof target>;

/** A task, and where on GitHub its result goes: to a branch or, as the App cannot push to a fork, into its review. */
export const assignment = z.object({
  task,
  to: z.union([target, z.object({ fork: pullFacts })]),
  /** When a writer last let the App work from what people had said. */
  asOf: z.string().optional(),
});
export type Assignment = z.infer<typeof assignment>;

/** Finished work, with all that another run on another machine needs to publish it. */
export const savedWork = z.object({
  /** The run that is publishing it. */
  run: z.string(),
  /** Set if that is a retry of the run that did the work. */
  retried: z.boolean().optional(),
  assignment,
  solution,
  /** The base that the model worked on. */
  firstBase: z.string(),
  /** Whether its commit has been seen on the branch. If it is missing there later, someone removed it. */
  pushed: z.boolean().optional(),
  /** Its commits, as a git pack in base64. */
  pack: z.string(),
  /** Its change to `patchBase`, in base64. Unlike the commits, this is of use when their parents are gone. */
  patch: z.string(),
});
export type SavedWork = z.infer<typeof savedWork>;
export type BranchWork = SavedWork & { assignment: { to: Target } };

export const isForBranch = (work: SavedWork): work is BranchWork => 'branch' in work.assignment.to;

/** What a task's result is a change to. A merge holds the base's commits too, and those are not its own. */
export const patchBase = ({ merge, base, start }: Task) => (merge ? base : start);

export async function packWork<Work extends Omit<SavedWork, 'pack' | 'patch'>>(repository: Repository, work: Work) {
  const { task } = work.assignment;
  const { commit } = work.solution;
  const [pack, patch] = await Promise.all([
    packCommits(repository, commit, [task.base, task.start, ...(task.parents ?? [])]),
    repository.exactPatch(patchBase(task), commit),
  ]);
  return { ...work, pack: pack.toString('base64'), patch: patch.toString('base64') };
}

export function restoreCommits(repository: Repository, { pack }: SavedWork): Promise<void> {
  return unpackCommits(repository, Buffer.from(pack, 'base64'));
}
