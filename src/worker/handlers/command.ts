import { z } from 'zod';
import { originOf } from '../../github/branches.ts';
import type { Pull } from '../../github/pulls.ts';
import { helpNotice } from '../../report/help.ts';
import type { JobOf } from '../../store/job.ts';
import { continuePull, fixFindings } from '../assignment.ts';
import { decline, post } from '../publish/replies.ts';
import { keep, recall } from '../records.ts';
import type { Errand, Outcome } from '../services.ts';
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

export async function onCommand(errand: Errand, job: JobOf<'command'>, pull: Pull | undefined): Promise<Outcome> {
  const { command, guidance } = job;
  if (!pull && command === 'retry') return onIssueRetry(errand, job);
  if (!pull && command === 'approve') return onApprove(errand, job);
  if (!pull || !ON_PULLS.includes(command)) return decline(errand, helpNotice(command), 'help was given');
  if (!pull.open) {
    const notice = 'This pull request is closed, so nothing was started. Reopen it first.';
    return decline(errand, notice, 'the pull request is closed');
  }
  if (command === 'accept') return onAccept(errand, pull);
  if (pull.fromFork && !(await errand.run.journal.step('seen', z.boolean(), () => sawHead(errand, pull)))) {
    await keep(errand, pull.number, 'shown', { head: pull.head, at: new Date().toISOString() });
    const notice = `The commit ${pull.head} may have been pushed after this command, so nothing was run. Look at it, then give the command again.`;
    return decline(errand, notice, 'the head changed after the command');
  }

  const origin = originOf(pull, errand.repo.bot);
  // A fix that could not be published is what a retry here is about.
  if (command === 'fix' || (command === 'retry' && (await hasSavedFix(errand, pull))))
    return fetchAndSolve(errand, pull.number, (source) => fixFindings(errand, source, pull, guidance));
  if (command === 'retry' && origin && !(await hasSavedReview(errand, pull, origin)))
    return fetchAndSolve(errand, origin, (source) => continuePull(errand, source, pull, origin, { guidance }));
  if (command === 'retry' && pull.fromFork) await post(errand, pull.number, 'fork-retry', FORK_RETRY);
  return onReviewCommand(errand, pull, { read: command === 'verify' ? 'nothing' : 'all', guidance });
}

function hasSavedFix(errand: Errand, pull: Pull): Promise<boolean> {
  return errand.run.journal.step('saved-fix', z.boolean(), async () =>
    Boolean(await workToResume(errand, pull.number)),
  );
}

/** Whether what is left to do on the App's own pull request is to post a review of its head. */
function hasSavedReview(errand: Errand, pull: Pull, origin: number): Promise<boolean> {
  const { job, journal } = errand.run;
  return journal.step('saved-review', z.boolean(), async () => {
    const saved = await recall(errand, pull.number, 'unposted');
    return saved !== undefined && answers(saved, job, pull, { read: 'all' }) && !(await workToResume(errand, origin));
  });
}

/** A command vouches for the commit that its writer saw, not for one that a fork's owner pushed right after it. */
async function sawHead(errand: Errand, pull: Pull): Promise<boolean> {
  const { run, runs } = errand;
  const known = (await runs.pushes(run)).concat((await recall(errand, pull.number, 'shown')) ?? []);
  const [latest] = known.filter((push) => couldSee(run, push)).sort((a, b) => b.at.localeCompare(a.at));
  // A pull request from before the App was installed has no such history.
  return latest ? latest.head === pull.head : !(await runs.pushesAfter(run)).includes(pull.head);
}
