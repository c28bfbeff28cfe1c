import { z } from 'zod';
import { DEFAULT_LABEL } from '../config/repository.ts';
import { ConfigError } from '../config/repository-file.ts';
import type { JobOf } from '../store/job.ts';
import { openPullFor, startIssue } from './assignment.ts';
import { type Errand, ignored, type Outcome } from './services.ts';
import { solveJob } from './solve-job.ts';
import { fetchSource, type Source } from './source.ts';
import { reportTrouble, troubleOf } from './trouble.ts';

const sameLabel = (one: string, other: string) => one.trim().toLowerCase() === other.toLowerCase();

export async function onLabel(errand: Errand, job: JobOf<'label'>): Promise<Outcome> {
  const { run, runs } = errand;
  let source: Source;
  try {
    source = await fetchSource(errand);
  } catch (error) {
    const wanted = (error instanceof ConfigError && error.label) || DEFAULT_LABEL;
    const trouble = troubleOf(error, errand);
    return sameLabel(job.label, wanted) ? reportTrouble(errand, trouble) : ignored(trouble.reason);
  }
  // Settled once: the pull request that this very run opens must not talk it out of carrying on after a restart.
  const skip = await run.journal.step('skip', z.string().nullable(), async () => {
    if (!sameLabel(job.label, source.config.label)) return `the label is not "${source.config.label}"`;
    if (await runs.overlapsEarlier(run)) return 'a run on this issue was under way';
    return (await openPullFor(errand, source, job.number)) ? 'the issue has an open pull request' : null;
  });
  return skip ? ignored(skip) : solveJob(errand, source, job.number, () => startIssue(errand, source, job.issue));
}
