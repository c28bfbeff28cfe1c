import { z } from 'zod';
import { laneOf } from '../github/branches.ts';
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
import { type Errand, ignored, type Outcome } from './services.ts';
import { endCancelled } from './stopping/endings.ts';
import { giveUp, MAX_ATTEMPTS } from './stopping/give-up.ts';
import { reportUnhandled } from './stopping/last-resort.ts';
import { ageOf, Outage } from './stopping/waiting.ts';

const LAG_MS = 2 * 60_000;

/** The other kinds are events that anyone may cause. What they lead to was allowed by a writer before, or runs nothing. */
const WRITERS_ONLY: Job['kind'][] = ['label', 'command', 'reply', 'changes', 'rerun'];

/** Does what a job asks, if its sender may ask it. Returns a lane instead if the run belongs in that one. */
export async function perform(errand: Errand): Promise<Outcome | { lane: string }> {
  try {
    return await dispatch(errand).catch((error) => reportUnhandled(errand, error));
  } finally {
    await errand.mirrors.release(errand.run);
  }
}

async function dispatch(errand: Errand): Promise<Outcome | { lane: string }> {
  const { run, repo } = errand;
  const { job, journal } = run;
  if (
    WRITERS_ONLY.includes(job.kind) &&
    !(await journal.step('allowed', z.boolean(), () => senderCanWrite(repo, job.sender)))
  ) {
    return ignored(`${job.sender} has no write access`);
  }
  if (run.attempts > MAX_ATTEMPTS) return giveUp(errand);
  const cancelled = await endCancelled(errand);
  if (cancelled) return cancelled;
  if (!errand.signal.aborted && (await wasWithdrawn(errand)))
    return ignored('it was withdrawn before it was delivered');
  switch (job.kind) {
    case 'label':
      return onLabel(errand, job);
    case 'command':
      return performCommand(errand, job);
    case 'remark':
      return onRemark(errand, job);
    case 'withdrawn':
      return onWithdrawn(errand, job);
    case 'pull':
      return onPull(errand, job, await pullOf(errand));
    case 'reply':
      return onReply(errand, job, await pullOf(errand));
    case 'queue':
      return onQueue(errand, job);
    case 'push':
      return onPush(errand, job);
    case 'base':
      return onBaseMoved(errand, await pullOf(errand));
    case 'changes':
      return onChangesRequested(errand, job, await pullOf(errand));
    case 'ci':
      return onFailedCi(errand, job);
    case 'rerun':
      return onRerun(errand, job);
  }
}

async function performCommand(errand: Errand, job: JobOf<'command'>): Promise<Outcome | { lane: string }> {
  const { run, repo } = errand;
  if (job.command === 'cancel') return onCancel(errand, job);
  if (job.command === 'remember') return onRemember(errand, job);
  if (job.command === 'forget') return onForget(errand, job);
  if (!job.onPull) return onCommand(errand, job, undefined);
  // A comment's payload does not name the pull request's branch, so its lane is known only now.
  const lane = await run.journal.step('lane', z.string(), async () =>
    laneOf(job.repository.id, await readPull(repo, job.number)),
  );
  if (lane !== run.lane) return { lane };
  const pull = await pullOf(errand);
  return job.commit && pull.open ? verifyAgain(errand, pull, job.commit) : onCommand(errand, job, pull);
}

/** The API can still show the old head for a moment after the webhook has announced the new one. */
function pullOf({ repo, run, runs }: Errand): Promise<Pull> {
  const { job } = run;
  return run.journal.step('pull', pullFacts, async () => {
    const pull = await readPull(repo, job.number);
    const lags = job.kind === 'pull' && pull.open && pull.head === job.before && ageOf(run) < LAG_MS;
    if (lags && (await runs.pushesAfter(run)).length === 0) throw new Outage('The API does not show the new head yet.');
    return pull;
  });
}
