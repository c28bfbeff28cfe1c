import { collect } from '../ecosystems/index.ts';
import { enterProjects, findProjects } from '../ecosystems/projects.ts';
import { distinct } from '../ecosystems/shared/calls.ts';
import { changeFolder, isInside, joinPath, parentFolder, pathBetween } from '../ecosystems/shared/folders.ts';
import type { SetupStep } from '../ecosystems/shared/project.ts';
import { hasPlaceholder } from '../ecosystems/shared/registries.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import type { ChangedDependency } from '../policy/dependencies.ts';
import { isLockfile } from '../policy/generated.ts';
import { fileName } from '../text/lines.ts';
import type { Change, Repository, TreeEntry } from '../workspace/repository.ts';
import { type CheckRun, notRun } from './runs.ts';

const RELOCKS = collect(({ dependencies }) => dependencies?.relock);

/** The names of the lockfiles that `relockSteps` can complete from the manifests alone. */
export const RELOCKED = RELOCKS.flatMap(({ lockfiles = [] }) => lockfiles);

/** Whether a path is one of those lockfiles, in any project's folder. */
export const isRelocked = (path: string): boolean => RELOCKED.includes(fileName(path));

const NAMES_TOKEN =
  "The lockfile would name a registry by an address that holds the server's token, which is never committed. " +
  'Give the server that token as a login, apart from the address, or update the lockfile by hand.';

/** The outcome of updating a commit's lockfiles. */
export interface Relocked {
  /** Those that changed. */
  lockfiles: TreeEntry[];
  broken?: CheckRun;
}

/** The commands that bring a tree's lockfiles in line with its manifests. None runs an install script. */
export function relockSteps(tree: Tree, changed: ChangedDependency[]): SetupStep[] {
  const requests = changed.map(({ name, spec, flag }) => ({ name, spec, path: flag.path ?? '' }));
  const { projects } = findProjects(tree);
  return distinct(['', ...projects.map(({ dir }) => dir)]).flatMap((dir) => {
    const own = requests.flatMap((one) =>
      isInside(one.path, dir) ? { ...one, path: pathBetween(dir, one.path) } : [],
    );
    if (own.length === 0 && requests.length > 0) return [];
    const enter = [...enterProjects(projects, dir), ...changeFolder('', dir)];
    return RELOCKS.flatMap(({ steps }) => steps(tree.within(dir), own)).map((step) => ({
      ...step,
      cwd: dir,
      prelude: [...enter, ...step.prelude],
    }));
  });
}

/** The lockfiles among what `relockSteps` wrote, without the server's mirrors, which the repository's CI cannot reach. */
export async function portableLockfiles(repository: Repository, commit: string, written: Change[]): Promise<Relocked> {
  const read = async (path: string) => (await repository.read(commit, path))?.toString() ?? '';
  const isKept = (path: string) =>
    isLockfile(path) || RELOCKS.some(({ manifests }) => manifests?.includes(fileName(path)));
  const lockfiles: TreeEntry[] = [];
  for (const { after: entry } of written) {
    if (entry?.mode !== '100644' || !isKept(entry.path)) continue;
    const text = (await repository.blobs([entry.oid]))[0]?.toString() ?? '';
    const lockfile = { name: fileName(entry.path), text, before: await read(entry.path) };
    const readBeside = (path: string) => read(joinPath(parentFolder(entry.path), path));
    const answers = await Promise.all(RELOCKS.map(({ withoutMirrors }) => withoutMirrors?.(lockfile, readBeside)));
    const portable = answers.find(Boolean) ?? text;
    if (typeof portable !== 'string') return refused(portable.command, portable.problem);
    if (hasPlaceholder(portable) && !hasPlaceholder(lockfile.before))
      return refused(`update ${entry.path}`, NAMES_TOKEN);
    if (portable === text) lockfiles.push(entry);
    else if (portable !== lockfile.before) lockfiles.push({ ...entry, oid: await repository.writeBlob(portable) });
  }
  return { lockfiles };
}

function refused(command: string, problem: string): Relocked {
  const run = notRun({ state: 'head', name: 'setup', kind: 'setup', command });
  return { lockfiles: [], broken: { ...run, logTail: problem } };
}
