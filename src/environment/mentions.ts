import { isInside, joinPath, parentFolder, pathBetween } from '../ecosystems/shared/folders.ts';
import { type Repository, SYMLINK_MODE } from '../workspace/repository.ts';
import type { Environment } from './environment.ts';

/** Prose, and tests that need a browser. No check here reads them. */
const UNRUN = /\.md$|playwright|cypress|\be2e\b/;

/**
 * The folders, of projects and of checks, in which some file names a changed project by a relative path or links into it, as an import
 * across projects does that no manifest declares.
 */
export async function findMentions(
  repository: Repository,
  commit: string,
  { projects, checks }: Environment,
  changed: string[],
): Promise<string[]> {
  const folders = [...new Set([...projects.map(({ dir }) => dir), ...checks.map(({ cwd }) => cwd)])].filter(Boolean);
  const reached = new Set(folders.filter((dir) => changed.some((path) => isInside(path, dir))));
  const links = reached.size < folders.length ? await readLinks(repository, commit) : [];
  // Each folder that is added is looked for in its turn.
  for (const target of reached) {
    const leading = links.filter(({ to }) => isInside(to, target) || isInside(target, to));
    for (const dir of folders) if (leading.some(({ path }) => isInside(path, dir))) reached.add(dir);
    const others = folders.filter((dir) => !reached.has(dir));
    for (const [pattern, alike] of Map.groupBy(others, (dir) => pathPattern(pathBetween(dir, target)))) {
      const args = ['grep', '-l', '-z', '-I', '-E', '-e', pattern, commit, '--', ...alike];
      const files = ((await repository.git.textOrNothing(args)) ?? '')
        .split('\0')
        .map((name) => name.slice(commit.length + 1));
      const mentions = (dir: string) =>
        files.some((path) => isInside(path, dir) && !UNRUN.test(path.slice(dir.length)));
      for (const dir of alike.filter(mentions)) reached.add(dir);
    }
  }
  return [...reached];
}

/** Each symbolic link of a commit, with the path that it leads to. */
async function readLinks(repository: Repository, commit: string): Promise<{ path: string; to: string }[]> {
  const links = (await repository.entries(commit)).filter(({ mode }) => mode === SYMLINK_MODE);
  const targets = await repository.blobs(links.map(({ oid }) => oid));
  return links.map(({ path }, at) => ({ path, to: joinPath(parentFolder(path), String(targets[at])) }));
}

/** Matches a relative path that is written whole, or in pieces such as `join(here, '..', 'lib')` and `here.parent / 'lib'`. */
function pathPattern(path: string): string {
  const names = path.split('/').flatMap((name) => (name === '..' ? [] : name.replace(/[.*+?^$()[{|\\]/g, '\\$&')));
  // A hidden folder below it holds state, and no code.
  const down = `${names.join(`(/|["'][ ,/]+["'])`)}($|[^/[:alnum:]_-]|/$|/[^.])`;
  return path.startsWith('../') ? `(\\.\\./|(\\.\\.["']|parent|dirname|ROOT|root).*["'])${down}` : down;
}
