import { z } from 'zod';
import type { Plan } from '../../agent/roles/planner.ts';
import { hashPlan, planGates } from '../../policy/gates.ts';
import { approvalNotice, questionNotice } from '../../report/notices.ts';
import type { Assignment } from '../assignment.ts';
import { deleteRecord, setRecord } from '../records.ts';
import type { JobContext } from '../services.ts';
import type { FetchedRepository } from '../source.ts';
import { tell } from './replies.ts';
import type { Status } from './status.ts';

/** Shows a question or a plan, and keeps what the run that takes up the answer will need. */
export async function park(
  ctx: JobContext,
  { config }: FetchedRepository,
  { status, origin, watched }: { status: Status; origin: number; watched: number },
  { task: { title, body, guidance, answers }, asOf = ctx.run.createdAt }: Assignment,
  on: { question: string } | { plan: Plan },
) {
  const { run, runs, signal } = ctx;
  signal.throwIfAborted();
  const notice =
    'plan' in on ? approvalNotice(hashPlan(on.plan), planGates(on.plan, config)) : questionNotice(on.question);
  const at = await run.journal.step('parked', z.iso.datetime(), async () => {
    await status.settle();
    const now = new Date().toISOString();
    await status.ask(notice);
    return now;
  });
  await setRecord(ctx, origin, 'waiting', { ...on, words: { title, body, guidance, answers }, asOf, at });
  // Whoever cancels sets the flag and then looks for this record, so one of the two sees the other.
  const cancelled = await runs.cancelReason(run.id);
  if (cancelled) {
    await deleteRecord(ctx, origin, 'waiting');
    return { ending: 'cancelled', reason: cancelled, next: '' } as const;
  }
  // A run that carries on has skipped the step above, and shown its progress over the notice.
  await status.ask(notice);
  await tell(ctx, watched, notice);
  const reason = 'plan' in on ? `plan ${hashPlan(on.plan)} waits for approval` : on.question;
  return { ending: 'parked', reason } as const;
}
