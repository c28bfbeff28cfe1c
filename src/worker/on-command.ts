import { z } from 'zod';
import { originOf } from '../github/branches.ts';
import type { Pull } from '../github/pulls.ts';
import { helpNotice } from '../report/help.ts';
import type { JobOf } from '../store/job.ts';
import { type Assignment, continuePull, fixFindings, startIssue } from './assignment.ts';
import { onReviewCommand } from './on-pull.ts';
import { keep, recall } from './records.ts';
import { type Errand, ignored, type Outcome } from './services.ts';
import { solveJob } from './solve-job.ts';
import { fetchSource, type Source } from './source.ts';
import { notify, reportTrouble, troubleOf } from './trouble.ts';

/** For a difference between GitHub's clock and ours. */
const SKEW_MS = 5000;
const ON_PULLS = ['retry', 'review', 'verify', 'fix'];

export async function onCommand(errand: Errand, job: JobOf<'command'>, pull: Pull | undefined): Promise<Outcome> {
  const { command, guidance, issue } = job;
  const decline = async (notice: string, reason: string) => {
    await notify(errand, notice);
    return ignored(reason);
  };
  const solve = async (origin: number, assign: (source: Source) => Promise<Assignment>) => {
    const source = await fetchSource(errand).catch((error) => troubleOf(error, errand));
    return 'ending' in source ? reportTrouble(errand, source) : solveJob(errand, source, origin, () => assign(source));
  };

  if (!pull && command === 'retry')
    return solve(job.number, (source) => startIssue(errand, source, { ...issue, guidance }));
  if (!pull || !ON_PULLS.includes(command)) return decline(helpNotice(command), 'help was given');
  if (!pull.open)
    return decline(
      'This pull request is closed, so nothing was started. Reopen it first.',
      'the pull request is closed',
    );
  if (pull.fromFork && !(await errand.run.journal.step('seen', z.boolean(), () => sawHead(errand, job, pull)))) {
    await keep(errand, pull.number, 'shown', { head: pull.head, at: new Date().toISOString() });
    const notice = `The commit ${pull.head} may have been pushed after this command, so nothing was run. Look at it, then give the command again.`;
    return decline(notice, 'the head changed after the command');
  }

  const origin = originOf(pull, errand.repo.bot);
  if (command === 'fix') return solve(pull.number, (source) => fixFindings(errand, source, pull, guidance));
  if (command === 'retry' && origin)
    return solve(origin, (source) => continuePull(errand, source, pull, origin, guidance));
  return onReviewCommand(errand, pull, { read: command === 'verify' ? 'nothing' : 'all', guidance });
}

/** A command vouches for the commit that its writer saw, not for one that a fork's owner pushed right after it. */
async function sawHead(errand: Errand, { writtenAt }: JobOf<'command'>, pull: Pull): Promise<boolean> {
  const { run, runs } = errand;
  // A delivery can come late, or again.
  const asOf = Math.min(Date.parse(run.createdAt), Date.parse(writtenAt ?? run.createdAt) + SKEW_MS);
  const known = (await runs.pushes(run)).concat((await recall(errand, pull.number, 'shown')) ?? []);
  const [latest] = known.filter(({ at }) => Date.parse(at) <= asOf).sort((a, b) => b.at.localeCompare(a.at));
  // A pull request from before the App was installed has no such history.
  return latest ? latest.head === pull.head : !(await runs.pushesAfter(run)).includes(pull.head);
}
