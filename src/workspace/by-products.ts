import { posix } from 'node:path';
import { collect } from '../ecosystems/index.ts';
import { fileRole } from '../policy/file-roles.ts';
import { pathMatcher } from '../policy/paths.ts';
import type { Repository } from './repository.ts';

/** What tools leave behind in repositories that forgot to ignore it. Tracked files are not affected. */
const BY_PRODUCTS = new Set([
  'lcov.info',
  'lcov-report/',
  '/coverage',
  '/coverage.xml',
  ...collect(({ files }) => files?.byProducts),
]);
/** Some projects give these names to their source, so they count only where they are not tracked. */
const AT_THE_ROOT = [...BY_PRODUCTS].filter((line) => line.startsWith('/')).map((line) => line.slice(1));

/** The usual by-products, as lines of a `.gitignore` for a commit. */
export async function usualByProducts(repository: Repository, commit: string): Promise<string[]> {
  const tracked = await repository.git.records(['ls-tree', '-z', '--name-only', commit, '--', ...AT_THE_ROOT], {
    about: [commit],
  });
  return [...BY_PRODUCTS].filter((line) => !tracked.some((name) => line === `/${name}`));
}

/**
 * `tree` without the new files that running the checks would make anyway. `findLeft` says what they leave on the base,
 * where whole suites are worth running only for an unplanned file that is no test. `planned` are the plan's files, which may claim one.
 */
export async function withoutByProducts(
  repository: Repository,
  {
    start,
    tree,
    findLeft,
    planned,
  }: { start: string; tree: string; findLeft(whole: boolean): Promise<string[]>; planned: string[] },
): Promise<string> {
  const changes = await repository.changes(start, tree);
  const unplanned = changes.filter(({ status, path }) => status === 'added' && !planned.includes(path));
  const left = await findLeft(unplanned.some(({ path }) => fileRole(path) !== 'test'));
  if (left.length === 0) return tree;
  const trackedFolders = await repository.git.records(['ls-tree', '-r', '-d', '-z', '--name-only', start]);
  // A report's name often holds a time or a process id, so a folder that only the checks make counts as a whole.
  const folders = new Set(left.map((path) => posix.dirname(path)));
  for (const folder of ['.', ...trackedFolders]) folders.delete(folder);
  const [files, inScope] = [new Set(left), pathMatcher(planned)];
  const junk = unplanned.filter(({ path }) => files.has(path) || (folders.has(posix.dirname(path)) && !inScope(path)));
  return repository.editTree(
    tree,
    junk.map(({ path }) => ({ path, remove: true })),
  );
}
