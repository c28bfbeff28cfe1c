import { constants, copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { UserError } from '../../config/user-error.ts';
import { quote } from '../../text/quote.ts';
import type { Repository, TreeEntry } from '../repository.ts';
import { findPointers, type LfsPointer } from './lfs-pointers.ts';
import type { ExternalSources, MissingContent } from './sources.ts';

/** Git holds a filtered file in memory. */
const MAX_FILE_MB = 256;
const MAX_TREE_MB = 4096;
const TOO_LARGE = `Patchproof checks out Git LFS files of up to ${MAX_FILE_MB} MB, and ${MAX_TREE_MB} MB in all.`;

/**
 * Makes git write a pointer's content into checkouts, and read that content as the pointer again. A filter of our own
 * does it, since git-lfs would obey settings in a checkout. The filter swaps one blob for another by a table of files:
 * `smudge/ID` is the content for the pointer with that id, and `clean/ID` the pointer for the content with that id.
 */
export class LfsFiles {
  readonly #repository: Repository;
  readonly #sources: ExternalSources;
  readonly #table: string;
  /** For the blob of each pointer that was asked for, why its content is missing, if it is. */
  readonly #asked = new Map<string, string | undefined>();
  readonly #inTurn = pLimit(1);
  #filter: Promise<void> | undefined;

  constructor(repository: Repository, sources: ExternalSources) {
    this.#repository = repository;
    this.#sources = sources;
    this.#table = join(repository.gitDir, 'lfs-table');
  }

  /** Gets the content for a tree's pointers, before it is checked out. Returns what could not be had. */
  async prepare(entries: readonly TreeEntry[]): Promise<MissingContent[]> {
    const pointers = await findPointers(this.#repository, entries);
    const fitting = withinLimits(pointers);
    await this.#inTurn(() => this.#add([...fitting].filter(({ blob }) => !this.#asked.has(blob))));
    return pointers.flatMap((pointer) => {
      const why = fitting.has(pointer) ? this.#asked.get(pointer.blob) : TOO_LARGE;
      return why ? { kind: 'lfs', path: pointer.path, why } : [];
    });
  }

  async #add(pointers: LfsPointer[]): Promise<void> {
    if (pointers.length === 0) return;
    let why = this.#sources.lfsRemedy;
    const files = await this.#sources.lfsFiles(pointers).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      why = `${error.message} ${error.remedy}`;
      return new Map<string, string>();
    });
    for (const { oid, blob, text } of pointers) {
      const file = files.get(oid);
      if (file) {
        this.#filter ??= this.#installFilter();
        await this.#filter;
        const content = join(this.#table, 'smudge', blob);
        await copyFile(file, content, constants.COPYFILE_FICLONE);
        const id = await this.#repository.git.text(['hash-object', '--no-filters', content]);
        await writeFile(join(this.#table, 'clean', id), text);
      }
      this.#asked.set(blob, file ? undefined : why);
    }
  }

  /** It is in the repository's settings, so that a command's own git sees no change in these files either. */
  async #installFilter(): Promise<void> {
    for (const direction of ['smudge', 'clean']) {
      const folder = join(this.#table, direction);
      await mkdir(folder, { recursive: true });
      const script = [
        'given=$(mktemp) && trap \'rm -f "$given"\' EXIT && cat >"$given"',
        `swapped=${quote(folder)}/$(git hash-object --no-filters "$given")`,
        'if [ -f "$swapped" ]; then cat "$swapped"; else cat "$given"; fi',
      ].join(' && ');
      await this.#repository.git.text(['config', `filter.lfs.${direction}`, script.replaceAll('%', '%%')]);
    }
  }
}

/** The pointers whose content fits, taking the smallest first. */
function withinLimits(pointers: LfsPointer[]): Set<LfsPointer> {
  let total = 0;
  const bySize = pointers.toSorted((one, other) => one.size - other.size);
  return new Set(
    bySize.filter(({ size }) => {
      total += size;
      return size <= MAX_FILE_MB * 2 ** 20 && total <= MAX_TREE_MB * 2 ** 20;
    }),
  );
}
