import { posix } from 'node:path';
import { keepEnds, visibleText } from '../policy/text.ts';
import { type Repository, SYMLINK_MODE, type TreeEntry } from '../workspace/repository.ts';
import { brief, tagged } from './brief.ts';

const FILE_CHARACTERS = 12_000;
const CONTRIBUTING = String.raw`contributing(?:\.(?:md|rst|txt|adoc))?`;
const AT_ROOT = new RegExp(String.raw`^(?:\.github/copilot-instructions\.md|(?:\.github|docs)/${CONTRIBUTING})$`, 'i');
const ANYWHERE = new RegExp(
  String.raw`^((?:.*?/)??)(?:agents\.md|claude\.md|\.claude/(?:claude|instructions)\.md|${CONTRIBUTING})$`,
  'i',
);

/** The instruction files of a commit that writers merged, each handed to one conversation at most once. */
export class Instructions {
  readonly #repository: Repository;
  readonly #given = new Set<string>();
  /** `folder` is empty or ends in a slash. */
  readonly #files: { path: string; folder: string; oid: string; link: boolean }[];
  readonly #entries: TreeEntry[];

  constructor(repository: Repository, entries: TreeEntry[]) {
    this.#repository = repository;
    this.#files = entries.flatMap(({ path, mode, oid }) => {
      const folder = AT_ROOT.test(path) ? '' : ANYWHERE.exec(path)?.[1];
      return folder === undefined ? [] : [{ path, folder, oid, link: mode === SYMLINK_MODE }];
    });
    this.#entries = entries;
  }

  /** The root's files, and those of every folder that holds one of `paths`. */
  async covering(paths: string[]): Promise<string> {
    const applies = (folder: string) => folder === '' || paths.some((path) => `${path}/`.startsWith(folder));
    const parts: string[] = [];
    for (const file of this.#files.filter(({ folder, path }) => !this.#given.has(path) && applies(folder))) {
      this.#given.add(file.path);
      const oid = file.link ? await this.#follow(file) : file.oid;
      // CLAUDE.md is often a link to AGENTS.md, or a copy of it.
      if (!oid || this.#given.has(`${file.folder}\0${oid}`)) continue;
      this.#given.add(`${file.folder}\0${oid}`);
      const [content] = await this.#repository.blobs([oid]);
      parts.push(tagged('instructions', visibleText(keepEnds(String(content), FILE_CHARACTERS)), { file: file.path }));
    }
    return brief(...parts);
  }

  async #follow(link: { path: string; oid: string }): Promise<string | undefined> {
    const [target] = await this.#repository.blobs([link.oid]);
    const path = posix.join(posix.dirname(link.path), String(target));
    return this.#entries.find((entry) => entry.path === path && entry.mode.startsWith('100'))?.oid;
  }
}
