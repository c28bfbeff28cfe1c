import { fileName } from '../text/lines.ts';
import type { Ecosystem } from './api.ts';
import { findCalls, installers } from './calls.ts';
import { ECOSYSTEMS, matcher } from './index.ts';
import { rebase } from './rebase.ts';
import { type Call, distinct } from './shared/calls.ts';
import { isInside, joinPath, nearest, parentFolder, pathBetween } from './shared/folders.ts';
import type { Project, Step } from './shared/project.ts';
import type { Tree } from './shared/tree.ts';

export { isInstall, withoutInstalls } from './calls.ts';
export { enterProjects } from './rebase.ts';

/** How many folders below the root each ecosystem looks into. */
export const MAX_PROJECTS = 40;

/** Folders whose manifests belong to samples, test data, documentation or other people's code. `email-templates` is a package. */
const NOT_THE_PRODUCT =
  /(^|\/)([._][^/]*|[^/]*\{\{[^/]*|([\w.-]*[-_])?(examples?|samples?|fixtures?|template|templates(?=\/)|test[-_]?data)|templates|demos?|playgrounds?|starters?|tutorials?|docs?|documentation|tests?|specs?|e2e|bench(es|marks?)?|fuzz|vendor(ed)?|(third|3rd)[-_]?party|extern(als?)?|deps|node_modules|site-packages|dist|src\/(it|main))(\/|$)/i;

/** Whether a file of this name makes its folder the root of a project. */
export const makesProject = matcher(({ files }) => files?.manifests);

export const isProductFolder = (dir: string): boolean => !NOT_THE_PRODUCT.test(dir);

/** What `findProjects` makes of a tree. */
export interface FoundProjects {
  /** In the order of the ecosystems, and within each from the root down. */
  projects: Project[];
  /** The steps that only install, and whose work the projects' installs do. */
  covered: Step[];
  /** A sentence for each ecosystem that has more projects than are looked at. */
  leftOut: string[];
}

/**
 * The projects of a tree, in any folder. `steps` are the repository's own commands: their installs replace the detected
 * ones, and what the others would fetch as they go is fetched by the install. `setup` is the configured `setup:`.
 * `isAlone` is whether the steps are those of one job, which has the installs to itself.
 */
export function findProjects(
  tree: Tree,
  { setup, steps = [], isAlone = false }: { setup?: string; steps?: Step[]; isAlone?: boolean } = {},
): FoundProjects {
  const read = steps.map((step) => findCalls(tree, step));
  const calls = read.flatMap((one) => one.calls.map((call) => ({ ...call, isAlone })));
  const found = ECOSYSTEMS.map((ecosystem) => ({
    id: ecosystem.id,
    ...projectsIn(tree, ecosystem, setup, calls),
  }));
  const all = found.flatMap(({ projects }) => projects);
  const tested = all.filter(({ isFallback, checks }) => !isFallback && checks.some(({ kind }) => kind === 'test'));
  const projects = all.filter(({ isFallback, dir }) => !isFallback || dir === '' || !nearest(tested, dir));
  const isTaken = (call: Call) =>
    installers(call).every((id) => found.some((one) => one.id === id && one.projects.length > 0));
  return {
    projects: projects.map((project) => rebase({ ...project, uses: reachedFrom(project, projects) })),
    covered: steps.filter((_, index) => read[index]?.onlyInstalls && read[index].calls.every(isTaken)),
    leftOut: found.flatMap(({ id, skipped: [first, ...rest] }) =>
      first
        ? `Only ${MAX_PROJECTS} ${id} projects are looked at, which leaves out ${first}${rest.length > 0 ? ` and ${rest.length} more` : ''}. Name their commands under "checks:" in .github/agent.yml.`
        : [],
    ),
  };
}

function projectsIn(tree: Tree, ecosystem: Ecosystem, setup: string | undefined, calls: Call[]) {
  const detect = (dir: string, own: Call[]) =>
    ecosystem.detect?.(tree.within(dir), dir === '' ? setup : undefined, own);
  const { roots, skipped } = findRoots(tree, ecosystem, calls, (dir) => detect(dir, []));
  // A command outside the only project, such as one that names its files from the root, is meant for it.
  const owner = ({ cwd }: Call) => (nearest(roots, cwd) ?? (roots.length === 1 ? roots[0] : undefined))?.dir ?? '';
  const installed = (call: Call) =>
    (ecosystem.commands?.installsTogether?.(call) ?? []).map((folder) => joinPath(call.cwd, folder));
  const projects = distinct(['', ...roots.map(({ dir }) => dir)]).flatMap((dir) => {
    // A project that is installed from a folder above runs in that folder's environment, and so needs all of its installs.
    const outer = new Set(calls.filter((call) => installed(call).includes(dir)).map(owner));
    const own = calls.filter((call) => owner(call) === dir || (outer.has(owner(call)) && isInside(dir, owner(call))));
    const project = own.length > 0 ? detect(dir, own) : roots.find((root) => root.dir === dir);
    if (!project) return [];
    const checks = NOT_THE_PRODUCT.test(dir) ? [] : project.checks;
    const manifest = tree.paths.find((path) => ecosystem.roots?.test(fileName(path)) && parentFolder(path) === dir);
    return {
      ...project,
      checks,
      uses: distinct([...project.uses, ...own.flatMap(installed).filter((folder) => folder !== '')]),
      ...(manifest && { from: { path: manifest } }),
      ...(ecosystem.isFallback && { isFallback: true }),
    };
  });
  return { projects: [...projects, ...[ecosystem.companion?.(tree, calls) ?? []].flat()], skipped };
}

/** The projects that an ecosystem's manifests make, without the members of workspaces. */
function findRoots(
  tree: Tree,
  { roots: names }: Ecosystem,
  calls: Call[],
  detect: (dir: string) => Project | undefined,
) {
  const depth = (dir: string) => dir.split('/').length;
  const folders = distinct(tree.paths.filter((path) => names?.test(fileName(path))).map(parentFolder))
    .filter((dir) => dir !== '' && (!NOT_THE_PRODUCT.test(dir) || calls.some(({ cwd }) => cwd === dir)))
    .sort((a, b) => depth(a) - depth(b));
  const roots: Project[] = [];
  const skipped: string[] = [];
  let looked = 0;
  for (const dir of ['', ...folders]) {
    if (roots.some((root) => isInside(dir, root.dir) && root.includes?.(pathBetween(root.dir, dir)))) continue;
    if (looked++ > MAX_PROJECTS) skipped.push(dir);
    else roots.push(...[detect(dir) ?? []].flat());
  }
  return { roots, skipped };
}

/** The paths outside a project that it uses, itself or through other projects. */
function reachedFrom(project: Project, projects: Project[]): string[] {
  const reached = new Set(project.uses);
  for (const path of reached) {
    const ofKind = projects.filter(({ kind }) => kind === project.kind);
    for (const further of nearest(ofKind, path)?.uses ?? []) reached.add(further);
  }
  return [...reached].filter((path) => !/^\.\.(\/|$)/.test(path) && path !== project.dir);
}
