import { Halt } from '../agent/halt.ts';
import { Pause } from '../agent/pause.ts';
import { messageOf, UserError } from '../config/user-error.ts';
import { RateLimited } from '../github/rate-limits.ts';
import { statusOf } from '../github/repeatable.ts';
import { redact } from '../policy/redact.ts';
import { undecided } from '../report/check-run.ts';
import { stopNotice } from '../report/status-comment.ts';
import { lackOfSpace, storeFault } from '../store/fault.ts';
import { commandToRepeat, isAboutPull } from '../store/job.ts';
import { LeaseLost } from '../store/lease.ts';
import type { Run } from '../store/runs.ts';
import { Cancelled } from './cancel.ts';
import { post, showCheck, tell } from './replies.ts';
import type { Errand } from './services.ts';
import type { Source } from './source.ts';
import { Status } from './status.ts';

/** How long a run waits for GitHub to come back. */
const PATIENCE_MS = 6 * 60 * 60_000;
const WAIT_MS = { least: 5000, most: 15 * 60_000 };

/** GitHub is not as it should be, in a way that is likely to pass. */
export class Outage extends Error {
  override name = 'Outage';
}

export interface Trouble {
  ending: 'blocked' | 'out-of-budget' | 'failed' | 'cancelled';
  reason: string;
  next: string;
}

/** What to tell people about an error. Rethrows one that a later attempt at the run may not meet. */
export function troubleOf(error: unknown, errand: Errand): Trouble {
  const { run, log, secrets, signal } = errand;
  if (signal.reason instanceof Cancelled) {
    return { ending: 'cancelled', reason: signal.reason.message, next: 'Nothing more will be done.' };
  }
  if (signal.aborted || error instanceof LeaseLost || waitFor(error, errand)) throw error;
  const reason = redact(messageOf(error), secrets);
  if (error instanceof Halt) return { ...error.stop, reason };
  if (error instanceof UserError) return { ending: 'blocked', reason, next: error.remedy };
  log.error({ err: error }, 'A run failed.');
  const next =
    statusOf(error) === 403
      ? "Check that the App's installation has the permissions in `app.yml`."
      : `The operator can find run \`${run.id}\` in the server's log.`;
  return { ending: 'failed', reason, next };
}

export const ageOf = ({ createdAt }: Run) => Date.now() - Date.parse(createdAt);

/** How long to put a run off over an error, and why. Nothing if waiting will not help, or has not. */
export function waitFor(error: unknown, { run, workDir }: Errand): { ms: number; reason: string } | undefined {
  const waited = run.waitingSince ? Date.now() - Date.parse(run.waitingSince) : 0;
  // Each try costs requests to GitHub, so the longer a fault has lasted, the fewer there are.
  const ms = Math.min(WAIT_MS.most, Math.max(WAIT_MS.least, waited / 4));
  const fault = error instanceof Pause ? error : (storeFault(error) ?? lackOfSpace(workDir));
  if (fault) {
    return { ms: Math.max(ms, fault instanceof Pause ? fault.retryMs : 0), reason: `${fault.message} ${fault.remedy}` };
  }
  if (waited > PATIENCE_MS) return undefined;
  if (error instanceof RateLimited) return { ms: Math.max(ms, error.waitMs), reason: error.message };
  if (error instanceof Outage || (statusOf(error) ?? 0) >= 500) {
    return { ms, reason: `GitHub is not answering as it should: ${messageOf(error)}` };
  }
  return undefined;
}

export function failCheck(errand: Errand, commit: string, source: Source | undefined, summary: string): Promise<void> {
  // With no configuration to go by, assume that the check is required.
  const conclusion = undecided(source?.config.gate ?? 'strict');
  return showCheck(errand, commit, { conclusion, title: 'Patchproof could not finish', summary });
}

export function noticeOf(trouble: Trouble, { run: { job } }: Errand): string {
  return stopNotice(trouble, commandToRepeat(job));
}

/** For trouble before any work began: an issue hears of it in its status comment. */
export async function reportTrouble(errand: Errand, trouble: Trouble): Promise<Trouble> {
  const { job } = errand.run;
  const notice = noticeOf(trouble, errand);
  await (isAboutPull(job)
    ? notify(errand, notice)
    : new Status(errand.repo, job.number, errand.log, errand.linkTo?.(errand.run)).end(notice));
  return trouble;
}

/** Each command gets an answer of its own; notices that pushes cause share one comment. */
export function notify(errand: Errand, text: string): Promise<void> {
  const { kind, number } = errand.run.job;
  return kind === 'command' ? tell(errand, number, text) : post(errand, number, 'latest', text);
}
