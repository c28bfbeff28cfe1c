import { StickyComment } from '../../github/comments.ts';
import { logRefusal } from '../../github/faults.ts';
import { noticeMarker } from '../../report/markers.ts';
import { ignored, type JobContext, type RunOutcome } from '../services.ts';
import { Status } from './status.ts';

/** Writes the one comment on an issue or pull request that has this key. A refusal, as by a lock, ends no run. */
export function post({ repo, log }: JobContext, number: number, key: string, text: string): Promise<void> {
  const marker = noticeMarker(key);
  return new StickyComment(repo, number, marker)
    .write(`${marker}\n${text}`)
    .catch(logRefusal(log, 'A notice could not be posted.'));
}

/** A comment of this run's own. Unlike an edit of an older one, it reaches people's inboxes. */
export const tell = (ctx: JobContext, number: number, text: string) => post(ctx, number, `run=${ctx.run.id}`, text);

/** Answers a command that starts nothing. */
export async function decline(ctx: JobContext, notice: string, reason: string): Promise<RunOutcome> {
  await tell(ctx, ctx.run.job.number, notice);
  return ignored(reason);
}

/** The status comment of an issue or pull request, as this run writes it. */
export function statusOn({ repo, run, log, linkTo }: JobContext, number: number): Status {
  return new Status(repo, number, log, linkTo?.(run));
}
