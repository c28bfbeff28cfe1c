import { Halt } from '../agent/halt.ts';
import { messageOf, UserError } from '../config/user-error.ts';
import { Comment } from '../github/comments.ts';
import { statusOf } from '../github/repeatable.ts';
import { redact } from '../policy/redact.ts';
import { noticeMarker } from '../report/markers.ts';
import type { Errand } from './services.ts';

/** A run that has been started this often without ending is given up. */
export const MAX_ATTEMPTS = 6;

export interface Trouble {
  ending: 'blocked' | 'out-of-budget' | 'failed';
  reason: string;
  next: string;
}

/** What to tell people about an error. Rethrows one that a later attempt at the run may not meet. */
export function troubleOf(error: unknown, { run, log, secrets, signal }: Errand): Trouble {
  if (signal.aborted || (isOutage(error) && run.attempts < MAX_ATTEMPTS)) throw error;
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

export function isOutage(error: unknown): boolean {
  return (statusOf(error) ?? 0) >= 500;
}

/** Each command gets an answer of its own; notices that pushes cause share one comment. */
export function notify({ repo, run }: Errand, text: string): Promise<void> {
  const marker = noticeMarker(run.job.kind === 'command' ? `run=${run.id}` : 'latest');
  return new Comment(repo, run.job.number, marker).write(`${marker}\n${text}`);
}
