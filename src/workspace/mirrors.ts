import { existsSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Git } from './git.ts';
import { fetchRefs, type Remote } from './remote.ts';
import { Repository } from './repository.ts';

export interface Mirror {
  repository: Repository;
  /** Each branch's head, as of this fetch. */
  branches: Map<string, string>;
}

/** Bare copies of repositories' branches and tags, kept so that a run fetches only what is new. */
export class Mirrors {
  readonly #dir: string;
  readonly #fetching = new Map<string, Promise<unknown>>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Fetches of one mirror take turns, since git locks its refs. */
  sync(name: string, remote: Remote, signal: AbortSignal): Promise<Mirror> {
    const earlier = this.#fetching.get(name);
    const gitDir = join(this.#dir, `${name}.git`);
    const synced = (earlier ?? prepare(gitDir)).then(() => fetchInto(gitDir, remote, signal));
    this.#fetching.set(
      name,
      synced.catch(() => prepare(gitDir)).catch(() => undefined),
    );
    return synced;
  }
}

/** Makes the mirror, or clears the locks that an interrupted git left in it. No other git is writing to it now. */
async function prepare(gitDir: string): Promise<void> {
  if (existsSync(gitDir)) {
    const locks = (await readdir(gitDir, { recursive: true })).filter((path) => path.endsWith('.lock'));
    await Promise.all(locks.map((path) => rm(join(gitDir, path), { force: true })));
  }
  await mkdir(gitDir, { recursive: true });
  await new Git(gitDir).text(['init', '--bare', '--quiet', gitDir]);
}

async function fetchInto(gitDir: string, remote: Remote, signal: AbortSignal): Promise<Mirror> {
  const repository = new Repository(gitDir);
  await fetchRefs(repository, remote, ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'], signal);
  return { repository, branches: await repository.branches() };
}
