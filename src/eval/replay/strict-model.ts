import type { ApiOutage } from '../../agent/api-faults.ts';
import { ApiUnavailable, FatalError } from '../../agent/errors.ts';
import { type CallResult, Model, type ModelRequest } from '../../agent/model.ts';

/** The model's API is down or refuses the settings, so no other task could be run either. */
export class ModelUnavailable extends ApiUnavailable {}

/** The model as an evaluation uses it. An API that will not serve says nothing about a task, so it fails none. */
export class StrictModel extends Model {
  override async attempt(request: ModelRequest, signal: AbortSignal): Promise<CallResult> {
    const attempt = await super.attempt(request, signal);
    // A refusal later in a conversation is caused by that conversation, and would come again on every resume.
    const isDueToSettings = request.messages.length === 1 && !attempt.tokens;
    if (attempt.kind === 'failed' && isDueToSettings)
      throw new ModelUnavailable(attempt.error.message, attempt.error.remedy, 0);
    return attempt;
  }

  /** Waits as long as any command does, since nobody else needs this process, and then pauses the evaluation. */
  override waitOut(outage: ApiOutage, retries: number, signal: AbortSignal): Promise<void> {
    return super.waitOut(outage, retries, signal).catch((error) => {
      throw error instanceof FatalError ? new ModelUnavailable(outage.reason, outage.remedy, outage.retryMs) : error;
    });
  }
}
