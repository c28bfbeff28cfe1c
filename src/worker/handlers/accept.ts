import { z } from 'zod';
import { StickyComment } from '../../github/comments.ts';
import type { Pull } from '../../github/pulls.ts';
import { withAccepted } from '../../pipelines/accepted-flags.ts';
import { acceptance } from '../../pipelines/task.ts';
import { flagLine } from '../../report/evidence-comment.ts';
import { EVIDENCE_PREFIX } from '../../report/markers.ts';
import { NO_REVIEW } from '../../review/record.ts';
import { earlierReview } from '../earlier-review.ts';
import { decline } from '../publish/replies.ts';
import { getRecord, getRecordOnce, setRecord } from '../records.ts';
import { publishReview } from '../review-job.ts';
import type { JobContext, RunOutcome } from '../services.ts';
import { fetchRepository } from '../source.ts';
import { reportFailure } from '../stopping/endings.ts';
import { toFailure } from '../stopping/trouble.ts';
import { couldSee } from '../timing.ts';

/** Accepts the flags that the evidence comment showed the writer. The verdict is worked out again; nothing is run. */
export async function onAccept(ctx: JobContext, pull: Pull): Promise<RunOutcome> {
  const { repo, run } = ctx;
  const { number } = pull;
  const shown = await getRecordOnce(ctx, number, 'assessment');
  if (shown?.evidence.head.commit !== pull.head || !couldSee(run, shown)) {
    const notice = `Nothing was accepted: there was no evidence on ${pull.head} when this command was written. Read it once it is there, or ask for it with \`/agent verify\`, then give the command again.`;
    return decline(ctx, notice, 'the evidence was not current');
  }
  const given = await run.journal.step('acceptances', z.array(acceptance), async () => {
    // A comment has room for only so many.
    const comment = (await new StickyComment(repo, number, EVIDENCE_PREFIX).read()) ?? '';
    const listed = shown.evidence.flags.filter((flag) => comment.includes(flagLine(flag)));
    return listed.flatMap(({ hunks }) => (hunks ? { hunks, by: run.job.sender } : []));
  });
  if (given.length === 0) return decline(ctx, 'The evidence shows no flags to accept.', 'there were no flags');

  try {
    const source = await fetchRepository(ctx);
    const others = ((await getRecord(ctx, number, 'accepted')) ?? []).filter(
      (old) => !given.some(({ hunks }) => hunks === old.hunks),
    );
    await setRecord(ctx, number, 'accepted', [...others, ...given]);
    const round = { review: (await earlierReview(ctx, number)) ?? NO_REVIEW, read: false, fresh: [] };
    return await publishReview(ctx, source, pull, {
      ...shown,
      evidence: withAccepted(shown.evidence, given),
      round,
    });
  } catch (error) {
    return reportFailure(ctx, toFailure(error, ctx));
  }
}
