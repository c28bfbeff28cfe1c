import { UserError } from '../config/user-error.ts';

/** No model call can be made for now. Unlike a `Halt` it ends nothing: the run carries on from its last stored turn. */
export class Pause extends UserError {
  override name = 'Pause';
  /** When it is worth trying again. */
  readonly retryMs: number;

  constructor(reason: string, remedy: string, retryMs: number) {
    super(reason, remedy);
    this.retryMs = retryMs;
  }
}
