import { PermissionUnknown } from '../../github/repository.ts';
import type { Job } from '../../store/job.ts';
import { isTriggerLabel } from '../handlers/label.ts';
import { post } from '../publish/replies.ts';
import type { Errand } from '../services.ts';
import { abandonTask, failOwedCheck, reportTrouble } from './endings.ts';
import { noticeOf, notify, type Trouble, troubleOf } from './trouble.ts';
import { throwIfTransient } from './waiting.ts';

/** The jobs whose sender expects an answer. The others are events, most of which the App has nothing to say to. */
const ANSWERED: Job['kind'][] = ['label', 'command', 'pull'];

/**
 * Ends a run over an error that no handler dealt with, and says so on GitHub where that can still be done. The stored
 * reason holds the remedy, since the store and the log may be the only places that show it.
 */
export async function reportUnhandled(errand: Errand, error: unknown): Promise<Trouble> {
  if (errand.signal.aborted) throw error;
  const trouble = troubleOf(error, errand);
  await announce(errand, trouble, error instanceof PermissionUnknown).catch((another) => {
    throwIfTransient(another, errand);
    errand.log.warn({ err: another }, 'The end of a run could not be told on GitHub.');
  });
  return { ...trouble, reason: `${trouble.reason} ${trouble.next}` };
}

async function announce(errand: Errand, trouble: Trouble, maybeStranger: boolean): Promise<void> {
  const { job } = errand.run;
  const notice = noticeOf(trouble, errand);
  const answered = job.kind === 'label' ? await isTriggerLabel(errand, job.label) : ANSWERED.includes(job.kind);
  if (maybeStranger) {
    // Someone who may have no rights can cause one comment, and can change neither a status nor a check run.
    if (answered) await post(errand, job.number, 'permission', notice);
    return;
  }
  await failOwedCheck(errand, trouble);
  if (answered && job.kind !== 'command') {
    await reportTrouble(errand, trouble);
    return;
  }
  await abandonTask(errand, trouble);
  if (answered) await notify(errand, notice);
}
