import { z } from 'zod';
import { DEFAULT_LABEL } from '../config/repository.ts';
import { ConfigError } from '../config/repository-file.ts';
import { ownIssue } from '../github/branches.ts';
import { setCheckRun } from '../github/checks.ts';
import type { Pull } from '../github/pulls.ts';
import { canWrite } from '../github/reads.ts';
import { findReview } from '../github/reviews.ts';
import { undecided } from '../report/check-run.ts';
import { helpNotice } from '../report/help.ts';
import { reviewPrefix } from '../report/markers.ts';
import { stopNotice } from '../report/status-comment.ts';
import type { Job } from '../store/job.ts';
import { continuePull, openPullFor, startIssue } from './assignment.ts';
import { reviewJob } from './review-job.ts';
import { type Errand, ignored, type Outcome } from './services.ts';
import { solveJob } from './solve-job.ts';
import { fetchSource, type Source } from './source.ts';
import { Status } from './status.ts';
import { notify, troubleOf } from './trouble.ts';

type JobOf<Kind> = Extract<Job, { kind: Kind }>;

const sameLabel = (one: string, other: string | undefined) => one.trim().toLowerCase() === other?.toLowerCase();

/** A reason to do nothing is settled once: what a run itself posts must not talk it out of carrying on. */
function reasonToSkip({ run }: Errand, find: () => Promise<string | undefined>): Promise<string | null> {
  return run.journal.step('skip', z.string().nullable(), async () => (await find()) ?? null);
}

/** Does what a writer's job asks for. `pull` is the pull request that it is about, if any. */
export async function dispatch(errand: Errand, pull: Pull | undefined): Promise<Outcome> {
  const { job } = errand.run;
  if (job.kind === 'label') return onLabel(errand, job);
  if (job.kind === 'command') return onCommand(errand, job, pull);
  return pull ? onPull(errand, job, pull) : ignored('there is no such pull request');
}

async function onLabel(errand: Errand, job: JobOf<'label'>): Promise<Outcome> {
  const { run, runs } = errand;
  let source: Source;
  try {
    source = await fetchSource(errand);
  } catch (error) {
    const wanted = (error instanceof ConfigError && error.label) || DEFAULT_LABEL;
    const trouble = troubleOf(error, errand);
    return sameLabel(job.label, wanted) ? stopOnIssue(errand, trouble) : ignored(trouble.reason);
  }
  const skip = await reasonToSkip(errand, async () => {
    if (!sameLabel(job.label, source.config.label)) return `the label is not "${source.config.label}"`;
    const [latest] = await runs.history(run.lane);
    if (latest?.endedAt && latest.endedAt >= run.createdAt) return 'a run on this issue was under way';
    return (await openPullFor(errand, source, job.number)) && 'the issue has an open pull request';
  });
  return skip ? ignored(skip) : solveJob(errand, source, job.number, () => startIssue(errand, source, job.issue));
}

async function onCommand(errand: Errand, job: JobOf<'command'>, pull: Pull | undefined): Promise<Outcome> {
  const { command, guidance, issue } = job;
  if (command !== 'retry') {
    await notify(errand, helpNotice(command));
    return ignored('help was given');
  }
  if (pull && !pull.open) {
    await notify(errand, 'This pull request is closed. Reopen it first, or comment `/agent retry` on its issue.');
    return ignored('the pull request is closed');
  }
  const own = pull && ownIssue(pull, errand.repo.bot);
  if (pull && !own) return reviewPull(errand, pull, guidance);

  let source: Source;
  try {
    source = await fetchSource(errand);
  } catch (error) {
    const trouble = troubleOf(error, errand);
    if (!pull) return stopOnIssue(errand, trouble);
    await notify(errand, stopNotice(trouble));
    return trouble;
  }
  if (pull && own) return solveJob(errand, source, own, () => continuePull(errand, source, pull, own, guidance));
  return solveJob(errand, source, job.number, () => startIssue(errand, source, { ...issue, guidance }));
}

async function onPull(errand: Errand, job: JobOf<'pull'>, pull: Pull): Promise<Outcome> {
  const { repo } = errand;
  const skip = await reasonToSkip(errand, async () => {
    const own = ownIssue(pull, repo.bot);
    if (!pull.open) return 'the pull request is closed';
    if (pull.draft && !own) return 'the pull request is a draft';
    if (pull.head !== job.head) return 'a later push replaced this commit';
    if (!own && pull.author !== job.sender && !(await canWrite(repo, pull.author)))
      return `${pull.author} has no write access`;
    return (await findReview(repo, pull.number, reviewPrefix(pull.head))) ? 'this commit has been reviewed' : undefined;
  });
  return skip ? ignored(skip) : reviewPull(errand, pull);
}

async function reviewPull(errand: Errand, pull: Pull, guidance?: string): Promise<Outcome> {
  let source: Source | undefined;
  try {
    source = await fetchSource(errand);
    return await reviewJob(errand, source, pull, guidance);
  } catch (error) {
    const trouble = troubleOf(error, errand);
    const summary = stopNotice(trouble);
    // With no configuration to go by, assume that the check is required.
    const conclusion = undecided(source?.config.gate ?? 'strict');
    await setCheckRun(errand.repo, errand.run.id, pull.head, {
      conclusion,
      title: 'The checks and review did not run',
      summary,
    });
    await notify(errand, summary);
    return trouble;
  }
}

async function stopOnIssue(errand: Errand, trouble: ReturnType<typeof troubleOf>): Promise<Outcome> {
  await new Status(errand.repo, errand.run.job.number, errand.log).end(stopNotice(trouble));
  return trouble;
}
