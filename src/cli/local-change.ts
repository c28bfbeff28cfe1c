import { findBranchName } from '../workspace/default-branch.ts';
import type { LocalRepository } from '../workspace/local-repository.ts';
import { commitWorkingTree } from '../workspace/working-tree.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The options with which `verify` and `review` are told what to judge. */
export interface RangeOptions {
  base?: string;
  head?: string;
  config?: string;
}

/** The change that a command line names. With no revision, that is the working tree, against the default branch. */
export async function findChange(local: LocalRepository, options: RangeOptions) {
  const { name, uncommitted, ...range } = await local.range(options);
  if (!options.base)
    console.error(`Judging ${options.head ?? (uncommitted.length > 0 ? 'the working tree' : 'HEAD')} against ${name}.`);
  if ((options.base || options.head) && (await local.hasUncommittedChanges()))
    console.error('Uncommitted changes are left out. To judge them too, give neither --base nor --head.');
  return {
    ...range,
    baseBranch: await findBranchName(local.root, name),
    /** The commit to judge. Uncommitted changes make one that only this workspace has. */
    commitIn: async ({ repository }: Workspace) =>
      uncommitted.length > 0 ? commitWorkingTree(local.root, range.head, uncommitted, repository) : range.head,
  };
}
