import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { NOBODY, type Repository } from './repository.ts';
import { userGit } from './user-git.ts';

/** The status of an untracked picture that `verify --artifacts` wrote, which is no part of the next change. */
const OWN_PICTURE = /^\?\? (.*\/)?\d+-[a-z\d-]+\.(base|head)\.png$/;

/** The paths at which a working tree differs from HEAD, with the files that are new and not ignored. */
export async function findUncommitted(root: string): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'];
  // Paths stay bytes, since they need not be UTF-8. A path that ends in a slash is a repository of its own.
  const status = await userGit(root, args, { encoding: 'latin1', env: { GIT_OPTIONAL_LOCKS: '0' } });
  const paths = status.split('\0').flatMap((record) => (OWN_PICTURE.test(record) ? [] : record.slice('XY '.length)));
  return [...new Set(paths.filter((path) => path && !path.endsWith('/')))];
}

/** The submodules that have edits or new files of their own. No commit of the repository around them can hold those. */
export async function findEditedSubmodules(root: string): Promise<string[]> {
  if (!existsSync(join(root, '.gitmodules'))) return [];
  const args = [
    'status',
    '--porcelain=v2',
    '-z',
    '--no-renames',
    '--untracked-files=normal',
    '--ignore-submodules=none',
  ];
  const status = await userGit(root, args, { env: { GIT_OPTIONAL_LOCKS: '0' } });
  return status.split('\0').flatMap((record) => /^1 .. S.(?:M.|.U) (?:\S+ ){5}(.*)/s.exec(record)?.[1] ?? []);
}

/** A sentence, with the remedy, for each of the submodules that `findEditedSubmodules` found. */
export const describeEditedSubmodules = (paths: string[]): string[] =>
  paths.map((path) => `The uncommitted changes in the submodule ${path} are left out. Commit them there first.`);

/**
 * Commits what `findUncommitted` found on top of `head`, as `git add --all` would with the user's own settings. The
 * objects and the index go to `into`, so nothing is written to the user's repository.
 */
export async function commitWorkingTree(root: string, head: string, paths: string[], into: Repository) {
  const env = { GIT_OBJECT_DIRECTORY: join(into.gitDir, 'objects'), GIT_INDEX_FILE: join(into.gitDir, 'working-tree') };
  const git = (args: string[], input?: Buffer) =>
    userGit(root, ['-c', 'core.splitIndex=false', ...args], { env, input });
  await git(['read-tree', '--no-sparse-checkout', head]);
  await git(
    ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
    Buffer.from(`${paths.join('\0')}\0`, 'latin1'),
  );
  const tree = await git(['write-tree']);
  const date = new Date().toISOString();
  return into.commit({ tree, parents: [head], message: 'Uncommitted changes', author: NOBODY, date });
}
