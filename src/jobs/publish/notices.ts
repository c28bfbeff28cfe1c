import { StickyComment } from '../../github/comments.ts';
import { logRefusal } from '../../github/faults.ts';
import { ensureReply } from '../../github/threads.ts';
import { noticeMarker } from '../../report/markers.ts';
import { findThreadId, type Job } from '../../store/job.ts';
import type { RunOutcome } from '../../store/runs.ts';
import { type ContextWith, ignored } from '../context.ts';

type Context = ContextWith<'run' | 'repo'>;

/** Writes the one comment on an issue or pull request that has this key. A refusal, as by a lock, ends no run. */
export function postNotice({ run, repo }: Context, number: number, key: string, text: string): Promise<void> {
  const marker = noticeMarker(key);
  return new StickyComment(repo, number, marker)
    .write(`${marker}\n${text}`)
    .catch(logRefusal(run.log, 'A notice could not be posted.'));
}

/** Answers where a job was asked for: in its review thread if it has one, and there only once for a key. */
export function respond(ctx: Context, job: Job, key: string, text: string): Promise<void> {
  const thread = findThreadId(job);
  if (thread === undefined) return postNotice(ctx, job.number, key, text);
  return ensureReply(ctx.repo, job.number, thread, noticeMarker(key), text).catch((error) => {
    logRefusal(ctx.run.log, 'A reply could not be posted in its thread.')(error);
    return postNotice(ctx, job.number, key, text);
  });
}

/** Writes a comment of this run's own. Unlike an edit of an older comment, it reaches people's inboxes. */
export const reply = (ctx: Context, text: string, number = ctx.run.job.number) =>
  postNotice(ctx, number, `run=${ctx.run.id}`, text);

/** Whether this run's own comment is there. GitHub may have refused it. */
export async function hasReplied({ run, repo }: Context, number: number): Promise<boolean> {
  return (await new StickyComment(repo, number, noticeMarker(`run=${run.id}`)).read()) !== undefined;
}

/** Answers a command that starts nothing. `reason` is for the log and the dashboard. */
export async function decline(ctx: Context, notice: string, reason: string): Promise<RunOutcome> {
  await respond(ctx, ctx.run.job, `run=${ctx.run.id}`, notice);
  return ignored(reason);
}

/** Tells a pull request of a failure. Each comment gets an answer of its own, while all pushes share one comment. */
export function notify(ctx: Context, text: string): Promise<void> {
  const { kind, number } = ctx.run.job;
  return ['command', 'remark', 'reply'].includes(kind) ? reply(ctx, text) : postNotice(ctx, number, 'latest', text);
}
