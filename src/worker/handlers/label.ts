import { z } from 'zod';
import { DEFAULT_LABEL } from '../../config/repository.ts';
import { ConfigError } from '../../config/repository-file.ts';
import type { JobOf } from '../../store/job.ts';
import { sameName } from '../../text/strings.ts';
import { openPullFor, startIssue } from '../assignment.ts';
import { ignored, type JobContext, type RunOutcome } from '../services.ts';
import { solveJob } from '../solve-job.ts';
import { type FetchedRepository, fetchRepository } from '../source.ts';
import { reportFailure } from '../stopping/endings.ts';
import { toFailure } from '../stopping/trouble.ts';
import { takeSnapshot } from '../vouched.ts';

/** While the configuration cannot be read, the label that it seems to name, or the default. */
const labelDespite = (error: unknown) => (error instanceof ConfigError && error.label) || DEFAULT_LABEL;

export async function isTriggerLabel(ctx: JobContext, label: string): Promise<boolean> {
  return sameName(label, await fetchRepository(ctx).then(({ config }) => config.label, labelDespite));
}

export async function onLabel(ctx: JobContext, job: JobOf<'label'>): Promise<RunOutcome> {
  const { run, runs } = ctx;
  let source: FetchedRepository;
  try {
    source = await fetchRepository(ctx);
  } catch (error) {
    const failure = toFailure(error, ctx);
    if (!sameName(job.label, labelDespite(error))) return ignored(failure.reason);
    await takeSnapshot(ctx, job.issue);
    return reportFailure(ctx, failure);
  }
  // Settled once: the pull request that this very run opens must not talk it out of carrying on after a restart.
  const skip = await run.journal.step('skip', z.string().nullable(), async () => {
    if (!sameName(job.label, source.config.label)) return `the label is not "${source.config.label}"`;
    await takeSnapshot(ctx, job.issue);
    if (await runs.overlapsEarlier(run)) return 'a run on this issue was under way';
    return (await openPullFor(ctx, source, job.number)) ? 'the issue has an open pull request' : null;
  });
  return skip ? ignored(skip) : solveJob(ctx, source, job.number, () => startIssue(ctx, source, job.issue));
}
