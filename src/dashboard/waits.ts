import { z } from 'zod';
import type { Overview, RunRow } from '../store/overview.ts';
import { listedJob, type WaitState } from './listed-run.ts';

/** How many later runs are looked through for the one that ended a wait. */
const MAX_LATER = 20;

const askedQuestion = z.object({ question: z.string() });

/** Nothing for a run that did not wait. */
export async function readWait(overview: Overview, row: RunRow): Promise<WaitState | undefined> {
  if (row.state !== 'parked') return undefined;
  const wait = await overview.openWait(row.id);
  if (wait) {
    const needs = askedQuestion.safeParse(JSON.parse(wait.record)).success ? 'answer' : 'approval';
    return { open: true, needs, number: wait.number };
  }
  const later = await overview.related(row, 'after', MAX_LATER);
  const labels = later.map(({ job, lane }) => {
    const asked = listedJob.parse(JSON.parse(job));
    // A question to the App is answered in another concurrency group, and ends no wait.
    return asked.kind === 'remark' && lane !== row.lane ? undefined : describeEnd(asked);
  });
  return { open: false, label: labels.find(Boolean) ?? 'No longer waiting' };
}

/** How a later job on the same issue ends a wait, if it does. */
function describeEnd({ kind, command, guidance }: z.infer<typeof listedJob>): string | undefined {
  if (kind === 'withdrawn' || command === 'cancel' || command === 'stop') return 'Cancelled';
  if (command === 'approve') return 'Approved';
  if (kind === 'remark' || (command === 'retry' && guidance)) return 'Answered';
  return kind === 'label' || command === 'retry' ? 'Started again' : undefined;
}
