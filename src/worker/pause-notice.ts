import { z } from 'zod';
import type { Pause } from '../agent/pause.ts';
import { Comment } from '../github/comments.ts';
import { redact } from '../policy/redact.ts';
import { prose } from '../report/markdown.ts';
import { noticeMarker } from '../report/markers.ts';
import { isAboutPull } from '../store/job.ts';
import type { Errand } from './services.ts';

const STEP = 'paused';
const MARKER = noticeMarker('pause');

/** A pull request has one such comment, however often its runs pause. An issue's status comment shows a pause itself. */
export async function tellPause(errand: Errand, pause: Pause): Promise<void> {
  if (!isAboutPull(errand.run.job)) return;
  await errand.run.journal.step(STEP, z.boolean(), async () => true);
  await tell(errand, redact(prose(`Paused. ${pause.message} ${pause.remedy}`), errand.secrets));
}

export async function tellPauseOver(errand: Errand): Promise<void> {
  if (await errand.run.journal.result(STEP, z.boolean()))
    await tell(errand, 'A run was paused here. It has since ended.');
}

/** The run's fate does not hang on this comment. */
function tell({ repo, run, log }: Errand, text: string): Promise<void> {
  return new Comment(repo, run.job.number, MARKER)
    .write(`${MARKER}\n${text}`)
    .catch((error) => log.warn({ err: error }, 'The notice of a pause could not be written.'));
}
