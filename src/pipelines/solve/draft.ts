import { isDeepStrictEqual } from 'node:util';
import type { CheckRun } from '../../verify/evidence.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { type Edit, patchOfEdit } from '../../workspace/edit-patch.ts';
import type { Change, TreeEntry } from '../../workspace/repository.ts';
import type { Task } from '../task.ts';
import type { Workshop } from '../workshop.ts';
import { IgnoredFiles } from './ignored-files.ts';

/** The change in the making: a checkout, and the patches from which the store can rebuild it. */
export class Draft {
  readonly checkout: Checkout;
  /** Resolves, with the set-up command that broke if one did, when the checkout is fit for commands. */
  readonly installed: Promise<CheckRun | undefined>;
  /** The tree before any patch: the start's, with the task's seed. */
  readonly seeded: string;
  readonly #shop: Workshop;
  /** The tree that the stored patches lead to, but for those in `#unapplied`. */
  #stored: string;
  /** A turn of plain edits starts no git: their patches are applied once the tree is needed. */
  #unapplied: Buffer[] = [];
  /** The entries that those patches lead to, by path. */
  readonly #edited = new Map<string, TreeEntry>();
  /** The files as all the stored patches leave them, once an edit has asked. */
  #files: Map<string, TreeEntry> | undefined;
  /** Whether the runtime itself has changed the checkout since the last patch. */
  #restored = false;
  #ignored: IgnoredFiles | undefined;

  private constructor(shop: Workshop, checkout: Checkout, seeded: string, stored: string) {
    this.seeded = seeded;
    this.#shop = shop;
    this.checkout = checkout;
    this.#stored = stored;
    this.installed = shop.meanwhile(this.#install());
  }

  /**
   * Starts the checkout and its set-up, and waits for neither. `name` is the conversation whose patches these are. `files` is
   * the tree to begin with, if it is not the start's own; `checkout` is a new one of the start, if that is under way already.
   */
  static async open(
    shop: Workshop,
    name: string,
    { start, seed = [] }: Pick<Task, 'start' | 'seed'>,
    { files = start, checkout = shop.workspace.beginCheckout(start) } = {},
  ): Promise<Draft> {
    const { repository, journal } = shop;
    const seeded = await repository.editTree(files, await repository.writeFiles(seed));
    let tree = seeded;
    for (const patch of await journal.patches(name)) tree = await repository.applyPatch(tree, patch);
    return new Draft(shop, checkout, seeded, tree);
  }

  /** From here on, the plan's files are part of the draft even if git ignores them. */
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

  async tree(): Promise<string> {
    const patches = this.#unapplied.splice(0);
    this.#edited.clear();
    if (patches.length > 0) this.#stored = await this.#shop.repository.applyPatch(this.#stored, Buffer.concat(patches));
    return this.#stored;
  }

  /** `edits`, if given, are all that the tools have changed since the last patch. */
  async takePatch(edits?: Edit[]): Promise<Buffer | undefined> {
    const known = edits && !this.#restored && (await this.#patchOf(edits));
    if (known) return known;
    const to = await this.snapshot();
    const from = (await this.#editsLeadTo(to)) ? to : await this.tree();
    this.#unapplied = [];
    this.#edited.clear();
    this.#stored = to;
    this.#restored = false;
    if (from === to) return undefined;
    this.#files = undefined;
    return this.#shop.repository.exactPatch(from, to);
  }

  /** Puts a tree in the checkout, as part of the next patch. */
  restore(tree: string): Promise<void> {
    this.#restored = true;
    return this.checkout.restore(tree);
  }

  /** Frees the checkout. Its trees stay in the repository. */
  async close(): Promise<void> {
    await this.installed;
    await this.checkout.remove();
  }

  /** Usually so, after a command that only ran tests. To ask is much cheaper than to apply the patches. */
  async #editsLeadTo(tree: string): Promise<boolean> {
    if (this.#edited.size === 0) return false;
    const changes = await this.#shop.repository.changes(this.#stored, tree);
    const isEdit = ({ status, path, after }: Change) =>
      status === 'modified' && isDeepStrictEqual(after, this.#edited.get(path));
    return changes.length === this.#edited.size && changes.every(isEdit);
  }

  async #patchOf(edits: Edit[]): Promise<Buffer | undefined> {
    const { repository, trusted, trustedFiles } = this.#shop;
    if (!this.#files) {
      const isUntouched = this.#stored === (await repository.treeOf(trusted));
      const entries = isUntouched ? trustedFiles : await repository.entries(this.#stored);
      this.#files = new Map(entries.map((entry) => [entry.path, entry]));
    }
    const edited = new Map<string, TreeEntry>();
    const patches: Buffer[] = [];
    for (const edit of edits) {
      const entry = edited.get(edit.path) ?? this.#files.get(edit.path);
      const made = entry && patchOfEdit(entry, edit);
      if (!made) return undefined;
      edited.set(edit.path, made.entry);
      patches.push(made.patch);
    }
    for (const [path, entry] of edited) for (const files of [this.#files, this.#edited]) files.set(path, entry);
    this.#unapplied.push(...patches);
    return Buffer.concat(patches);
  }

  async #install(): Promise<CheckRun | undefined> {
    const { verifier, repository } = this.#shop;
    await this.checkout.filled;
    // This leaves the tracked files as they were, and ignores whatever else set-up wrote, such as a new lockfile.
    const broken = await verifier.prepare(this.checkout);
    if (this.#stored !== (await repository.treeOf(this.checkout.commit))) await this.checkout.restore(this.#stored);
    return broken;
  }
}
