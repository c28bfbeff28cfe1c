import { z } from 'zod';
import { StickyComment } from '../../github/comments.ts';
import type { Pull } from '../../github/pulls.ts';
import { withAccepted } from '../../pipelines/accepted-flags.ts';
import { acceptance } from '../../pipelines/task.ts';
import { flagLine } from '../../report/evidence-sections.ts';
import { EVIDENCE_PREFIX } from '../../report/markers.ts';
import type { RunOutcome } from '../../store/runs.ts';
import type { JobContext } from '../context.ts';
import { toFailure } from '../errors.ts';
import { emptyRound } from '../publish/evidence.ts';
import { reportFailure } from '../publish/failure.ts';
import { decline } from '../publish/notices.ts';
import { readReview } from '../publish/threads.ts';
import { baseStands } from '../repository/rewritten-base.ts';
import { couldSee } from '../trust/timing.ts';
import { publishReview } from './publish.ts';

/**
 * Accepts the flags that the evidence comment showed the job's sender. The verdict is worked out again, and nothing is
 * run.
 */
export async function acceptFlags(ctx: JobContext, pull: Pull): Promise<RunOutcome> {
  const { run, repo, records } = ctx;
  const { number } = pull;
  const declineAsStale = () => {
    const notice = `Nothing was accepted: there was no evidence on ${pull.head} when this command was written. Read it once it is there, or ask for it with \`/agent verify\`, then give the command again.`;
    return decline(ctx, notice, 'the evidence was not current');
  };
  const shown = await records.getOnce(run.journal, number, 'assessment');
  if (shown?.evidence.head.commit !== pull.head || !couldSee(run, shown)) return declineAsStale();
  const given = await run.journal.step('acceptances', z.array(acceptance), async () => {
    // The comment may have had no room for all of the flags.
    const comment = (await new StickyComment(repo, number, EVIDENCE_PREFIX).read()) ?? '';
    const listed = shown.evidence.flags.filter((flag) => comment.includes(flagLine(flag)));
    return listed.flatMap(({ hunks }) => (hunks ? { hunks, by: run.job.sender } : []));
  });
  if (given.length === 0) return decline(ctx, 'The evidence shows no flags to accept.', 'there were no flags');

  try {
    const source = await ctx.workspaces.fetch();
    if (!(await baseStands(source, pull.baseBranch, shown.evidence))) {
      const notice = `Nothing was accepted: \`${pull.baseBranch}\` was rewritten after the evidence was made. Ask for new evidence with \`/agent verify\`, then give the command again.`;
      return await decline(ctx, notice, 'the base was rewritten');
    }
    const earlier = (await records.get(number, 'accepted')) ?? [];
    const others = earlier.filter((old) => !given.some(({ hunks }) => hunks === old.hunks));
    await records.set(number, 'accepted', [...others, ...given]);
    const round = emptyRound(await readReview(ctx, number));
    return await publishReview(ctx, source, pull, { ...shown, evidence: withAccepted(shown.evidence, given), round });
  } catch (error) {
    return reportFailure(ctx, toFailure(error, run));
  }
}
