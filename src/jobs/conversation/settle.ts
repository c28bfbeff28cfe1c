import { z } from 'zod';
import { logRefusal } from '../../github/faults.ts';
import { requestReview } from '../../github/responses.ts';
import { notDoneNotice, outcomeNotice } from '../../report/conversation-notices.ts';
import { findThreadId, type Job } from '../../store/job.ts';
import { PUSHED_STEP } from '../../store/runs.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { ContextWith } from '../context.ts';
import type { Failure } from '../errors.ts';
import { respond } from '../publish/notices.ts';
import type { SavedWork } from '../records.ts';
import { findTouched } from './changed-lines.ts';
import type { QueueInbox } from './inbox.ts';

// When a run ends, it says what became of each request that it took.

type Context = ContextWith<'run' | 'repo'>;

/** A thread gets a reply, and so does whoever called on the App. Other comments are listed in the status. */
const expectsReply = (job: Job) => findThreadId(job) !== undefined || (job.kind === 'remark' && job.addressed);

/** A review's text has no comment id. */
const isFromReview = (job: Job) => job.kind !== 'remark' || (job.onPull && job.comment === undefined);

/** The comments, and the run's own job if that is a command in a thread. */
function withOwnCommand({ run: { id, job } }: Context, comments: { id: string; runId: string; job: Job }[]) {
  return [...(job.kind === 'command' ? [{ id, runId: id, job }] : []), ...comments];
}

/** Replies to the request that a run brought. Requests in one place that would get the same words share a reply. */
function createReplier(ctx: Context) {
  const said = new Set<string>();
  return async (runId: string, job: Job, text: string) => {
    const key = JSON.stringify([job.number, findThreadId(job), text]);
    if (said.has(key)) return;
    said.add(key);
    await respond(ctx, job, `outcome=${runId}`, text);
  };
}

/** Replies to the requests behind work that has been published in `pull`, and asks their reviewers to look again. */
export async function reportOutcomes(
  ctx: Context,
  inbox: QueueInbox,
  repository: Repository,
  { work: { solution, assignment }, pull }: { work: SavedWork; pull: number },
): Promise<void> {
  const { run, repo } = ctx;
  const { task, to } = assignment;
  if ('fork' in to) return;
  const { start } = task;
  const commit = solution.commit === start ? undefined : await run.journal.result(PUSHED_STEP, z.string());
  const comments = await inbox.taken();
  const say = createReplier(ctx);
  for (const { id, runId, job } of withOwnCommand(ctx, comments).filter(({ job }) => expectsReply(job))) {
    const lines = job.kind === 'reply' && job.number === pull ? job.lines : undefined;
    const notice = outcomeNotice({
      commit,
      touched: commit && lines ? await findTouched(repository, { start, commit: solution.commit }, lines) : undefined,
      said: solution.replies?.findLast((reply) => reply.id === id),
      summary: solution.summary,
      pull: job.number === pull ? undefined : pull,
      isReady: solution.missing.length === 0,
    });
    await say(runId, job, notice);
  }
  const reviewers = comments.flatMap(({ job }) => (job.number === pull && isFromReview(job) ? job.sender : []));
  if (reviewers.length > 0)
    await requestReview(repo, pull, [...new Set(reviewers)]).catch(
      logRefusal(run.log, 'The review could not be requested again.'),
    );
}

/**
 * Tells each request why the run came to nothing. If a comment started it, all that wait count as taken, or each would
 * start the same run again. After any other run, a comment that no coder was given still gets its own turn.
 */
export async function reportNotDone(ctx: Context, inbox: QueueInbox, failure: Failure): Promise<void> {
  const say = createReplier(ctx);
  for (const { runId, job } of withOwnCommand(ctx, await (inbox.isRequested ? inbox.take() : inbox.taken()))) {
    // Outside a thread, the run's own notice says the same.
    const isTold = runId === ctx.run.id && findThreadId(job) === undefined;
    if (expectsReply(job) && !isTold) await say(runId, job, notDoneNotice(failure));
  }
}
