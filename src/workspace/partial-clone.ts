import { UserError } from '../config/user-error.ts';
import { missingIn } from './reachable.ts';
import { userGit } from './user-git.ts';

/** The objects that a clone lacks of these commits' trees. Asking fetches nothing. */
async function findMissing(root: string, commits: string[]): Promise<string[]> {
  return missingIn(await userGit(root, ['rev-list', '--objects', '--missing=print', '--no-walk', ...commits]));
}

/**
 * Fetches what a partial clone lacks of these commits' trees, as checking them out would. What cannot be had stays missing,
 * and checkouts go without it.
 */
export async function fetchMissing(root: string, commits: string[]): Promise<void> {
  const promisors = await userGit(root, ['config', '--get-regexp', '^remote\\..*\\.promisor$']).catch(() => '');
  const [, remote] = /^remote\.(.+)\.promisor true$/m.exec(promisors) ?? [];
  if (!remote) return;
  const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--recurse-submodules=no', '--filter=blob:none'];
  const fetch = ['-c', 'fetch.negotiationAlgorithm=noop', 'fetch', ...options, '--stdin', '--', remote];
  // A clone without trees learns of its files only once it has those.
  for (let round = 0; round < 2; round++) {
    const missing = await findMissing(root, commits);
    if (missing.length === 0) return;
    const input = Buffer.from(`${missing.join('\n')}\n`);
    await userGit(root, fetch, { input, env: { GIT_TERMINAL_PROMPT: '0' } }).catch(() => undefined);
  }
}

/** Throws a `UserError` if a file that the change touches is missing on either side. */
export async function requireChangedFiles(root: string, base: string, head: string): Promise<void> {
  const missing = await findMissing(root, [base, head]);
  if (missing.length === 0) return;
  const changes = (await userGit(root, ['diff-tree', '-r', '--no-renames', base, head])).split('\n');
  const [, path] = changes.find((line) => missing.some((oid) => line.includes(oid)))?.split('\t') ?? [];
  if (!path) return;
  throw new UserError(
    `The change touches ${path}, whose content is not in this clone.`,
    'Run `git fetch --refetch`, or clone it anew.',
  );
}
