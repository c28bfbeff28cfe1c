import type { CheckRun } from '../../verify/evidence.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import type { PipelineContext } from '../context.ts';
import type { Task } from '../task.ts';
import { IgnoredFiles } from './ignored-files.ts';

/** The checkout that a coder edits. Each turn's patch is stored, so that it can be rebuilt after a restart. */
export class WorkingCopy {
  readonly checkout: Checkout;
  /** Resolves when the checkout is ready for commands, with the set-up command that failed if one did. */
  readonly installed: Promise<CheckRun | undefined>;
  /** The tree before any patch: the start's, with the task's seed. */
  readonly seeded: string;
  readonly #pipeline: PipelineContext;
  #stored: string;
  #ignored: IgnoredFiles | undefined;

  private constructor(pipeline: PipelineContext, checkout: Checkout, seeded: string, stored: string) {
    this.seeded = seeded;
    this.#pipeline = pipeline;
    this.checkout = checkout;
    this.#stored = stored;
    this.installed = pipeline.inBackground(this.#install());
  }

  /**
   * Starts the checkout and its set-up, and waits for neither. `name` is the conversation whose patches these are. `files` is
   * the tree to begin with, if it is not the start's own; `checkout` is a new one of the start, if that is under way already.
   */
  static async open(
    pipeline: PipelineContext,
    name: string,
    { start, seed = [] }: Pick<Task, 'start' | 'seed'>,
    { files = start, checkout = pipeline.workspace.beginCheckout(start) } = {},
  ): Promise<WorkingCopy> {
    const { repository, journal } = pipeline;
    const seeded = await repository.editTree(files, await repository.writeFiles(seed));
    let tree = seeded;
    for (const patch of await journal.patches(name)) tree = await repository.applyPatch(tree, patch);
    return new WorkingCopy(pipeline, checkout, seeded, tree);
  }

  /** From here on, the plan's files are part of the change even if git ignores them. */
  async keepPlanned(planned: string[]): Promise<IgnoredFiles> {
    await this.installed;
    this.#ignored ??= await IgnoredFiles.watch(this.checkout, planned);
    return this.#ignored;
  }

  /** The tree of the checkout as it is. */
  async snapshot(): Promise<string> {
    await this.#ignored?.trackPlanned();
    return this.checkout.snapshot();
  }

  /** The tree that the stored patches lead to. */
  get tree(): string {
    return this.#stored;
  }

  /** The patch from `tree` to the checkout as it is, if they differ. The caller stores it. */
  async takePatch(): Promise<Buffer | undefined> {
    const [from, to] = [this.#stored, await this.snapshot()];
    this.#stored = to;
    return from === to ? undefined : this.#pipeline.repository.exactPatch(from, to);
  }

  /** Frees the checkout. Its trees stay in the repository. */
  async close(): Promise<void> {
    await this.installed;
    await this.checkout.remove();
  }

  async #install(): Promise<CheckRun | undefined> {
    const { verifier, repository } = this.#pipeline;
    await this.checkout.filled;
    // This leaves the tracked files as they were, and ignores whatever else set-up wrote, such as a new lockfile.
    const broken = await verifier.prepare(this.checkout);
    if (this.#stored !== (await repository.treeId(this.checkout.commit))) await this.checkout.restore(this.#stored);
    return broken;
  }
}
