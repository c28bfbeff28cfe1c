import { z } from 'zod';
import { FatalError } from '../../agent/errors.ts';
import { ConfigError, withinCeilings } from '../../config/repository-file.ts';
import type { ModelSettings, ServerSettings } from '../../config/settings.ts';
import { UserError } from '../../config/user-error.ts';
import type { GitHubApp, Repo } from '../../github/client.ts';
import type { Pull } from '../../github/pulls.ts';
import { readRepository } from '../../github/repository.ts';
import { memoryEntry } from '../../memory/entry.ts';
import type { RunContext } from '../../pipelines/context.ts';
import type { LinkReader } from '../../pipelines/links.ts';
import type { Memories } from '../../store/memories.ts';
import type { PullRecords } from '../../store/pull-records.ts';
import type { ActiveRun } from '../../worker/active-run.ts';
import { remoteSources } from '../../workspace/external/from-remote.ts';
import { GitFailure } from '../../workspace/git.ts';
import { type Mirror, type Mirrors, recoverCommits } from '../../workspace/mirrors.ts';
import type { Remote } from '../../workspace/remote.ts';
import type { Identity } from '../../workspace/repository.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { type Failure, toFailure } from '../errors.ts';
import { readRunConfig } from './configuration.ts';
import { type FetchedRepository, fetchPullHead, type GatedMirror, mergeBaseWith, withBaseScope } from './fetched.ts';
import { storedInstallerResults } from './installer-results.ts';
import { listedSubmodule } from './private-submodules.ts';

const MAX_FETCH_MINUTES = 45;
/** However low the time limit, a fetch that is merely starting up is not cut off. */
const MIN_FETCH_MS = 5000;

/** What the workspaces of all runs on one server share. */
export interface WorkspaceServices
  extends Pick<ModelSettings, 'ceilings'>,
    Pick<ServerSettings, 'privateSubmodules'>,
    Pick<RunContext, 'executionHost' | 'model' | 'prices' | 'operatorTools'> {
  github: Pick<GitHubApp, 'author'>;
  mirrors: Mirrors;
  memories: Memories;
  records: PullRecords;
  /** The folder in which workspaces are made. */
  workDir: string;
}

/** The name under which a repository's installs and results are cached. `withBaseScope` may add `@` and a commit. */
export const cacheScope = (repositoryId: number) => `github-${repositoryId}`;

/** One run's way to its repository's code: it fetches the repository, and opens workspaces for the pipelines. */
export class Workspaces {
  readonly #services: WorkspaceServices;
  readonly #run: ActiveRun;
  readonly #repo: Repo;
  readonly #createLinkReader: (cloneUrl: string) => LinkReader;

  constructor(
    services: WorkspaceServices,
    run: ActiveRun,
    repo: Repo,
    createLinkReader: (cloneUrl: string) => LinkReader,
  ) {
    this.#services = services;
    this.#run = run;
    this.#repo = repo;
    this.#createLinkReader = createLinkReader;
  }

  /** Fetches the repository and reads its configuration. The copy is the run's own, and lasts until `close`. */
  async fetch(): Promise<FetchedRepository> {
    const { ceilings, workDir } = this.#services;
    const { journal, signal } = this.#run;
    const { defaultBranch, cloneUrl, isPrivate } = await readRepository(this.#repo);
    const remote = this.#repo.remote(cloneUrl);
    const mirror = await this.#sync(remote);
    // A run that carries on after a restart keeps the configuration that it began with.
    const trusted = await journal.step('trusted', z.string(), async () => {
      const head = mirror.branches.get(defaultBranch);
      if (head) return head;
      throw new UserError(`This repository has no commits on \`${defaultBranch}\` yet.`, 'Push a first commit.');
    });
    if (trusted !== mirror.branches.get(defaultBranch))
      await recoverCommits(mirror.repository, remote, [trusted], signal);
    const source = { ...mirror, remote, defaultBranch, trusted };
    const config = await readRunConfig({ run: this.#run, repo: this.#repo, workDir }, source, isPrivate);
    return { ...source, config: withinCeilings(config, ceilings) };
  }

  /** The branches and the gate alone. If the configuration is broken, the check is taken to be required. */
  async fetchBranches(): Promise<GatedMirror> {
    try {
      return await this.fetch();
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const { cloneUrl } = await readRepository(this.#repo);
      return { ...(await this.#sync(this.#repo.remote(cloneUrl))), config: { gate: 'strict' } };
    }
  }

  /** As `fetch`, but an error that will last is returned as a failure. */
  tryFetch(): Promise<FetchedRepository | Failure> {
    return this.fetch().catch((error) => toFailure(error, this.#run));
  }

  /** Gives `work` a workspace with all that a pipeline needs, and removes it however the work ends. `baseBranch` is where the work is to be merged. */
  async open<T>(
    source: FetchedRepository,
    work: (context: RunContext) => Promise<T>,
    baseBranch = source.config.base,
  ): Promise<T> {
    const { executionHost, model, prices, operatorTools, memories, records, workDir } = this.#services;
    const { job, journal, signal } = this.#run;
    const { config, trusted } = source;
    const scope = cacheScope(job.repository.id);
    const { remote, branches } = source;
    const bases = [branches.get(baseBranch ?? '') ?? trusted, trusted];
    const privateRemote = (url: string) => this.#privateRemote(remote, url);
    const external = remoteSources({ remote, bases, scope, privateRemote }, executionHost, signal);
    const workspace = await Workspace.open(workDir, source.repository, source, external);
    try {
      const memory = config.memory ? await memories.all(job.repository.id, memoryEntry) : [];
      const installerResults = storedInstallerResults(records, job.repository.id);
      const shared = { executionHost, model, prices, operatorTools, installerResults, report: () => undefined };
      return await work({
        ...shared,
        journal,
        signal,
        workspace,
        config,
        trusted,
        repositoryNames: [`${job.repository.owner}/${job.repository.name}`],
        baseBranch: baseBranch ?? source.defaultBranch,
        scope,
        memory,
        links: this.#createLinkReader(remote.url),
      });
    } finally {
      await workspace.close();
    }
  }

  /** As `open`, for a workspace that holds a pull request's head. `work` also gets the merge base. */
  openPull<T>(source: FetchedRepository, pull: Pull, work: (context: RunContext, base: string) => Promise<T>) {
    const { journal, signal } = this.#run;
    const withPull = async (context: RunContext) => {
      const inWorkspace = { ...source, repository: context.workspace.repository };
      await fetchPullHead(inWorkspace, pull, signal);
      const base = await journal.step('base', z.string(), () => mergeBaseWith(inWorkspace, pull.baseBranch, pull.head));
      await recoverCommits(inWorkspace.repository, source.remote, [base], signal);
      return work(await withBaseScope(context, source, base), base);
    };
    return this.open(source, withPull, pull.baseBranch);
  }

  /** The identity under which the App commits. */
  author(): Promise<Identity> {
    return this.#services.github.author(this.#repo);
  }

  close(): Promise<void> {
    return this.#services.mirrors.release(this);
  }

  #privateRemote(own: Remote, url: string): Remote | undefined {
    const name = listedSubmodule(this.#services.privateSubmodules, this.#repo.at, own.url, url);
    return name ? this.#repo.siblingRemote(name, new URL(`${name}.git`, own.url).href) : undefined;
  }

  /** A repository's own time limit is not known until it has been fetched, so the server's applies here. */
  async #sync(remote: Remote): Promise<Mirror> {
    const { mirrors, ceilings, workDir } = this.#services;
    const { job, signal } = this.#run;
    const minutes = Math.min(ceilings.minutes ?? MAX_FETCH_MINUTES, MAX_FETCH_MINUTES);
    const late = AbortSignal.timeout(Math.ceil(Math.max(MIN_FETCH_MS, minutes * 60_000)));
    try {
      const holder = { key: this, dir: workDir };
      return await mirrors.sync(String(job.repository.id), remote, holder, AbortSignal.any([signal, late]));
    } catch (error) {
      if (late.aborted) {
        throw new FatalError(
          'out-of-budget',
          `The repository could not be fetched within the time limit of ${minutes} minutes.`,
          "The operator should check the server's connection to GitHub, and MAX_RUN_MINUTES.",
        );
      }
      if (!(error instanceof GitFailure)) throw error;
      const remedy = 'The operator should check that the server can reach GitHub, and that its disk has space.';
      throw new UserError(`The repository could not be fetched: ${error.stderr.trim()}`, remedy);
    }
  }
}
