import { type Attempt, Model, type ModelRequest } from '../agent/model.ts';
import type { ModelSettings } from '../config/environment.ts';
import { UserError } from '../config/user-error.ts';

/** An API that is down or refuses to serve says nothing about a task, so it stops the evaluation and fails no task. */
export class StrictModel extends Model {
  constructor(settings: ModelSettings) {
    super(settings, { pauses: true });
  }

  override async attempt(request: ModelRequest, signal: AbortSignal): Promise<Attempt> {
    const attempt = await super.attempt(request, signal);
    if (attempt.kind === 'failed') throw new UserError(attempt.halt.message, attempt.halt.remedy);
    return attempt;
  }
}
