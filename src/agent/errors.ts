import { UserError } from '../config/user-error.ts';
import type { StopReason } from '../store/stop-reason.ts';

/** The model's work cannot go on. What it has done so far is kept. */
export class FatalError extends UserError {
  readonly stop: StopReason;

  constructor(ending: StopReason['ending'], reason: string, next: string) {
    super(reason, next);
    this.stop = { ending, reason, next };
  }
}

/** The result of `work`, or why it halted. */
export async function catchFatal<T>(work: Promise<T>): Promise<T | { stop: StopReason }> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof FatalError) return { stop: error.stop };
    throw error;
  }
}

/** No model call can be made for now. Unlike a `Halt` it ends nothing: the run carries on from its last stored turn. */
export class RetryLater extends UserError {
  override name = 'Pause';
  /** When it is worth trying again. */
  readonly retryMs: number;

  constructor(reason: string, remedy: string, retryMs: number) {
    super(reason, remedy);
    this.retryMs = retryMs;
  }
}
