import { messageOf } from '../config/user-error.ts';
import { redact } from '../policy/redact.ts';
import { untilCancelled } from './cancel.ts';
import { perform } from './perform.ts';
import type { Outcome, Services } from './services.ts';
import { ageOf, isWorthWaitingOut } from './trouble.ts';

const WAIT_MS = { least: 5000, most: 15 * 60_000 };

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
    outcome = await untilCancelled({ ...services, log, run, repo: github.repo(run.job) }, perform);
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
  await runs.end(run.id, outcome);
  log.info(`${subject}: ${outcome.ending}: ${outcome.reason}`);
}
