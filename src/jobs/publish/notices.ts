import { StickyComment } from '../../github/comments.ts';
import { logRefusal } from '../../github/faults.ts';
import { noticeMarker } from '../../report/markers.ts';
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

/** Writes a comment of this run's own. Unlike an edit of an older comment, it reaches people's inboxes. */
export const reply = (ctx: Context, text: string, number = ctx.run.job.number) =>
  postNotice(ctx, number, `run=${ctx.run.id}`, text);

/** Answers a command that starts nothing. `reason` is for the log and the dashboard. */
export async function decline(ctx: Context, notice: string, reason: string): Promise<RunOutcome> {
  await reply(ctx, notice);
  return ignored(reason);
}

/** Tells a pull request of a failure. Each command gets an answer of its own, while all pushes share one comment. */
export function notify(ctx: Context, text: string): Promise<void> {
  const { kind, number } = ctx.run.job;
  return kind === 'command' ? reply(ctx, text) : postNotice(ctx, number, 'latest', text);
}
