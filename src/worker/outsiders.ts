import { z } from 'zod';
import type { Repo } from '../github/client.ts';
import { canWrite } from '../github/repository.ts';
import type { Job } from '../store/job.ts';
import type { Run } from '../store/runs.ts';
import { OUTSIDER_STEP } from '../store/spending.ts';

/**
 * Jobs that are maintainers' work whoever sent them. The first four start only for a sender with write access. `ci` and
 * `base` follow up a pull request that a maintainer asked the App for, a limited number of times.
 */
const MAINTAINERS_WORK: Job['kind'][] = ['label', 'command', 'reply', 'changes', 'ci', 'base'];

/** Whether a run's spending comes out of the outsiders' share. The answer is stored, which is how the share is summed. */
export async function isCausedByOutsider({ job, journal }: Run, repo: Repo): Promise<boolean> {
  if (MAINTAINERS_WORK.includes(job.kind)) return false;
  const isBot = job.sender.endsWith('[bot]');
  return journal.step(OUTSIDER_STEP, z.boolean(), async () => isBot || !(await canWrite(repo, job.sender)));
}
