import { findCommand } from '../commands/index.ts';
import { type Job, job } from '../store/job.ts';
import type { Overview, RunRow, RunState } from '../store/overview.ts';

/** The endings after which something is left to do. */
const STOPPED_SHORT: RunState[] = ['partial', 'blocked', 'failed', 'cancelled', 'out-of-budget'];

const read = (stored: string) => job.safeParse(JSON.parse(stored)).data;

/** A run is retried at most once, however often the button is pressed. The new run can be retried in its turn. */
export const retryDelivery = (runId: string) => `retry:${runId}`;

/** The job that does a run's work again, if it may be. It keeps its sender, whose access the worker checks anew. */
export async function retryJobFor(overview: Overview, row: RunRow): Promise<Job | undefined> {
  const asked = read(row.job);
  if (!asked || !STOPPED_SHORT.includes(row.state)) return undefined;
  if (asked.kind === 'pull') {
    // A stored job is also the record of a push, so an old head must not be announced after a newer one.
    const later = (await overview.laterJobs(row)).map(read);
    return later.some((other) => other?.kind === 'pull' && other.head !== asked.head) ? undefined : asked;
  }
  if (asked.kind === 'reply' || asked.kind === 'queue') return asked;
  if (asked.kind !== 'label' && asked.kind !== 'command') return undefined;

  // The request applies to what its sender could see then, and not to a fork's present head.
  const again = { ...asked, writtenAt: asked.writtenAt ?? row.created_at, repeated: true };
  if (again.kind === 'command' && findCommand(again.command)?.repeatable) return again;
  // Only an assignment shows that work began, and so that a label was the App's.
  if (!(await overview.steps(row.id)).some(({ name }) => name === 'assignment')) {
    return again.kind === 'label' ? again : undefined;
  }
  // A label is ignored once its issue has a pull request, and an approval is used up.
  return job.parse({ ...again, kind: 'command', command: 'retry', guidance: '', onPull: false });
}
