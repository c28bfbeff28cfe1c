import { tmpdir } from 'node:os';
import { errorMessage, UserError } from '../config/user-error.ts';
import { branchNames } from './branch-names.ts';
import { ShallowClone } from './deepen.ts';
import { findDefaultBranch } from './default-branch.ts';
import { cloneSources } from './external/from-clone.ts';
import type { ExternalSources } from './external/sources.ts';
import type { FetchHost } from './external/submodule-fetch.ts';
import { Git, GitFailure } from './git.ts';
import { fetchMissing, requireChangedFiles } from './partial-clone.ts';
import { type Identity, Repository } from './repository.ts';
import { userGit } from './user-git.ts';
import { describeEditedSubmodules, findEditedSubmodules, findUncommitted } from './working-tree.ts';
import { Workspace } from './workspace.ts';

/** The user's own repository. Patchproof reads its commits, and adds nothing to it but a new branch, and what a shallow or partial clone lacks. */
export class LocalRepository {
  readonly repository: Repository;
  readonly root: string;
  readonly #own: Repository;
  /** The commits that the user's revisions have led to. */
  readonly #named = new Set<string>();
  /** Those of them that are changes to be judged. */
  readonly #heads = new Set<string>();
  readonly #shallow: ShallowClone;

  private constructor(commonDir: string, gitDir: string, root: string) {
    this.repository = new Repository(commonDir);
    // In a linked worktree, HEAD is not the common directory's.
    this.#own = new Repository(gitDir);
    this.root = root;
    this.#shallow = new ShallowClone(this.repository, (...args) => userGit(root, args));
  }

  /** Opens the repository that `cwd` lies in. */
  static async find(cwd: string): Promise<LocalRepository> {
    const ask = (...args: string[]) => userGit(cwd, ['rev-parse', '--path-format=absolute', ...args]);
    try {
      const [commonDir = '', gitDir = ''] = (await ask('--git-common-dir', '--git-dir')).split('\n');
      return new LocalRepository(commonDir, gitDir, await ask('--show-toplevel').catch(() => gitDir));
    } catch (error) {
      throw new UserError(
        `No git repository can be used here: ${(Object(error).stderr || errorMessage(error)).trim()}`,
        'Run this inside the repository.',
      );
    }
  }

  /** The commit that a revision names, or a `UserError`. `option` is how the user gave the revision, for the message. */
  async resolveCommit(revision: string, option: string): Promise<string> {
    const commit = (await this.#resolve(revision)) ?? (await this.#fetchRevision(revision));
    if (commit) {
      this.#named.add(commit);
      return commit;
    }
    if (!(await this.#own.resolve('HEAD')))
      throw new UserError('This repository has no commits yet.', 'Make a first commit.');
    throw new UserError(
      `${option} ${revision} names no commit here.`,
      `Check its spelling, or fetch it first${await this.#shallowHint()}.`,
    );
  }

  /**
   * The head, and the merge base that it is measured against. `target` is the commit of the base, which is called `name`.
   * If no revision is given, the `uncommitted` paths are part of the change, and `leftOut` says what of the working tree is not.
   */
  async range(options: { base?: string; head?: string }) {
    const { head: headName = 'HEAD' } = options;
    const head = await this.resolveCommit(headName, '--head');
    const name = options.base ?? (await this.#pullRequestBase()) ?? (await findDefaultBranch(this.root));
    const target = await this.resolveCommit(name, '--base');
    if (head !== target) this.#heads.add(head);
    await this.#shallow.deepenUntil(() => this.#shallow.reachesMergeBase(target, head));
    const base = await this.repository.mergeBase(target, head);
    if (!base) {
      throw new UserError(
        `${name} and ${headName} share no history here.`,
        `Choose a base that the change comes from${await this.#shallowHint()}.`,
      );
    }
    await fetchMissing(this.root, [base, head]);
    await requireChangedFiles(this.root, base, head);
    const isWorkingTree = !options.base && !options.head && this.root !== this.#own.gitDir;
    const uncommitted = isWorkingTree ? await findUncommitted(this.root) : [];
    const leftOut = isWorkingTree ? describeEditedSubmodules(await findEditedSubmodules(this.root)) : [];
    if (base === head && uncommitted.length === 0) {
      const remedy = isWorkingTree
        ? (leftOut[0] ?? 'Nothing is uncommitted either. To judge the last commit, give --base HEAD~1.')
        : 'Commit the change first, and give as --base what it is to be merged into, such as main or HEAD~1.';
      throw new UserError(`${headName} has no commit that ${name} lacks.`, remedy);
    }
    return { base, head, target, name, uncommitted, leftOut };
  }

  /** A workspace with the history of the revisions resolved so far. Stashes and other branches stay out of reach. */
  async openWorkspace(host: FetchHost, signal: AbortSignal): Promise<Workspace> {
    await fetchMissing(this.root, [...this.#named]);
    const bases = [...this.#named].filter((commit) => !this.#heads.has(commit));
    const sources = (await this.externalSources(host, signal))(bases);
    return Workspace.isolate(tmpdir(), this.repository, [...this.#named], signal, sources);
  }

  /** Returns a function that gives this clone's submodules and Git LFS files to a workspace for changes to `bases`. */
  async externalSources(host: FetchHost, signal: AbortSignal): Promise<(bases: string[]) => ExternalSources> {
    const origin = await userGit(this.root, ['remote', 'get-url', 'origin']).catch(() => undefined);
    const clone = { repository: this.repository, gitDir: this.#own.gitDir, root: this.root, origin };
    return (bases) => cloneSources(clone, bases, host, signal);
  }

  /** The repository of each remote, as `owner/name`. */
  async remoteNames(): Promise<string[]> {
    const listed = await userGit(this.root, ['remote', '--verbose']);
    return [...listed.matchAll(/([\w.-]+\/[\w.-]+?)(?:\.git)?\/? \(fetch\)/g)].map(([, name = '']) => name);
  }

  async hasUncommittedChanges(): Promise<boolean> {
    const git = new Git(this.root, { GIT_DIR: this.#own.gitDir, GIT_WORK_TREE: this.root, GIT_OPTIONAL_LOCKS: '0' });
    const status = git.text(['status', '--porcelain', '--untracked-files=no', '--ignore-submodules']);
    return status.then(Boolean, () => false);
  }

  /** Who the user commits as, by their own git settings. */
  async identity(): Promise<Identity | undefined> {
    const [name, email] = await Promise.all(
      ['user.name', 'user.email'].map((key) => userGit(this.root, ['config', '--get', key]).catch(() => undefined)),
    );
    return name && email ? { name, email } : undefined;
  }

  /** Copies a commit out of a workspace onto a branch that does not exist yet, and returns the branch's name. */
  async addBranch(from: Repository, commit: string, stem: string): Promise<string> {
    const existing = [...(await this.repository.refs()).branches.keys()];
    const names = branchNames(stem, existing);
    let branch = names.next().value;
    while (existing.includes(branch)) branch = names.next().value;
    const options = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
    await this.repository.git.text(['fetch', ...options, '--', from.gitDir, `${commit}:refs/heads/${branch}`]);
    return branch;
  }

  /** In GitHub Actions, the branch that the pull request goes into. A clone of some other repository may have none such. */
  async #pullRequestBase(): Promise<string | undefined> {
    if (!process.env.GITHUB_BASE_REF) return undefined;
    const name = `origin/${process.env.GITHUB_BASE_REF}`;
    return ((await this.#resolve(name)) ?? (await this.#fetchRevision(name))) && name;
  }

  #resolve(revision: string): Promise<string | undefined> {
    return this.#own.resolve(revision).catch((error) => {
      if (!(error instanceof GitFailure)) throw error;
      return undefined;
    });
  }

  /** Resolves a revision that lies beyond a shallow clone's history. */
  async #fetchRevision(given: string): Promise<string | undefined> {
    if ((await this.#shallow.boundary()).length === 0) return undefined;
    const hasStart = await this.#resolve(given.replace(/[~^].*/s, ''));
    const revision = hasStart ? given : await this.#shallow.fetchStart(given);
    if (!revision) return undefined;
    await this.#shallow.deepenUntil(async () => (await this.#resolve(revision)) !== undefined);
    return this.#resolve(revision);
  }

  async #shallowHint(): Promise<string> {
    if ((await this.#shallow.boundary()).length === 0) return '';
    const { failure = 'it brought nothing' } = this.#shallow;
    return `. This is a shallow clone, and a fetch did not help (${failure}). Run \`git fetch --unshallow\`, or check out with \`fetch-depth: 0\``;
  }
}
