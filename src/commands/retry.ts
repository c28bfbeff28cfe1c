import { z } from 'zod';
import { pullOrigin } from '../github/branches.ts';
import type { Pull } from '../github/pulls.ts';
import { postNotice } from '../jobs/publish/notices.ts';
import { findWorkToResume, savedReviewSuffices } from '../jobs/resuming.ts';
import type { RunOutcome } from '../store/runs.ts';
import type { Command, CommandContext } from './command.ts';
import { reviewCommand } from './review.ts';

const FORK_NOTICE =
  'The App cannot push to a fork, so `/agent retry` reviews this again and changes nothing. For a fix as suggestions, comment `/agent fix`.';

export const retryCommand: Command = {
  name: 'retry',
  on: 'both',
  help: {
    'an issue': 'Starts again, with a new plan.',
    "the App's pull request": "Carries on from the branch's head and adds commits.",
    'any other pull request': 'The same as `/agent review`.',
  },
  takesGuidance: true,
  runsHead: true,
  repeatable: true,
  run: (ctx, pull) => (pull ? retryPull(ctx, pull) : retryIssue(ctx)),
};

/** Starts an issue again. The planner gets the answers so far and, with guidance, the plan that was waiting. */
export async function retryIssue(ctx: CommandContext): Promise<RunOutcome> {
  const { solveIssue } = await import('../jobs/solve/solve.ts');
  const { number, issue, guidance, sender } = ctx.job;
  const waiting = await ctx.records.getOnce(ctx.run.journal, number, 'waiting');
  const answers = [...(waiting?.words.answers ?? [])];
  if (waiting?.question && guidance)
    answers.push({ question: waiting.question, answer: { author: sender, maintainer: true, text: guidance } });
  return solveIssue(ctx, { ...issue, guidance, answers, declined: guidance ? waiting?.plan : undefined });
}

/** If a fix or a review of the pull request could not be published, that is what the retry is about. */
async function retryPull(ctx: CommandContext, pull: Pull): Promise<RunOutcome> {
  const { continuePull, fixFindings } = await import('../jobs/solve/solve.ts');
  const { job, run, repo, records } = ctx;
  const { guidance } = job;
  const hasSavedWork = async (origin: number) => Boolean(await findWorkToResume(records, job, origin));
  if (await run.journal.step('saved-fix', z.boolean(), () => hasSavedWork(pull.number)))
    return fixFindings(ctx, pull, guidance);

  const issue = pullOrigin(pull, repo.bot);
  if (issue) {
    const onlyReviewIsLeft = await run.journal.step('saved-review', z.boolean(), async () => {
      const saved = await records.get(pull.number, 'unposted');
      return (
        saved !== undefined && savedReviewSuffices(saved, job, pull, { read: 'all' }) && !(await hasSavedWork(issue))
      );
    });
    if (!onlyReviewIsLeft) return continuePull(ctx, pull, { issue, guidance });
  }
  if (pull.fromFork) await postNotice(ctx, pull.number, 'fork-retry', FORK_NOTICE);
  return reviewCommand.run(ctx, pull);
}
