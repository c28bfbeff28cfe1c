import { z } from 'zod';
import type { Plan } from '../../agent/roles/planner.ts';
import type { RepositoryConfig } from '../../config/repository.ts';
import { hashPlan, planGates } from '../../policy/gates.ts';
import { approvalNotice, pointerTo, questionNotice } from '../../report/notices.ts';
import type { JobContext } from '../context.ts';
import { hasReplied, reply } from '../publish/notices.ts';
import type { StatusComment } from '../publish/status.ts';
import type { Assignment } from '../records.ts';

interface Audience {
  status: StatusComment;
  /** The issue that has the status. */
  origin: number;
  /** The issue or pull request where people are waiting. */
  watched: number;
  config: RepositoryConfig;
}

/** Shows a question, or a plan that needs approval, and stores what the run that takes up the answer will need. */
export async function waitForPerson(
  ctx: Omit<JobContext, 'workspaces'>,
  { status, origin, watched, config }: Audience,
  { task: { title, body, guidance, answers }, asOf = ctx.run.createdAt }: Assignment,
  pending: { question: string } | { plan: Plan },
) {
  const { run, records, store } = ctx;
  run.signal.throwIfAborted();
  const notice =
    'plan' in pending
      ? approvalNotice(hashPlan(pending.plan), planGates(pending.plan, config))
      : questionNotice(pending.question);
  const at = await run.journal.step('parked', z.iso.datetime(), async () => {
    await status.flush();
    const now = new Date().toISOString();
    await status.ask(notice);
    return now;
  });
  await records.set(origin, 'waiting', { ...pending, words: { title, body, guidance, answers }, asOf, at });
  // Whoever cancels sets the flag and then looks for this record, so one of the two sees the other.
  const cancelled = await store.runs.cancelReason(run.id);
  if (cancelled) {
    await records.delete(origin, 'waiting');
    return { ending: 'cancelled', reason: cancelled, next: '' } as const;
  }
  // A run that carries on after a restart has skipped the step above, and has shown its progress over the notice.
  await status.ask(notice);
  await reply(ctx, notice, watched);
  if (watched === origin && (await hasReplied(ctx, watched))) await status.end(pointerTo(notice));
  const reason = 'plan' in pending ? `plan ${hashPlan(pending.plan)} waits for approval` : pending.question;
  return { ending: 'parked', reason } as const;
}
