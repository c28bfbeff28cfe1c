import { z } from 'zod';
import { concurrencyGroup } from '../../github/branches.ts';
import { readOwnChecks } from '../../github/checks.ts';
import type { Repo } from '../../github/client.ts';
import { parseAnswer } from '../../github/faults.ts';
import { type Pull, pull as pullSchema, readPull } from '../../github/pulls.ts';
import { isAboutPull, type JobOf } from '../../store/job.ts';
import type { RunOutcome } from '../../store/runs.ts';
import { ignored, type JobContext } from '../context.ts';
import { decline } from '../publish/notices.ts';
import { isReviewed, readReviewPolicy } from '../review/policy.ts';
import { reviewPull } from '../review/review.ts';

/**
 * A Re-run button was pressed. This finds what its commit belongs to, and queues its checks behind the other work on
 * that.
 */
export async function onRerun({ run, repo, store: { runs } }: JobContext, job: JobOf<'rerun'>): Promise<RunOutcome> {
  const { installationId, repository, sender, commit } = job;
  const runId = job.runId ?? (await readOwnChecks(repo, commit))[0]?.runId;
  const earlier = runId ? await runs.jobOf(runId) : undefined;
  const from = { installationId, repository, sender };
  const key = `${run.id}:rerun`;
  if (earlier?.kind === 'queue' && earlier.head === commit) {
    await runs.add(key, { ...earlier, ...from }, `${repository.id}@${commit}`);
    return { ending: 'done', reason: 'the queued commit is checked again' };
  }

  const checked = earlier && isAboutPull(earlier) ? await readPull(repo, earlier.number) : undefined;
  // The check run of an issue's run, or of a fix, is on a pull request that its job does not name.
  const pull = checked?.open && checked.head === commit ? checked : ((await findPullAt(repo, commit)) ?? checked);
  if (!pull) return ignored('the commit is the head of no open pull request');
  const { number, title, body } = pull;
  const command = { kind: 'command', command: 'verify', guidance: '', onPull: true, commit } as const;
  await runs.add(key, { ...from, ...command, number, issue: { title, body } }, concurrencyGroup(repository.id, pull));
  return { ending: 'done', reason: `a check of #${number} was queued` };
}

/**
 * Does what `onRerun` queued: the checks, and the review too if one is due and was never finished. The button allows
 * the commit that it was pressed on to run, even a fork's, and never a later one.
 */
export function rerunCommit(ctx: JobContext, pull: Pull, commit: string): Promise<RunOutcome> {
  if (pull.head !== commit) {
    const notice = `The commit ${commit} is not the head of this pull request, so its checks were not run again. To check the head, comment \`/agent verify\`.`;
    return decline(ctx, notice, 'the commit is not the head');
  }
  return reviewPull(ctx, pull, async (config) => {
    const isDue = await ctx.run.journal.step('review-due', z.boolean(), async () => {
      if (isReviewed(await ctx.records.get(pull.number, 'review'), commit)) return false;
      return (await readReviewPolicy(ctx, config, pull)).reads;
    });
    return { read: isDue ? 'new' : 'nothing' };
  });
}

async function findPullAt({ octokit, at }: Repo, commit: string): Promise<Pull | undefined> {
  const pages = octokit.paginate.iterator(octokit.rest.pulls.list, { ...at, state: 'open', per_page: 100 });
  for await (const { data } of pages) {
    const found = parseAnswer(z.array(pullSchema), data, 'the open pull requests').find(({ head }) => head === commit);
    if (found) return found;
  }
  return undefined;
}
