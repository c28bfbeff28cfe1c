import { z } from 'zod';
import { messageOf } from '../config/user-error.ts';
import { laneOf } from '../github/branches.ts';
import { pullFacts, readPull } from '../github/pulls.ts';
import { canWrite } from '../github/reads.ts';
import { redact } from '../policy/redact.ts';
import { stopNotice } from '../report/status-comment.ts';
import { dispatch } from './dispatch.ts';
import { type Errand, ignored, type Outcome, type Services } from './services.ts';
import { isOutage, MAX_ATTEMPTS, notify } from './trouble.ts';

const OUTAGE_WAIT_MS = 15_000;

/** Takes a run to its ending, or puts it back in the queue. Rejects only if it must stay there as it is. */
export async function work(services: Services, runId: string): Promise<void> {
  const { runs, github, signal } = services;
  const run = await runs.start(runId);
  if (!run) return;
  const { repository, number } = run.job;
  const log = services.log.child({ run: run.id });
  const subject = `${repository.owner}/${repository.name}#${number}`;

  let outcome: Outcome | { lane: string };
  try {
    outcome = await perform({ ...services, log, run, repo: github.repo(run.job) });
  } catch (error) {
    if (signal.aborted) {
      await runs.interrupt(run.id);
      throw error;
    }
    if (isOutage(error) && run.attempts < MAX_ATTEMPTS) {
      log.warn({ err: error }, `${subject}: GitHub is not answering; the run will carry on later.`);
      return runs.requeue(run.id, run.lane, OUTAGE_WAIT_MS * 2 ** run.attempts);
    }
    log.error({ err: error }, `${subject}: the run failed, and that could not be said on GitHub.`);
    outcome = { ending: 'failed', reason: redact(messageOf(error), services.secrets) };
  }
  if ('lane' in outcome) return runs.requeue(run.id, outcome.lane);
  await runs.end(run.id, outcome.ending, outcome.reason);
  log.info(`${subject}: ${outcome.ending}: ${outcome.reason}`);
}

async function perform(errand: Errand): Promise<Outcome | { lane: string }> {
  const { run, repo } = errand;
  const { job, journal } = run;
  if (!(await journal.step('allowed', z.boolean(), () => canWrite(repo, job.sender)))) {
    return ignored(`${job.sender} has no write access`);
  }
  if (run.attempts > MAX_ATTEMPTS) {
    const reason = `The server stopped ${MAX_ATTEMPTS} times while working on this, so it was given up.`;
    await notify(
      errand,
      stopNotice({ ending: 'failed', reason, next: "The operator should check the server's memory and disk." }),
    );
    return { ending: 'failed', reason };
  }
  if (job.kind === 'label' || (job.kind === 'command' && !job.onPull)) return dispatch(errand, undefined);

  // A comment's payload does not name the pull request's branch, so its lane is known only now.
  const pull = await journal.step('pull', pullFacts, () => readPull(repo, job.number));
  const lane = laneOf(job.repository.id, pull);
  return lane === run.lane ? dispatch(errand, pull) : { lane };
}
