import type { Run } from '../../store/runs.ts';
import { MAX_ATTEMPTS } from './give-up.ts';

/** Long enough for the other run to store a step, and so clear itself. If it kills the server, this wait ends early. */
export const QUARANTINE_WAIT = {
  ms: 10 * 60_000,
  reason: 'The server keeps stopping, so the runs that were under way are tried one at a time.',
};

/** A run that kills its worker takes its neighbours with it. Only by parting them is the right one given up. */
export class Quarantine {
  #tried: Run | undefined;

  /** False for a run that has seen several deaths, while another such run is under way. */
  admit(run: Run): boolean {
    if (run.attempts <= MAX_ATTEMPTS / 2 || run.attempts > MAX_ATTEMPTS) return true;
    this.#tried ??= run;
    return this.#tried === run;
  }

  dismiss(run: Run): void {
    if (this.#tried === run) this.#tried = undefined;
  }
}
