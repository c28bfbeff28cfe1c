import { UserError } from '../config/user-error.ts';
import type { StopReason } from '../store/stop-reason.ts';

/** Ends the model's work, as when the budget runs out. What it has done so far is kept. */
export class FatalError extends UserError {
  readonly stop: StopReason;

  constructor(ending: StopReason['ending'], reason: string, next: string) {
    super(reason, next);
    this.stop = { ending, reason, next };
  }
}

/** The result of `work`, or the reason if it throws a `FatalError`. */
export async function catchFatal<T>(work: Promise<T>): Promise<T | { stop: StopReason }> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof FatalError) return { stop: error.stop };
    throw error;
  }
}

/** No model call can be made for now. The run is paused, and later carries on from its last stored turn. */
export class RetryLater extends UserError {
  /** How long to wait before trying again. */
  readonly retryMs: number;

  constructor(reason: string, remedy: string, retryMs: number) {
    super(reason, remedy);
    this.retryMs = retryMs;
  }
}

/** The pause that the API itself causes, as opposed to a spending cap or a server that is stopping. */
export class ApiUnavailable extends RetryLater {}
