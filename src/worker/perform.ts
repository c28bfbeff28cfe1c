import { z } from 'zod';
import { laneOf } from '../github/branches.ts';
import { type Pull, pullFacts, readPull } from '../github/pulls.ts';
import { canWrite } from '../github/reads.ts';
import { giveUp, MAX_ATTEMPTS } from './give-up.ts';
import { onCommand } from './on-command.ts';
import { onLabel } from './on-label.ts';
import { onPull } from './on-pull.ts';
import { onQueue } from './on-queue.ts';
import { onReply } from './on-reply.ts';
import { type Errand, ignored, type Outcome } from './services.ts';
import { ageOf, Outage } from './trouble.ts';

const LAG_MS = 2 * 60_000;

/** Does what a job asks, if its sender may ask it. Returns a lane instead if the run belongs in that one. */
export async function perform(errand: Errand): Promise<Outcome | { lane: string }> {
  const { run, repo } = errand;
  const { job, journal } = run;
  // Anyone may open a pull request; what it then gets depends on its author.
  const needsWriter = job.kind !== 'pull' && job.kind !== 'queue';
  if (needsWriter && !(await journal.step('allowed', z.boolean(), () => canWrite(repo, job.sender)))) {
    return ignored(`${job.sender} has no write access`);
  }
  if (run.attempts > MAX_ATTEMPTS) return giveUp(errand);
  if (job.kind === 'label') return onLabel(errand, job);
  if (job.kind === 'queue') return onQueue(errand, job);
  if (job.kind === 'command' && !job.onPull) return onCommand(errand, job, undefined);

  // A comment's payload does not name the pull request's branch, so its lane is known only now.
  if (job.kind === 'command') {
    const lane = await journal.step('lane', z.string(), async () =>
      laneOf(job.repository.id, await readPull(repo, job.number)),
    );
    if (lane !== run.lane) return { lane };
  }
  const pull = await journal.step('pull', pullFacts, () => currentPull(errand));
  if (job.kind === 'pull') return onPull(errand, job, pull);
  return job.kind === 'reply' ? onReply(errand, job, pull) : onCommand(errand, job, pull);
}

/** The API can still show the old head for a moment after the webhook has announced the new one. */
async function currentPull({ repo, run, runs }: Errand): Promise<Pull> {
  const { job } = run;
  const pull = await readPull(repo, job.number);
  const lags = job.kind === 'pull' && pull.open && pull.head === job.before && ageOf(run) < LAG_MS;
  if (lags && (await runs.pushesAfter(run)).length === 0) throw new Outage('The API does not show the new head yet.');
  return pull;
}
