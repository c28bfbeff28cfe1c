import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Overview } from '../store/overview.ts';
import { cleanAll } from './clean.ts';
import type { History } from './views/timeline.ts';

const KEPT_RUNS = 20;

/** Runs' steps with the secrets taken out. A live page asks again every few seconds, so each is scanned only once. */
export class CleanSteps {
  readonly #overview: Overview;
  readonly #secrets: string[];
  /** For each run, results by their stored text. Least recently used first. */
  readonly #kept = new Map<string, Map<string, unknown>>();

  constructor(overview: Overview, secrets: string[]) {
    this.#overview = overview;
    this.#secrets = secrets;
  }

  async of(runId: string): Promise<History['steps']> {
    const results = this.#kept.get(runId) ?? new Map<string, unknown>();
    this.#kept.delete(runId);
    this.#kept.set(runId, results);
    const [oldest = ''] = this.#kept.keys();
    if (this.#kept.size > KEPT_RUNS) this.#kept.delete(oldest);

    const steps = await this.#overview.steps(runId);
    for (const { result } of steps) {
      if (results.has(result)) continue;
      results.set(result, await cleanAll(JSON.parse(result), this.#secrets));
      // A webhook may be waiting for its answer.
      await yieldToOthers();
    }
    return steps.map((step) => ({ ...step, result: results.get(step.result) }));
  }
}
