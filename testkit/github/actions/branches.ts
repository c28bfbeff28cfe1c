import type { RepoRecord } from '../records.ts';
import type { ActionContext } from './context.ts';
import { closePull } from './pulls.ts';

const newNames = new WeakMap<RepoRecord, Map<string, string>>();

/**
 * Renames a branch. Open pull requests follow their base, and so does the default branch. Those from the branch are
 * closed.
 */
export async function renameBranch(context: ActionContext, from: string, to: string): Promise<void> {
  const { repo } = context;
  await repo.git.text(['branch', '--move', from, to]);
  if (repo.defaultBranch === from) repo.defaultBranch = to;
  newNames.set(repo, new Map(newNames.get(repo)).set(from, to));
  for (const pull of repo.pulls.filter(({ state }) => state === 'open')) {
    if (pull.base.ref === from) pull.base = { ...pull.base, ref: to };
    if (pull.head.repository === repo.fullName && pull.head.ref === from) closePull(context, pull);
  }
}

/** What a branch was renamed to, if it was. */
export const newName = (repo: RepoRecord, branch: string) => newNames.get(repo)?.get(branch);
