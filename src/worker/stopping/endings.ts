import { z } from 'zod';
import { pullFacts } from '../../github/pulls.ts';
import { isAboutPull } from '../../store/job.ts';
import { assignment } from '../assignment.ts';
import { statusOn } from '../publish/replies.ts';
import { PUSHED_STEP } from '../publish/solution.ts';
import { showStaleness } from '../publish/staleness.ts';
import { deleteRecord } from '../records.ts';
import type { JobContext } from '../services.ts';
import type { FetchedRepository } from '../source.ts';
import { Cancelled } from './cancel.ts';
import { type Failure, failCheck, failureNotice, notify, toFailure } from './trouble.ts';

/** The App ignores its own pushes, so nothing else would say that a commit which this run pushed has no evidence. */
export async function failPushed(ctx: JobContext, failure: Failure, source?: FetchedRepository): Promise<void> {
  const { journal } = ctx.run;
  const head = await journal.result(PUSHED_STEP, z.string());
  if (!head) return;
  await failCheck(ctx, head, source, failureNotice(failure, ctx));
  const to = (await journal.result('assignment', assignment))?.to;
  if (to && 'pull' in to && to.pull) await showStaleness(ctx, { number: to.pull, head, author: ctx.repo.bot });
}

/** Completes the check run on the commit that this run was to check, if there is one and it is known. */
export async function failOwedCheck(ctx: JobContext, failure: Failure): Promise<void> {
  const { job, journal } = ctx.run;
  // `/agent retry` may have meant a review too. It then stored the earlier one, and has a check run in progress.
  const wasReviewing = (await journal.result('earlier', z.unknown())) !== undefined;
  const isCheck = wasReviewing || (job.kind === 'command' && ['review', 'verify'].includes(job.command));
  const commit = 'head' in job ? job.head : isCheck ? (await journal.result('pull', pullFacts))?.head : undefined;
  if (commit) await failCheck(ctx, commit, undefined, failureNotice(failure, ctx));
}

/** Winds up the task that an earlier attempt at this run began, if there is one, and returns where its status is. */
export async function abandonTask(ctx: JobContext, failure: Failure): Promise<number | undefined> {
  const { journal } = ctx.run;
  const origin = (await journal.result('assignment', assignment))?.task.issue;
  if (!origin) return undefined;
  await failPushed(ctx, failure);
  if (await journal.result('parked', z.string())) await deleteRecord(ctx, origin, 'waiting');
  await statusOn(ctx, origin).end(failureNotice(failure, ctx));
  return origin;
}

/** Ends a run that cannot start, or cannot carry on. An issue hears of it in its status comment. */
export async function reportFailure(ctx: JobContext, failure: Failure): Promise<Failure> {
  const { job } = ctx.run;
  const notice = failureNotice(failure, ctx);
  const told = await abandonTask(ctx, failure);
  if (isAboutPull(job)) await notify(ctx, notice);
  else if (told !== job.number) await statusOn(ctx, job.number).end(notice);
  return failure;
}

/** Ends a run that was cancelled while it waited to carry on with a task. Nothing for any other. */
export async function endCancelled(ctx: JobContext): Promise<Failure | undefined> {
  const { reason } = ctx.signal;
  if (!(reason instanceof Cancelled)) return undefined;
  const failure = toFailure(reason, ctx);
  return (await abandonTask(ctx, failure)) ? failure : undefined;
}
