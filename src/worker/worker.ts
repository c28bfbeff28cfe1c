import { RetryLater } from '../agent/errors.ts';
import { errorMessage } from '../config/user-error.ts';
import { LeaseLost } from '../store/lease.ts';
import type { HeldRun } from '../store/runs.ts';
import { redact } from '../text/redact.ts';
import { isCausedByOutsider } from './outsiders.ts';
import { perform } from './perform.ts';
import { tellPause, tellPauseOver } from './publish/pause-notice.ts';
import type { JobContext, RunOutcome, Services } from './services.ts';
import { untilCancelled } from './stopping/cancel.ts';
import { beyondReporting } from './stopping/give-up.ts';
import { QUARANTINE_WAIT } from './stopping/suspects.ts';
import { Draining, type Wait, waitFor } from './stopping/waiting.ts';

/** Takes a run to its ending, or puts it back in the queue. Rejects only if the store cannot be told which. */
export async function work(services: Services, runId: string, lost: AbortSignal): Promise<void> {
  const run = await services.runs.start(runId);
  if (!run) return;
  const ctx = createJobContext(services, run, lost);
  ctx.log.debug({ attempt: run.attempts, kind: run.job.kind }, `${describeRun(run)}: started.`);
  try {
    // A cancelled run cannot be made to wait, and has only to say so.
    if (services.quarantine.admit(run) || (await services.runs.cancelReason(run.id))) await carryOut(ctx, run);
    // Standing aside clears no suspicion, and adds none.
    else await putOff(ctx, run, QUARANTINE_WAIT, run.attempts - 1);
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
    ctx.log.warn(`${describeRun(run)}: another worker has taken this run over.`);
  } finally {
    services.quarantine.dismiss(run);
  }
}

const describeRun = ({ job: { repository, number } }: HeldRun) => `${repository.owner}/${repository.name}#${number}`;

function createJobContext(services: Services, run: HeldRun, lost: AbortSignal): JobContext {
  const { repository } = run.job;
  const signal = AbortSignal.any([services.signal, lost]);
  const mayWrite = async () => {
    lost.throwIfAborted();
    await run.lease.check();
  };
  const repo = services.github.repo(run.job, mayWrite);
  // Shared by the calls that a run makes at once, since a step can be stored only once.
  let byOutsider: Promise<boolean> | undefined;
  const mayCall = async () => {
    signal.throwIfAborted();
    // A call that the server will not be there to finish would be paid for twice.
    if (services.draining.aborted) throw new Draining();
    await run.lease.check();
    byOutsider ??= isCausedByOutsider(run, repo);
    await services.checkCaps(repository.id, await byOutsider);
  };
  return {
    ...services,
    run,
    signal,
    log: services.log.child({ run: run.id, repository: `${repository.owner}/${repository.name}` }),
    repo,
    model: services.model.guardedBy(mayCall),
  };
}

async function carryOut(ctx: JobContext, run: HeldRun): Promise<void> {
  const { runs, log, signal, secrets } = ctx;
  let outcome: RunOutcome | { lane: string };
  try {
    outcome = beyondReporting(run) ?? (await untilCancelled(ctx, perform));
  } catch (error) {
    if (error instanceof LeaseLost || error instanceof Draining || signal.aborted) {
      await runs.interrupt(run);
      return log.info(`${describeRun(run)}: interrupted; it will carry on from its last stored turn.`);
    }
    const wait = waitFor(error, ctx);
    if (wait) {
      if (error instanceof RetryLater) await tellPause(ctx, error);
      return putOff(ctx, run, wait);
    }
    log.error({ err: error }, `${describeRun(run)}: the run failed, and that could not be said on GitHub.`);
    outcome = { ending: 'failed', reason: redact(errorMessage(error), secrets) };
  }
  if ('lane' in outcome) return runs.move(run, outcome.lane);
  if (!beyondReporting(run)) await tellPauseOver(ctx);
  await runs.end(run.id, outcome, run.lease);
  log.info({ ending: outcome.ending }, `${describeRun(run)}: ${outcome.ending}: ${outcome.reason}`);
}

function putOff({ runs, log, secrets }: JobContext, run: HeldRun, { ms, reason, ...wait }: Wait, attempts = 0) {
  log.warn({ waitMs: ms }, `${describeRun(run)}: put off for ${Math.ceil(ms / 1000)} s. ${reason}`);
  return runs.postpone(run, ms, redact(reason, secrets), { ...wait, attempts });
}
