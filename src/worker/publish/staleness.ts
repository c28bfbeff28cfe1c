import { StickyComment } from '../../github/comments.ts';
import { logRefusal } from '../../github/faults.ts';
import { type Pull, readPull, updatePull } from '../../github/pulls.ts';
import { evidenceComment } from '../../report/evidence-comment.ts';
import { EVIDENCE_PREFIX } from '../../report/markers.ts';
import { withReadiness } from '../../report/pull-request.ts';
import { getRecord, setRecord } from '../records.ts';
import type { JobContext } from '../services.ts';

/** Has the evidence say that it is stale if it is not about the present head, and take that back if the head returns. */
export async function showStaleness(
  ctx: JobContext,
  { number, head, author }: Pick<Pull, 'number' | 'head' | 'author'>,
): Promise<void> {
  const { repo, log } = ctx;
  const shown = await getRecord(ctx, number, 'assessment');
  const supersededBy = shown?.evidence.head.commit === head ? undefined : head;
  if (!shown || shown.supersededBy === supersededBy) return;
  const view = { ...shown, supersededBy };
  const review = await getRecord(ctx, number, 'review');
  await new StickyComment(repo, number, EVIDENCE_PREFIX)
    .write(evidenceComment({ ...view, review }))
    .catch(logRefusal(log, 'The evidence could not be marked as stale.'));
  if (author === repo.bot) {
    const current = await readPull(repo, number);
    await updatePull(repo, current, { body: withReadiness(current.body, { ...view, review }) }).catch(
      logRefusal(log, 'The description could not be marked as stale.'),
    );
  }
  await setRecord(ctx, number, 'assessment', view);
}
