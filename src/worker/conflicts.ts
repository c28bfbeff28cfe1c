import { concurrencyGroup } from '../github/branches.ts';
import type { Pull } from '../github/pulls.ts';
import { whyUnwritable } from '../policy/paths.ts';
import { mergeCommits } from '../workspace/merge.ts';
import type { Repository } from '../workspace/repository.ts';
import type { JobContext } from './services.ts';
import { type FetchedRepository, inWorkspace } from './source.ts';

/** GitHub refuses the App a merge that brings in changes to workflows. */
export async function mayMerge(repository: Repository, head: string, tip: string): Promise<boolean> {
  return !(await repository.changes(head, tip)).some(({ path }) => whyUnwritable(path));
}

/** Nothing if git can merge one of the App's branches with its base. */
export async function conflictWithBase(ctx: JobContext, source: FetchedRepository, { branch, baseBranch }: Pull) {
  const [head, tip] = [source.branches.get(branch), source.branches.get(baseBranch)];
  const fork = head && tip && (await source.repository.mergeBase(head, tip));
  if (!head || !tip || !fork || fork === tip) return undefined;
  // A merge writes objects, and the mirror holds only what GitHub has.
  const { conflicts } = await inWorkspace(ctx, source, ({ workspace }) =>
    mergeCommits(workspace.repository, head, tip),
  );
  if (conflicts.length === 0) return undefined;
  return {
    head,
    tip,
    paths: conflicts.map(({ path }) => path),
    mayMerge: await mayMerge(source.repository, head, tip),
  };
}

/** Queues a look at whether a pull request conflicts with its base. */
export async function lookAtBase({ run, runs }: JobContext, pull: Pull): Promise<void> {
  const { installationId, repository, sender } = run.job;
  const job = { installationId, repository, sender, number: pull.number, kind: 'base' } as const;
  await runs.add(`${run.id}:${pull.number}`, job, concurrencyGroup(repository.id, pull));
}
