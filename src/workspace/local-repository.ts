import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { errorMessage, UserError } from '../config/user-error.ts';
import { branchNames } from './branch-names.ts';
import { Git, GitFailure } from './git.ts';
import { type Identity, Repository } from './repository.ts';
import { Workspace } from './workspace.ts';

/** Runs git as the user would, with their settings, which `Git` shuts out. */
async function userGit(cwd: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)('git', args, { cwd })).stdout.replace(/\n$/, '');
}

/** The user's own repository. Patchproof reads its commits, and adds nothing to it but a new branch. */
export class LocalRepository {
  readonly repository: Repository;
  readonly root: string;
  readonly #own: Repository;
  /** The commits that the user's revisions have led to. */
  readonly #named = new Set<string>();

  private constructor(commonDir: string, gitDir: string, root: string) {
    this.repository = new Repository(commonDir);
    // In a linked worktree, HEAD is not the common directory's.
    this.#own = new Repository(gitDir);
    this.root = root;
  }

  /** Opens the repository that `cwd` lies in. */
  static async find(cwd: string): Promise<LocalRepository> {
    const ask = (...args: string[]) => userGit(cwd, 'rev-parse', '--path-format=absolute', ...args);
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
    const commit = await this.#own.resolve(revision).catch((error) => {
      if (!(error instanceof GitFailure)) throw error;
    });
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

  /** The head, and the merge base that it is measured against. */
  async range(options: { base: string; head: string }): Promise<{ base: string; head: string; target: string }> {
    const head = await this.resolveCommit(options.head, '--head');
    const target = await this.resolveCommit(options.base, '--base');
    const base = await this.repository.mergeBase(target, head);
    if (!base) {
      throw new UserError(
        `${options.base} and ${options.head} share no history here.`,
        `Choose a base that the change comes from${await this.#shallowHint()}.`,
      );
    }
    if (base === head) {
      const remedy =
        'Commit the change first, and give as --base what it is to be merged into, such as main or HEAD~1.';
      throw new UserError(`${options.head} has no commit that ${options.base} lacks.`, remedy);
    }
    return { base, head, target };
  }

  /** A workspace with the history of the revisions resolved so far. Stashes and other branches stay out of reach. */
  openWorkspace(signal?: AbortSignal): Promise<Workspace> {
    return Workspace.isolate(tmpdir(), this.repository, [...this.#named], signal);
  }

  async hasUncommittedChanges(): Promise<boolean> {
    const git = new Git(this.root, { GIT_DIR: this.#own.gitDir, GIT_WORK_TREE: this.root, GIT_OPTIONAL_LOCKS: '0' });
    const status = git.text(['status', '--porcelain', '--untracked-files=no', '--ignore-submodules']);
    return status.then(Boolean, () => false);
  }

  /** Who the user commits as, by their own git settings. */
  async identity(): Promise<Identity | undefined> {
    const [name, email] = await Promise.all(
      ['user.name', 'user.email'].map((key) => userGit(this.root, 'config', '--get', key).catch(() => undefined)),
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

  async #shallowHint(): Promise<string> {
    const shallow = (await this.repository.git.text(['rev-parse', '--is-shallow-repository'])) === 'true';
    return shallow ? '. This is a shallow clone: run `git fetch --unshallow`' : '';
  }
}
