import { PermissionUnknown } from '../../github/repository.ts';
import type { Job } from '../../store/job.ts';
import { isTriggerLabel } from '../handlers/label.ts';
import { post } from '../publish/replies.ts';
import type { JobContext } from '../services.ts';
import { abandonTask, failOwedCheck, reportFailure } from './endings.ts';
import { type Failure, failureNotice, notify, toFailure } from './trouble.ts';
import { throwIfTransient } from './waiting.ts';

/** The jobs whose sender expects an answer. The others are events, most of which the App has nothing to say to. */
const ANSWERED: Job['kind'][] = ['label', 'command', 'pull'];

/**
 * Ends a run over an error that no handler dealt with, and says so on GitHub where that can still be done. The stored
 * reason holds the remedy, since the store and the log may be the only places that show it.
 */
export async function reportUnhandled(ctx: JobContext, error: unknown): Promise<Failure> {
  if (ctx.signal.aborted) throw error;
  const failure = toFailure(error, ctx);
  await announce(ctx, failure, error instanceof PermissionUnknown).catch((another) => {
    throwIfTransient(another, ctx);
    ctx.log.warn({ err: another }, 'The end of a run could not be told on GitHub.');
  });
  return { ...failure, reason: `${failure.reason} ${failure.next}` };
}

async function announce(ctx: JobContext, failure: Failure, maybeStranger: boolean): Promise<void> {
  const { job } = ctx.run;
  const notice = failureNotice(failure, ctx);
  const answered = job.kind === 'label' ? await isTriggerLabel(ctx, job.label) : ANSWERED.includes(job.kind);
  if (maybeStranger) {
    // Someone who may have no rights can cause one comment, and can change neither a status nor a check run.
    if (answered) await post(ctx, job.number, 'permission', notice);
    return;
  }
  await failOwedCheck(ctx, failure);
  if (answered && job.kind !== 'command') {
    await reportFailure(ctx, failure);
    return;
  }
  await abandonTask(ctx, failure);
  if (answered) await notify(ctx, notice);
}
