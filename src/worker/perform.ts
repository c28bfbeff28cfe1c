import { z } from 'zod';
import { concurrencyGroup } from '../github/branches.ts';
import { type Pull, pullFacts, readPull } from '../github/pulls.ts';
import { senderCanWrite } from '../github/repository.ts';
import type { Job, JobOf } from '../store/job.ts';
import { onCommand } from './handlers/command.ts';
import { onBaseMoved, onChangesRequested, onFailedCi, onPush } from './handlers/follow-through.ts';
import { onLabel } from './handlers/label.ts';
import { onForget, onRemember } from './handlers/memory.ts';
import { onQueue } from './handlers/merge-queue.ts';
import { onRemark } from './handlers/parked-issue.ts';
import { onPull } from './handlers/pull.ts';
import { onRerun, verifyAgain } from './handlers/rerun.ts';
import { onReply } from './handlers/thread-reply.ts';
import { onCancel, onWithdrawn, wasWithdrawn } from './handlers/withdrawal.ts';
import { ignored, type JobContext, type RunOutcome } from './services.ts';
import { endCancelled } from './stopping/endings.ts';
import { giveUp, MAX_ATTEMPTS } from './stopping/give-up.ts';
import { reportUnhandled } from './stopping/last-resort.ts';
import { Outage, runAgeMs } from './stopping/waiting.ts';

const LAG_MS = 2 * 60_000;

/** The other kinds are events that anyone may cause. What they lead to was allowed by a writer before, or runs nothing. */
const WRITERS_ONLY: Job['kind'][] = ['label', 'command', 'reply', 'changes', 'rerun'];

/** Does what a job asks, if its sender may ask it. Returns a lane instead if the run belongs in that one. */
export async function perform(ctx: JobContext): Promise<RunOutcome | { lane: string }> {
  try {
    return await dispatch(ctx).catch((error) => reportUnhandled(ctx, error));
  } finally {
    await ctx.mirrors.release(ctx.run);
  }
}

async function dispatch(ctx: JobContext): Promise<RunOutcome | { lane: string }> {
  const { run, repo } = ctx;
  const { job, journal } = run;
  if (
    WRITERS_ONLY.includes(job.kind) &&
    !(await journal.step('allowed', z.boolean(), () => senderCanWrite(repo, job.sender)))
  ) {
    return ignored(`${job.sender} has no write access`);
  }
  if (run.attempts > MAX_ATTEMPTS) return giveUp(ctx);
  const cancelled = await endCancelled(ctx);
  if (cancelled) return cancelled;
  if (!ctx.signal.aborted && (await wasWithdrawn(ctx))) return ignored('it was withdrawn before it was delivered');
  switch (job.kind) {
    case 'label':
      return onLabel(ctx, job);
    case 'command':
      return performCommand(ctx, job);
    case 'remark':
      return onRemark(ctx, job);
    case 'withdrawn':
      return onWithdrawn(ctx, job);
    case 'pull':
      return onPull(ctx, job, await loadPull(ctx));
    case 'reply':
      return onReply(ctx, job, await loadPull(ctx));
    case 'queue':
      return onQueue(ctx, job);
    case 'push':
      return onPush(ctx, job);
    case 'base':
      return onBaseMoved(ctx, await loadPull(ctx));
    case 'changes':
      return onChangesRequested(ctx, job, await loadPull(ctx));
    case 'ci':
      return onFailedCi(ctx, job);
    case 'rerun':
      return onRerun(ctx, job);
  }
}

async function performCommand(ctx: JobContext, job: JobOf<'command'>): Promise<RunOutcome | { lane: string }> {
  const { run, repo } = ctx;
  if (job.command === 'cancel') return onCancel(ctx, job);
  if (job.command === 'remember') return onRemember(ctx, job);
  if (job.command === 'forget') return onForget(ctx, job);
  if (!job.onPull) return onCommand(ctx, job, undefined);
  // A comment's payload does not name the pull request's branch, so its lane is known only now.
  const lane = await run.journal.step('lane', z.string(), async () =>
    concurrencyGroup(job.repository.id, await readPull(repo, job.number)),
  );
  if (lane !== run.lane) return { lane };
  const pull = await loadPull(ctx);
  return job.commit && pull.open ? verifyAgain(ctx, pull, job.commit) : onCommand(ctx, job, pull);
}

/** The API can still show the old head for a moment after the webhook has announced the new one. */
function loadPull({ repo, run, runs }: JobContext): Promise<Pull> {
  const { job } = run;
  return run.journal.step('pull', pullFacts, async () => {
    const pull = await readPull(repo, job.number);
    const lags = job.kind === 'pull' && pull.open && pull.head === job.before && runAgeMs(run) < LAG_MS;
    if (lags && (await runs.pushesAfter(run)).length === 0) throw new Outage('The API does not show the new head yet.');
    return pull;
  });
}
