import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { OBJECT_ID } from './git.ts';
import type { Repository } from './repository.ts';

/** How many more commits are fetched, try by try. The last stands for all. */
const STEPS = [50, 1000, 2 ** 31 - 1];

/** Runs git in the user's clone with their own settings and credentials. */
type UserGit = (...args: string[]) => Promise<string>;

/** Fetches what a shallow clone lacks, such as the single commit that CI checks out. It never moves a local branch. */
export class ShallowClone {
  readonly #repository: Repository;
  readonly #git: UserGit;
  /** What git said when a fetch last failed. */
  failure: string | undefined;

  constructor(repository: Repository, git: UserGit) {
    this.#repository = repository;
    this.#git = git;
  }

  /** The commits at which the history is cut off. None in a full clone. */
  async boundary(): Promise<string[]> {
    const text = await readFile(join(this.#repository.gitDir, 'shallow'), 'utf8').catch(() => '');
    return text.split('\n').filter(Boolean);
  }

  /**
   * Fetches the branch, tag or commit that a revision starts from. Returns the revision as it is then called: a branch
   * that the clone lacks becomes the remote's. Nothing if the remote lacks it too.
   */
  async fetchStart(revision: string): Promise<string | undefined> {
    const [, name = '', ancestry = ''] = /^([^~^]*)(.*)$/s.exec(revision) ?? [];
    const remote = await this.#remote(name);
    const short = name.replace(/^refs\/(heads|remotes)\//, '');
    const branch = short.startsWith(`${remote}/`) ? short.slice(remote.length + 1) : short;
    const tracking = `refs/remotes/${remote}/${branch}`;
    if (await this.#repository.resolve(tracking)) return tracking + ancestry;
    const depth = `--depth=${STEPS[0]}`;
    if (OBJECT_ID.test(name)) return (await this.#fetch(remote, depth, [name])) ? revision : undefined;
    if (await this.#fetch(remote, depth, [`refs/heads/${branch}:${tracking}`])) return tracking + ancestry;
    return (await this.#fetch(remote, depth, [`refs/tags/${name}:refs/tags/${name}`])) ? revision : undefined;
  }

  /** Fetches more and more history until `isEnough`, or until there is no more to be had. */
  async deepenUntil(isEnough: () => Promise<boolean>): Promise<void> {
    for (const step of STEPS) {
      const boundary = await this.boundary();
      if (boundary.length === 0 || (await isEnough())) return;
      const how = step === STEPS.at(-1) ? '--unshallow' : `--deepen=${step}`;
      if (!(await this.#fetch(await this.#remote(), how, boundary))) return;
    }
  }

  /** Whether two commits' merge base is the true one: no line of history that leads to either is cut off above it. */
  async reachesMergeBase(one: string, other: string): Promise<boolean> {
    const base = await this.#repository.mergeBase(one, other);
    if (!base) return false;
    const above = new Set((await this.#repository.git.text(['rev-list', one, other, `^${base}`])).split('\n'));
    return !(await this.boundary()).some((commit) => above.has(commit));
  }

  /** The remote that a revision names, or else the usual one. */
  async #remote(revision = ''): Promise<string> {
    const remotes = (await this.#git('remote')).split('\n');
    const named = remotes.find((remote) => revision.replace(/^refs\/remotes\//, '').startsWith(`${remote}/`));
    return named || (remotes.includes('origin') ? 'origin' : remotes[0] || 'origin');
  }

  #fetch(remote: string, depth: string, refspecs: string[]): Promise<boolean> {
    const options = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--refmap=', depth];
    return this.#git('fetch', ...options, '--', remote, ...refspecs).then(
      () => true,
      (error) => {
        this.failure ??= String(Object(error).stderr).trim().split('\n')[0];
        return false;
      },
    );
  }
}
