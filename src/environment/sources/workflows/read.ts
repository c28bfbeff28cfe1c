import type { Tree } from '../../../ecosystems/shared/tree.ts';
import { COMPOSE_FILES } from '../compose-files.ts';
import type { Workflows } from './jobs.ts';

/** The paths of workflows. */
export const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;

/** The paths whose text `readWorkflows` and `fallbackServices` need. */
export const WORKFLOW_FILES = new RegExp(`${WORKFLOW.source}|(^|/)action\\.ya?ml$|${COMPOSE_FILES.source}`);

/**
 * What a tree's workflows run on an ordinary pull request into `branch`. No file makes it throw: one that cannot be read
 * is left out, with the reason.
 */
export async function readWorkflows(tree: Tree, { branch }: { branch?: string | undefined } = {}): Promise<Workflows> {
  const paths = tree.paths.filter((path) => WORKFLOW.test(path));
  if (paths.length === 0) return { jobs: [], leftOut: [] };
  // GitHub's parser takes a while to load, and most commands have no use for it.
  const { readAll } = await import('./read-all.ts');
  return readAll(tree, paths, branch);
}
