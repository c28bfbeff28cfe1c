import type { Plan } from '../../agent/roles/planner.ts';
import { pathMatcher } from '../../policy/paths.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Task } from '../task.ts';
import type { Work } from './verify-loop.ts';

/**
 * Finds what keeps a plan from being finished, counting what earlier runs left undone. Fixing CI or a conflict finishes
 * nothing, and neither does a coder's claim: a missing subtask stays missing until its files change.
 */
export async function findUnfinished(
  repository: Repository,
  task: Task,
  plan: Plan,
  work: Work,
): Promise<Pick<Work, 'stop' | 'undone'>> {
  const { stop, undone = [] } = task.earlier ?? {};
  if (task.cause) return { stop: work.stop ?? stop, undone };
  if (undone.length === 0) return { stop: work.stop, undone: work.undone };

  const changed = (await repository.changes(task.start, work.commit)).map(({ path }) => path);
  const shared = plan.subtasks.flatMap(({ id, files }) => (undone.includes(id) ? [] : files));
  const untouched = plan.subtasks.filter(({ id, files }) => {
    const own = files.filter((file) => !shared.includes(file));
    const sign = own.length > 0 ? own : files;
    return undone.includes(id) && !changed.some(sign.length > 0 ? pathMatcher(sign) : () => true);
  });
  const titles = untouched.map(({ title, files }) => `"${title}" (${files.join(', ')})`).join(', ');
  const still: StopReason = {
    ending: 'blocked',
    reason: `These subtasks are still not done: ${titles}.`,
    next: 'Say how they should be done or, for a plan without them, start again on the issue.',
  };
  return { stop: work.stop ?? (untouched.length > 0 ? still : undefined), undone: untouched.map(({ id }) => id) };
}
