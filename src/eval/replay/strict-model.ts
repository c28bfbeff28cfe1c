import type { ApiOutage } from '../../agent/api-faults.ts';
import { FatalError, RetryLater } from '../../agent/errors.ts';
import { type CallResult, Model, type ModelRequest } from '../../agent/model.ts';

/** An API that is down or refuses to serve says nothing about a task, so it pauses the evaluation and fails no task. */
export class StrictModel extends Model {
  override async attempt(request: ModelRequest, signal: AbortSignal): Promise<CallResult> {
    const attempt = await super.attempt(request, signal);
    // A refusal later in a conversation is of that conversation, and would meet every sitting again.
    const isOfSettings = request.messages.length === 1 && !attempt.tokens;
    if (attempt.kind === 'failed' && isOfSettings) throw new RetryLater(attempt.error.message, attempt.error.remedy, 0);
    return attempt;
  }

  /** Nobody else is waiting for this process, so it sits through as much as a command does. */
  override waitOut(outage: ApiOutage, retries: number, signal: AbortSignal): Promise<void> {
    return super.waitOut(outage, retries, signal).catch((error) => {
      throw error instanceof FatalError ? new RetryLater(outage.reason, outage.remedy, outage.retryMs) : error;
    });
  }
}
