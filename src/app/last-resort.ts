import { z } from 'zod';
import { findCommand } from '../commands/index.ts';
import { pullFacts } from '../github/pulls.ts';
import { PermissionUnknown } from '../github/repository.ts';
import type { JobContext } from '../jobs/context.ts';
import { type Failure, toFailure, warnUnlessTransient } from '../jobs/errors.ts';
import { isTriggerLabel } from '../jobs/handlers/issue.ts';
import { failCheck } from '../jobs/publish/check-run.ts';
import { abandonTask, failureNotice, reportFailure } from '../jobs/publish/failure.ts';
import { notify, postNotice } from '../jobs/publish/notices.ts';
import type { RunOutcome } from '../store/runs.ts';
import { GIVEN_UP } from '../worker/quarantine.ts';
import { rulesFor } from './job-kinds.ts';

// How a run ends when no handler could end it: it has crashed the server too often, or met an error that none dealt
// with.

/** Ends a run during which the server has died too often. */
export async function giveUp(ctx: JobContext): Promise<RunOutcome> {
  if (rulesFor(ctx.run.job).failsSilently) {
    // A comment that answered a question has become work, and has a status to end.
    await abandonTask(ctx, GIVEN_UP);
    return GIVEN_UP;
  }
  await failOwedCheck(ctx, GIVEN_UP);
  return reportFailure(ctx, GIVEN_UP);
}

/**
 * Ends a run over an error that no handler dealt with, and says so on GitHub where that can still be done. The stored
 * reason holds the remedy, since the store and the log may be the only places that show it.
 */
export async function reportUnhandled(ctx: JobContext, error: unknown): Promise<Failure> {
  const { run } = ctx;
  if (run.signal.aborted) throw error;
  const failure = toFailure(error, run);
  await announce(ctx, failure, error instanceof PermissionUnknown).catch(
    warnUnlessTransient(run, 'The end of a run could not be told on GitHub.'),
  );
  return { ...failure, reason: `${failure.reason} ${failure.next}` };
}

async function announce(ctx: JobContext, failure: Failure, maybeOutsider: boolean): Promise<void> {
  const { job } = ctx.run;
  const notice = failureNotice(failure, ctx.run);
  const isAnswered =
    job.kind === 'label' ? await isTriggerLabel(ctx.workspaces, job.label) : rulesFor(job).expectsAnswer;
  if (maybeOutsider) {
    // Someone who may have no rights can cause one comment, and can change neither a status nor a check run.
    if (isAnswered) await postNotice(ctx, job.number, 'permission', notice);
    return;
  }
  await failOwedCheck(ctx, failure);
  if (isAnswered && (job.kind === 'label' || job.kind === 'pull')) {
    await reportFailure(ctx, failure);
    return;
  }
  await abandonTask(ctx, failure);
  if (isAnswered) await notify(ctx, notice);
}

/** Completes the check run on the commit that this run was to check, if there is one and it is known. */
async function failOwedCheck(ctx: JobContext, failure: Failure): Promise<void> {
  const { job, journal } = ctx.run;
  // `/agent retry` may have meant a review too. It then stored the earlier review, and has a check run in progress.
  const wasReviewing = (await journal.result('earlier', z.unknown())) !== undefined;
  const owesCheck = wasReviewing || (job.kind === 'command' && findCommand(job.command)?.checksHead);
  const commit = 'head' in job ? job.head : owesCheck && (await journal.result('pull', pullFacts))?.head;
  if (commit) await failCheck(ctx, commit, failureNotice(failure, ctx.run));
}
