import { scratchCheckout } from '../agents.ts';
import type { PipelineContext } from '../context.ts';

export type ReviewerCheckout = ReturnType<typeof scratchCheckout>;

/** A pool of checkouts for the reviewers of one commit. There are never more on disk than reviewers at work. */
export class ReviewerCheckouts {
  readonly #make: () => ReviewerCheckout;
  readonly #mayRun: boolean;
  /** The checkouts that no reviewer has changed. */
  readonly #clean: ReviewerCheckout[] = [];

  constructor(pipeline: PipelineContext, commit: string, mayRun: boolean) {
    this.#make = () => scratchCheckout(pipeline, commit, mayRun);
    this.#mayRun = mayRun;
  }

  /** Runs `work` with a checkout. Reviewers that can only read share one; any other's is reused if it was only read. */
  async lend<T>(work: (checkout: ReviewerCheckout) => Promise<T>): Promise<T> {
    if (!this.#mayRun) {
      this.#clean[0] ??= this.#make();
      return work(this.#clean[0]);
    }
    const lent = this.#clean.pop() ?? this.#make();
    const result = await work(lent);
    if (lent.isUntouched()) this.#clean.push(lent);
    else await lent.remove();
    return result;
  }

  async close(): Promise<void> {
    await Promise.all(this.#clean.splice(0).map(({ remove }) => remove()));
  }
}
