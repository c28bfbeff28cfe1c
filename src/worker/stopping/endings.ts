import { z } from 'zod';
import { pullFacts } from '../../github/pulls.ts';
import { isAboutPull } from '../../store/job.ts';
import { assignment } from '../assignment.ts';
import { statusOn } from '../publish/replies.ts';
import { PUSHED_STEP } from '../publish/solution.ts';
import { showStaleness } from '../publish/staleness.ts';
import { drop } from '../records.ts';
import type { Errand } from '../services.ts';
import type { Source } from '../source.ts';
import { Cancelled } from './cancel.ts';
import { failCheck, noticeOf, notify, type Trouble, troubleOf } from './trouble.ts';

/** The App ignores its own pushes, so nothing else would say that a commit which this run pushed has no evidence. */
export async function failPushed(errand: Errand, trouble: Trouble, source?: Source): Promise<void> {
  const { journal } = errand.run;
  const head = await journal.result(PUSHED_STEP, z.string());
  if (!head) return;
  await failCheck(errand, head, source, noticeOf(trouble, errand));
  const to = (await journal.result('assignment', assignment))?.to;
  if (to && 'pull' in to && to.pull) await showStaleness(errand, { number: to.pull, head, author: errand.repo.bot });
}

/** Completes the check run on the commit that this run was to check, if there is one and it is known. */
export async function failOwedCheck(errand: Errand, trouble: Trouble): Promise<void> {
  const { job, journal } = errand.run;
  // `/agent retry` may have meant a review too. It then stored the earlier one, and has a check run in progress.
  const wasReviewing = (await journal.result('earlier', z.unknown())) !== undefined;
  const isCheck = wasReviewing || (job.kind === 'command' && ['review', 'verify'].includes(job.command));
  const commit = 'head' in job ? job.head : isCheck ? (await journal.result('pull', pullFacts))?.head : undefined;
  if (commit) await failCheck(errand, commit, undefined, noticeOf(trouble, errand));
}

/** Winds up the task that an earlier attempt at this run began, if there is one, and returns where its status is. */
export async function abandonTask(errand: Errand, trouble: Trouble): Promise<number | undefined> {
  const { journal } = errand.run;
  const origin = (await journal.result('assignment', assignment))?.task.issue;
  if (!origin) return undefined;
  await failPushed(errand, trouble);
  if (await journal.result('parked', z.string())) await drop(errand, origin, 'waiting');
  await statusOn(errand, origin).end(noticeOf(trouble, errand));
  return origin;
}

/** Ends a run that cannot start, or cannot carry on. An issue hears of it in its status comment. */
export async function reportTrouble(errand: Errand, trouble: Trouble): Promise<Trouble> {
  const { job } = errand.run;
  const notice = noticeOf(trouble, errand);
  const told = await abandonTask(errand, trouble);
  if (isAboutPull(job)) await notify(errand, notice);
  else if (told !== job.number) await statusOn(errand, job.number).end(notice);
  return trouble;
}

/** Ends a run that was cancelled while it waited to carry on with a task. Nothing for any other. */
export async function endCancelled(errand: Errand): Promise<Trouble | undefined> {
  const { reason } = errand.signal;
  if (!(reason instanceof Cancelled)) return undefined;
  const trouble = troubleOf(reason, errand);
  return (await abandonTask(errand, trouble)) ? trouble : undefined;
}
