import { type Job, job } from '../store/job.ts';
import type { Overview, RunRow, RunState } from '../store/overview.ts';

/** The endings after which something is left to do. */
const STOPPED_SHORT: RunState[] = ['partial', 'blocked', 'failed', 'cancelled', 'out-of-budget'];

/** Not `approve` or `accept`: given again, they would vouch for something that their writer never saw. */
const REPEATABLE_COMMANDS = ['retry', 'review', 'verify', 'fix'];
const REPEATABLE_KINDS = ['label', 'pull', 'reply', 'queue'];

const read = (stored: string) => job.safeParse(JSON.parse(stored)).data;

/** A run is retried at most once, however often the button is pressed. The new run can be retried in its turn. */
export const retryDelivery = (runId: string) => `retry:${runId}`;

/** The job that does a run's work again, if it may be. It keeps its sender, whose access the worker checks anew. */
export async function retryOf(overview: Overview, row: RunRow): Promise<Job | undefined> {
  const asked = read(row.job);
  if (!asked || !STOPPED_SHORT.includes(row.state)) return undefined;
  if (asked.kind === 'pull') {
    // A stored job is also the record of a push, so an old head must not be announced after a newer one.
    const later = (await overview.laterJobs(row)).map(read);
    if (later.some((other) => other?.kind === 'pull' && other.head !== asked.head)) return undefined;
  }
  if (asked.kind === 'command') {
    // A command vouches for the commit that a fork had when it was written, not for the one that it has now.
    const writtenAt = asked.writtenAt ?? row.created_at;
    return REPEATABLE_COMMANDS.includes(asked.command) ? { ...asked, writtenAt } : undefined;
  }
  // A label is ignored once its issue has a pull request. But only an assignment shows that it was the App's label.
  if (asked.kind === 'label' && (await overview.steps(row.id)).some(({ name }) => name === 'assignment')) {
    const { label: _, ...origin } = asked;
    return { ...origin, kind: 'command', command: 'retry', guidance: '', onPull: false };
  }
  return REPEATABLE_KINDS.includes(asked.kind) ? asked : undefined;
}
