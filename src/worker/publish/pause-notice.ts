import { z } from 'zod';
import type { RetryLater } from '../../agent/errors.ts';
import { pauseNotice } from '../../report/notices.ts';
import { isAboutPull } from '../../store/job.ts';
import { redact } from '../../text/redact.ts';
import type { JobContext } from '../services.ts';
import { post } from './replies.ts';

const STEP = 'paused';

/** A pull request has one such comment, however often its runs pause. An issue's status comment shows a pause itself. */
export async function tellPause(ctx: JobContext, pause: RetryLater): Promise<void> {
  if (!isAboutPull(ctx.run.job)) return;
  await ctx.run.journal.step(STEP, z.boolean(), async () => true);
  await tell(ctx, redact(pauseNotice(pause), ctx.secrets));
}

export async function tellPauseOver(ctx: JobContext): Promise<void> {
  if (await ctx.run.journal.result(STEP, z.boolean())) await tell(ctx, 'A run was paused here. It has since ended.');
}

/** The run's fate does not hang on this comment. */
function tell(ctx: JobContext, text: string): Promise<void> {
  return post(ctx, ctx.run.job.number, 'pause', text).catch((error) =>
    ctx.log.warn({ err: error }, 'The notice of a pause could not be written.'),
  );
}
