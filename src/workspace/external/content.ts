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

/** Puts submodules and Git LFS files into one workspace's checkouts, and knows which of them it could not get. */
export class ExternalContent {
  readonly #repository: Repository;
  readonly #submodules: Submodules;
  readonly #lfs: LfsFiles;
  readonly #prepared = new Map<string, Promise<[TreeSubmodules, MissingContent[]]>>();

  /** `dir` is a path that is free, and that commands cannot read. */
  constructor(repository: Repository, dir: string, sources = NO_SOURCES) {
    this.#repository = repository;
    this.#submodules = new Submodules(repository, sources, dir);
    this.#lfs = new LfsFiles(repository, sources);
  }

  /** Runs `checkOut`, which writes a commit's own files into the empty `dir`, and adds the content that they point to. */
  async fill(dir: string, commit: string, checkOut: () => Promise<void>): Promise<void> {
    const [submodules] = await this.#prepare(commit);
    await checkOut();
    await this.#submodules.checkOut(dir, submodules);
  }

  async missing(commit: string): Promise<MissingContent[]> {
    const [submodules, lfs] = await this.#prepare(commit);
    return [...submodules.missing, ...lfs];
  }

  #prepare(commit: string) {
    const prepare = async (): Promise<[TreeSubmodules, MissingContent[]]> => {
      const entries = await this.#repository.entries(commit);
      return [await this.#submodules.prepare(entries), await this.#lfs.prepare(entries)];
    };
    const prepared = this.#prepared.get(commit) ?? prepare();
    this.#prepared.set(commit, prepared);
    return prepared;
  }
}
