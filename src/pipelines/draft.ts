import type { CheckRun } from '../verify/evidence.ts';
import type { Checkout } from '../workspace/checkout.ts';
import type { Task } from './task.ts';
import type { Workshop } from './workshop.ts';

/** The change in the making: a checkout, and the patches from which the store can rebuild it. */
export class Draft {
  readonly checkout: Checkout;
  /** Resolves, with the set-up command that broke if one did, when the checkout is fit for commands. */
  readonly installed: Promise<CheckRun | undefined>;
  /** The tree before any patch: the start's, with the task's seed. */
  readonly seeded: string;
  readonly #shop: Workshop;
  /** The tree that the stored patches lead to. */
  #stored: string;

  private constructor(shop: Workshop, checkout: Checkout, seeded: string, stored: string) {
    this.seeded = seeded;
    this.#shop = shop;
    this.checkout = checkout;
    this.#stored = stored;
    this.installed = shop.meanwhile(this.#install());
  }

  /**
   * Starts set-up and returns without waiting for it. `name` is the conversation whose patches these are. `files` is
   * the tree to begin with, if it is not the start's own.
   */
  static async open(
    shop: Workshop,
    name: string,
    { start, seed = [] }: Pick<Task, 'start' | 'seed'>,
    files = start,
  ): Promise<Draft> {
    const { repository, workspace, journal } = shop;
    const seeding = repository.editTree(files, await repository.writeFiles(seed));
    const [checkout, seeded] = await Promise.all([workspace.checkout(start), seeding]);
    let tree = seeded;
    for (const patch of await journal.patches(name)) tree = await repository.applyPatch(tree, patch);
    return new Draft(shop, checkout, seeded, tree);
  }

  get tree(): string {
    return this.#stored;
  }

  async takePatch(): Promise<Buffer | undefined> {
    const [from, to] = [this.#stored, await this.checkout.snapshot()];
    this.#stored = to;
    return from === to ? undefined : this.#shop.repository.exactPatch(from, to);
  }

  /** Frees the checkout. Its trees stay in the repository. */
  async close(): Promise<void> {
    await this.installed;
    await this.checkout.remove();
  }

  async #install(): Promise<CheckRun | undefined> {
    const broken = await this.#shop.verifier.prepare(this.checkout);
    // Whatever set-up wrote, such as a new lockfile, is no part of the change.
    await this.checkout.ignoreUntracked();
    await this.checkout.restore(this.#stored);
    return broken;
  }
}
