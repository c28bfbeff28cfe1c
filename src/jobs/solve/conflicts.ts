import { concurrencyGroup } from '../../github/branches.ts';
import type { Pull } from '../../github/pulls.ts';
import { whyUnwritable } from '../../policy/paths.ts';
import { mergeCommits } from '../../workspace/merge.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { ContextWith } from '../context.ts';
import type { FetchedRepository } from '../repository/fetched.ts';
import type { Workspaces } from '../repository/workspaces.ts';

/** Whether the App may merge `tip` into `head`. GitHub refuses it a merge that brings in changes to workflows. */
export async function mayMerge(repository: Repository, head: string, tip: string): Promise<boolean> {
  return !(await repository.changes(head, tip)).some(({ path }) => whyUnwritable(path));
}

/** How one of the App's branches conflicts with its base, unless git can merge the two. */
export async function findConflict(workspaces: Workspaces, source: FetchedRepository, { branch, baseBranch }: Pull) {
  const [head, tip] = [source.branches.get(branch), source.branches.get(baseBranch)];
  const fork = head && tip && (await source.repository.mergeBase(head, tip));
  if (!head || !tip || !fork || fork === tip) return undefined;
  // A merge writes objects, and the mirror holds only what GitHub has.
  const { conflicts } = await workspaces.open(source, ({ workspace }) => mergeCommits(workspace.repository, head, tip));
  if (conflicts.length === 0) return undefined;
  const paths = conflicts.map(({ path }) => path);
  return { head, tip, paths, mayMerge: await mayMerge(source.repository, head, tip) };
}

/** Queues a job that compares a pull request with its base. */
export async function queueBaseCheck({ run, store }: ContextWith<'run' | 'store'>, pull: Pull): Promise<void> {
  const { installationId, repository, sender } = run.job;
  const job = { installationId, repository, sender, number: pull.number, kind: 'base' } as const;
  await store.runs.add(`${run.id}:${pull.number}`, job, concurrencyGroup(repository.id, pull));
}
