import type { Tree } from '../../../../ecosystems/shared/tree.ts';
import type { Flag } from '../../../../policy/flag.ts';
import type { Destination } from '../jobs.ts';
import { WORKFLOW } from '../read.ts';

/** Whether a change to this path can alter what a workflow runs. */
export const steersWorkflows = (path: string): boolean => WORKFLOW.test(path) || /(^|\/)action\.ya?ml$/.test(path);

/**
 * The ways in which a change makes its workflows check less of a pull request. It compares what each side
 * would run, so renaming, moving and updating weaken nothing.
 */
export async function findWeakenedWorkflows(base: Tree, head: Tree, destination: Destination): Promise<Flag[]> {
  if (base.fingerprint(steersWorkflows) === head.fingerprint(steersWorkflows)) return [];
  const { compareWorkflows } = await import('./compare.ts');
  return compareWorkflows(base, head, destination);
}
