import { UserError } from '../../config/user-error.ts';
import type { Repository } from '../repository.ts';
import { LfsFiles } from './lfs-files.ts';
import type { ExternalSources, MissingContent } from './sources.ts';
import { Submodules, type TreeSubmodules } from './submodules.ts';

/** For a workspace that was given no sources. */
const NO_SOURCES: ExternalSources = {
  bases: [],
  origin: undefined,
  submodule: () => Promise.reject(new UserError('Nothing is fetched here.', 'Use `patchproof verify` or the App.')),
  lfsFiles: async () => new Map(),
  lfsRemedy: 'Nothing is fetched here.',
  close: async () => undefined,
};

const NOT_IN_CLONE = 'Its content is not in this clone. Run `git fetch --refetch`, or clone it anew.';

/** Puts submodules and Git LFS files into one workspace's checkouts, and knows which of them it could not get. */
export class ExternalContent {
  readonly #repository: Repository;
  readonly #submodules: Submodules;
  readonly #lfs: LfsFiles;
  readonly #lacking: Set<string>;
  readonly #prepared = new Map<string, Promise<[TreeSubmodules, MissingContent[]]>>();

  /** `dir` is a path that is free, and that commands cannot read. `lacking` are the ids of objects that are not there. */
  constructor(repository: Repository, dir: string, sources = NO_SOURCES, lacking = new Set<string>()) {
    this.#lacking = lacking;
    this.#repository = repository;
    this.#submodules = new Submodules(repository, sources, dir);
    this.#lfs = new LfsFiles(repository, sources);
  }

  /**
   * Runs `checkOut`, which writes a commit's own files but for the `absent` ones into the empty `dir`, and adds the
   * content that they point to.
   */
  async fill(dir: string, commit: string, checkOut: (absent: string[]) => Promise<void>): Promise<void> {
    const [submodules, files] = await this.#prepare(commit);
    await checkOut(files.flatMap(({ kind, path }) => (kind === 'file' ? path : [])));
    await this.#submodules.checkOut(dir, submodules);
  }

  async missing(commit: string): Promise<MissingContent[]> {
    const [submodules, files] = await this.#prepare(commit);
    return [...submodules.missing, ...files];
  }

  #prepare(commit: string) {
    const prepare = async (): Promise<[TreeSubmodules, MissingContent[]]> => {
      const entries = await this.#repository.entries(commit);
      const absent = entries
        .filter(({ oid }) => this.#lacking.has(oid))
        .map(({ path }): MissingContent => ({ kind: 'file', path, why: NOT_IN_CLONE }));
      return [await this.#submodules.prepare(entries), [...(await this.#lfs.prepare(entries)), ...absent]];
    };
    const prepared = this.#prepared.get(commit) ?? prepare();
    this.#prepared.set(commit, prepared);
    return prepared;
  }
}
