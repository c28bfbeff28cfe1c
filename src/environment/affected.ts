import { ECOSYSTEMS, syntaxFor } from '../ecosystems/index.ts';
import { isInside, nearest } from '../ecosystems/shared/folders.ts';
import type { Project } from '../ecosystems/shared/project.ts';
import { isProse } from '../policy/documentation.ts';
import { kindsIn } from './commands.ts';
import type { Environment } from './environment.ts';
import { type Check, withPrerequisites } from './parts.ts';

/** No check reads such a file. */
const isUnread = (path: string) => isProse(path) || /(^|\/)CODEOWNERS$/.test(path);

/** Whether a change lies in a project, or in something that its manifest says it uses. */
export function reaches(changed: string[], { dir, uses }: Pick<Project, 'dir' | 'uses'>): boolean {
  return changed.some((path) => [dir, ...uses].some((folder) => isInside(path, folder)));
}

/** Whether a file is code of one of the `others`, in a language that is not a project's. Several may share a folder. */
function isOthersCode(path: string, project: Project, others: Project[]): boolean {
  const syntaxOf = ({ kind }: Project) => ECOSYSTEMS.find(({ commands }) => commands?.programs?.[kind])?.syntax;
  const [written, own] = [syntaxFor(path), syntaxOf(project)];
  const mayBeExtension = ECOSYSTEMS.some(({ syntax, writesExtensions }) => writesExtensions && syntax === written);
  if (!written || !own || written === own || mayBeExtension) return false;
  return others.some((other) => syntaxOf(other) === written && isInside(path, other.dir));
}

/** Whether a change lies in a project or a folder itself, and not only in other projects that share its folder or lie below the root. */
export function liesIn(changed: string[], place: Project | string, projects: Project[]): boolean {
  const { dir, uses } = typeof place === 'string' ? { dir: place, uses: [] } : place;
  const others = projects.filter((other) => other !== place);
  const isBelow = (path: string) => others.some((other) => other.dir !== '' && isInside(path, other.dir));
  const isOwn = (path: string) => isInside(path, dir) && !(dir === '' && (isBelow(path) || isUnread(path)));
  return changed
    .filter((path) => typeof place === 'string' || !isOthersCode(path, place, others))
    .some((path) => isOwn(path) || uses.some((folder) => isInside(path, folder)));
}

/** The projects that a check is about. A script's may be any in its folder. */
export function projectsOf({ project, cwd, command }: Check, projects: Project[]): Project[] {
  if (project) return projects.filter(({ name }) => name === project);
  const here = projects.filter(({ dir }) => dir === nearest(projects, cwd)?.dir);
  const named = here.filter(({ kind }) => kindsIn(command).includes(kind));
  return named.length > 0 ? named : here;
}

/**
 * An environment without the projects that a change cannot affect. A file outside the folders of all projects and workspaces may affect any.
 * `mentioned` are the folders whose files name the changed projects by a relative path.
 */
export function affectedBy(environment: Environment, changed: string[], mentioned: string[] = []): Environment {
  const { projects, configured } = environment;
  const workspaces = [...environment.checks, ...environment.spare].flatMap(({ project, cwd }) =>
    project && cwd !== '' ? { dir: cwd, uses: [] } : [],
  );
  const below = [...projects.filter(({ dir }) => dir !== ''), ...workspaces];
  const paths = changed.filter((path) => !isUnread(path) || nearest(below, path));
  if (configured || paths.length === 0 || paths.some((path) => !nearest(below, path))) return environment;
  const touched = below.filter((project) => reaches(paths, project));
  // A step may lead into another project, as `PYTHONPATH: ../lib` does.
  const naming = environment.checks.filter((check) => touched.some(({ dir }) => namesFolder(check, dir)));
  const handsOn = naming.filter(({ keepsEdits }) => keepsEdits).map(({ job }) => job);
  const leading = environment.checks.filter((check) => naming.includes(check) || handsOn.includes(check.job));
  const isLinked = (dir: string) => mentioned.includes(dir) || leading.some(({ cwd }) => isInside(cwd, dir));
  const isAffected = (project: Project) => reaches(paths, project) || isLinked(project.dir);
  // A job may work in a folder whose language has no ecosystem.
  const isElsewhere = ({ cwd }: Check) =>
    cwd !== '' &&
    !isLinked(cwd) &&
    !projects.some(({ dir }) => isInside(dir, cwd) || (dir !== '' && isInside(cwd, dir))) &&
    !projects.some(({ dir, isCompanion }) => dir === '' && !isCompanion);
  const narrowed = withoutChecks(
    { ...environment, checks: environment.checks.filter((check) => !isElsewhere(check)) },
    projects.filter((project) => !isAffected(project)),
  );
  const checks = [...narrowed.checks, ...narrowed.spare];
  // What the change reaches has no tests of its own, so others' may well be its tests.
  if (!checks.some(({ kind }) => kind === 'test')) return environment;
  const idle = projects.filter((project) => !isAffected(project) && !checks.some((check) => mayUse(check, project)));
  const skipped = environment.checks.filter((check) => !checks.includes(check) && !check.housekeeping);
  const folders = new Set([
    ...idle.flatMap(({ checks, dir }) => (checks.length > 0 ? dir : [])),
    ...skipped.map(({ cwd }) => nearest(below, cwd)?.dir ?? cwd),
  ]);
  return {
    ...withoutInstall(narrowed, idle),
    leftOut: [
      ...environment.leftOut,
      ...[...folders].map((name) => ({ name, reason: "is out of this change's reach", isCheck: true })),
    ],
  };
}

/** An environment in which some projects are neither set up nor checked. */
export function withoutProjects(environment: Environment, gone: Project[]): Environment {
  return withoutInstall(environment.configured ? environment : withoutChecks(environment, gone), gone);
}

function withoutChecks(environment: Environment, gone: Project[]): Environment {
  const { projects, checks, spare } = environment;
  const isOfGone = (check: Check) => {
    const own = projectsOf(check, projects);
    return own.length > 0 && own.every((one) => gone.some(({ name }) => name === one.name));
  };
  // A job's earlier steps stay wherever they are, since its later ones were written to follow them.
  const ofJobs = withPrerequisites(
    checks,
    checks.flatMap((check) => (check.job && !check.housekeeping && !isOfGone(check) ? check.name : [])),
  );
  return {
    ...environment,
    checks: checks.filter((check) => (check.job ? ofJobs.includes(check) : !isOfGone(check))),
    spare: spare.filter((check) => !isOfGone(check)),
  };
}

function withoutInstall(environment: Environment, gone: Project[]): Environment {
  const isGone = ({ name }: Project) => gone.some((one) => one.name === name);
  const without = ({ projects, link }: Pick<Environment, 'projects' | 'link'>) => ({
    projects: projects.filter((project) => !isGone(project)),
    link: link.filter((step) => !projects.some((project) => isGone(project) && project.link.includes(step))),
  });
  const { projects } = without(environment);
  const isOfGone = (path: string) => {
    const folder = nearest(environment.projects, path)?.dir ?? '';
    return !projects.some(({ dir }) => isInside(dir, folder));
  };
  return {
    ...environment,
    toolchains: environment.toolchains.filter(({ from }) => !from || !isOfGone(from.path)),
    ...without(environment),
    separate: Object.fromEntries(Object.entries(environment.separate ?? {}).map(([job, own]) => [job, without(own)])),
  };
}

/** Whether a check's command or one of its variables has a path into a folder, or puts the whole checkout on a search path. */
function namesFolder({ command, prelude }: Check, dir: string): boolean {
  const text = [command, ...prelude].join(' ').replace(/["'{}]/g, '');
  const steps = `${text} `.replace(/[\s:]/g, '/');
  const isNamed = ['..', '$GITHUB_WORKSPACE', '$PWD', '$(pwd)'].some((start) => steps.includes(`${start}/${dir}/`));
  return isNamed || /\wPATH=(\S{0,200}:)?(\.\.|\$GITHUB_WORKSPACE)\/?(:|\s|$)/.test(text);
}

/** A script or a task above a project's folder may go into it. */
function mayUse({ cwd, command, housekeeping }: Check, { dir }: Project): boolean {
  const isOpaque = !housekeeping && kindsIn(command).every((kind) => kind === 'make');
  return isInside(cwd, dir) || (isInside(dir, cwd) && (isOpaque || command.includes(dir)));
}
