import { z } from 'zod';
import { pullOrigin } from '../../github/branches.ts';
import type { Pull } from '../../github/pulls.ts';
import { helpNotice } from '../../report/help.ts';
import type { JobOf } from '../../store/job.ts';
import { continuePull, fixFindings } from '../assignment.ts';
import { decline, post } from '../publish/replies.ts';
import { getRecord, setRecord } from '../records.ts';
import type { JobContext, RunOutcome } from '../services.ts';
import { fetchAndSolve } from '../solve-job.ts';
import { couldSee } from '../timing.ts';
import { answers } from '../unposted-review.ts';
import { workToResume } from '../unpublished.ts';
import { onAccept } from './accept.ts';
import { onApprove, onIssueRetry } from './parked-issue.ts';
import { onReviewCommand } from './pull.ts';

const ON_PULLS = ['retry', 'review', 'verify', 'fix', 'accept'];
const FORK_RETRY =
  'The App cannot push to a fork, so `/agent retry` reviews this again and changes nothing. For a fix as suggestions, comment `/agent fix`.';

export async function onCommand(ctx: JobContext, job: JobOf<'command'>, pull: Pull | undefined): Promise<RunOutcome> {
  const { command, guidance } = job;
  if (!pull && command === 'retry') return onIssueRetry(ctx, job);
  if (!pull && command === 'approve') return onApprove(ctx, job);
  if (!pull || !ON_PULLS.includes(command)) return decline(ctx, helpNotice(command), 'help was given');
  if (!pull.open) {
    const notice = 'This pull request is closed, so nothing was started. Reopen it first.';
    return decline(ctx, notice, 'the pull request is closed');
  }
  if (command === 'accept') return onAccept(ctx, pull);
  if (pull.fromFork && !(await ctx.run.journal.step('seen', z.boolean(), () => sawHead(ctx, pull)))) {
    await setRecord(ctx, pull.number, 'shown', { head: pull.head, at: new Date().toISOString() });
    const notice = `The commit ${pull.head} may have been pushed after this command, so nothing was run. Look at it, then give the command again.`;
    return decline(ctx, notice, 'the head changed after the command');
  }

  const origin = pullOrigin(pull, ctx.repo.bot);
  // A fix that could not be published is what a retry here is about.
  if (command === 'fix' || (command === 'retry' && (await hasSavedFix(ctx, pull))))
    return fetchAndSolve(ctx, pull.number, (source) => fixFindings(ctx, source, pull, guidance));
  if (command === 'retry' && origin && !(await hasSavedReview(ctx, pull, origin)))
    return fetchAndSolve(ctx, origin, (source) => continuePull(ctx, source, pull, origin, { guidance }));
  if (command === 'retry' && pull.fromFork) await post(ctx, pull.number, 'fork-retry', FORK_RETRY);
  return onReviewCommand(ctx, pull, { read: command === 'verify' ? 'nothing' : 'all', guidance });
}

function hasSavedFix(ctx: JobContext, pull: Pull): Promise<boolean> {
  return ctx.run.journal.step('saved-fix', z.boolean(), async () => Boolean(await workToResume(ctx, pull.number)));
}

/** Whether what is left to do on the App's own pull request is to post a review of its head. */
function hasSavedReview(ctx: JobContext, pull: Pull, origin: number): Promise<boolean> {
  const { job, journal } = ctx.run;
  return journal.step('saved-review', z.boolean(), async () => {
    const saved = await getRecord(ctx, pull.number, 'unposted');
    return saved !== undefined && answers(saved, job, pull, { read: 'all' }) && !(await workToResume(ctx, origin));
  });
}

/** A command vouches for the commit that its writer saw, not for one that a fork's owner pushed right after it. */
async function sawHead(ctx: JobContext, pull: Pull): Promise<boolean> {
  const { run, runs } = ctx;
  const known = (await runs.pushes(run)).concat((await getRecord(ctx, pull.number, 'shown')) ?? []);
  const [latest] = known.filter((push) => couldSee(run, push)).sort((a, b) => b.at.localeCompare(a.at));
  // A pull request from before the App was installed has no such history.
  return latest ? latest.head === pull.head : !(await runs.pushesAfter(run)).includes(pull.head);
}
