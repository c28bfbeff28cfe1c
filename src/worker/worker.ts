import { z } from 'zod';
import { messageOf } from '../config/user-error.ts';
import { laneOf } from '../github/branches.ts';
import { type Pull, pullFacts, readPull } from '../github/pulls.ts';
import { canWrite } from '../github/reads.ts';
import { redact } from '../policy/redact.ts';
import { onCommand } from './on-command.ts';
import { onLabel } from './on-label.ts';
import { onPull } from './on-pull.ts';
import { onQueue } from './on-queue.ts';
import { onReply } from './on-reply.ts';
import { type Errand, ignored, type Outcome, type Services } from './services.ts';
import { ageOf, failCheck, isWorthWaitingOut, noticeOf, Outage, reportTrouble } from './trouble.ts';

/** A run during which the server has died this often is given up. */
const MAX_ATTEMPTS = 6;
const WAIT_MS = { least: 5000, most: 15 * 60_000 };
const LAG_MS = 2 * 60_000;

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
    if (isWorthWaitingOut(error, run)) {
      log.warn({ err: error }, `${subject}: GitHub is not answering as it should; the run will carry on later.`);
      return runs.postpone(run.id, Math.min(WAIT_MS.most, Math.max(WAIT_MS.least, ageOf(run) / 4)));
    }
    log.error({ err: error }, `${subject}: the run failed, and that could not be said on GitHub.`);
    outcome = { ending: 'failed', reason: redact(messageOf(error), services.secrets) };
  }
  if ('lane' in outcome) return runs.move(run.id, outcome.lane);
  await runs.end(run.id, outcome.ending, outcome.reason);
  log.info(`${subject}: ${outcome.ending}: ${outcome.reason}`);
}

async function perform(errand: Errand): Promise<Outcome | { lane: string }> {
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

async function giveUp(errand: Errand): Promise<Outcome> {
  const { job, journal } = errand.run;
  const reason = `The server stopped ${MAX_ATTEMPTS} times while working on this, so it was given up.`;
  const trouble = {
    ending: 'failed',
    reason,
    next: "The operator should check the server's memory and disk.",
  } as const;
  const isCheck = job.kind === 'command' && ['review', 'verify'].includes(job.command);
  const commit = 'head' in job ? job.head : isCheck ? (await journal.result('pull', pullFacts))?.head : undefined;
  if (commit) await failCheck(errand, commit, undefined, noticeOf(trouble, errand));
  return reportTrouble(errand, trouble);
}
