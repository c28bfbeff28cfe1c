import { isInside, nearest } from '../../ecosystems/shared/folders.ts';
import type { Project, Step } from '../../ecosystems/shared/project.ts';
import { kindsIn } from '../commands.ts';
import { type Check, isPreparation, withPrerequisites } from '../parts.ts';
import { commandKey, toCheckSteps, uniquelyNamed } from './declared-checks.ts';

const isTested = ({ checks }: Project) => checks.some(({ kind }) => kind === 'test');

/** The projects that have a part in the checks: in each folder those with tests, or else all, and any that a step uses. */
export function chooseProjects(found: Project[], steps: Step[]): Project[] {
  const used = new Set(steps.flatMap((step) => projectsNamedBy(step, found)));
  return found.filter((project) => {
    // A manifest beside the main one often serves only the docs or git hooks.
    const tested = found.filter((other) => other.dir === project.dir && !other.isFallback && isTested(other));
    // One with no manifest holds only the tools that a step fetches, if only through a task or a script.
    const isUsed = used.has(project) || !project.from;
    return isUsed || project.isCompanion || tested.length === 0 || tested.includes(project);
  });
}

/** For each kind of project whose programs a step calls, the nearest one. */
function projectsNamedBy({ command, cwd }: Step, projects: Project[]): Project[] {
  return kindsIn(command).flatMap((kind) => {
    const ofKind = projects.filter((project) => project.kind === kind);
    return nearest(ofKind, cwd) ?? ofKind;
  });
}

/** The checks that the projects' manifests suggest. */
export function detectChecks(projects: Project[], expand: (script: string) => Step[]): Check[] {
  const checked = projects.filter(({ checks }) => checks.length > 0);
  const hasSuite = projects.some((project) => !project.isFallback && isTested(project));
  const declared = checked.flatMap(({ name: project, checks, from, isFallback, isCompanion }) =>
    checks.map((check) => ({
      ...check,
      name:
        checked.filter(({ isCompanion }) => !isCompanion).length > 1 || isCompanion
          ? `${project} ${check.name}`
          : check.name,
      required: false,
      from,
      project,
      // Above projects with tests of their own, such a target often checks only the developer's machine.
      ...(isFallback && hasSuite && { optional: true }),
    })),
  );
  return toCheckSteps(declared, expand, false);
}

/**
 * Sorts the detected checks by what the workflows make of them. One of a kind that no workflow runs for its project is
 * `added`, so that having a workflow never weakens a verdict. A suite that a workflow's may already cover is `spare`, with
 * what it needs: only a run shows whether it is.
 */
export function besideWorkflows(detected: Check[], fromWorkflows: Check[], projects: Project[]) {
  const named = uniquelyNamed(detected, fromWorkflows);
  if (fromWorkflows.length === 0) return { added: named, spare: [] };
  const twin = (check: Check) =>
    // What a separate job builds is not in the checkout of the others.
    fromWorkflows.find((other) => commandKey(other) === commandKey(check) && !(other.separate && isPreparation(check)));
  const own = named.flatMap((check, index): Check | Check[] => {
    const earlier = named.slice(0, index).filter((one) => isPreparation(one) && one.project === check.project);
    return twin(check) ? [] : { ...check, needs: earlier.map((one) => (twin(one) ?? one).name) };
  });
  const hasSuite = fromWorkflows.some(({ kind }) => kind === 'test');
  const isCovered = ({ kind, project }: Check) =>
    // Hooks that a working CI does not run are the developers' own affair.
    (hasSuite && projects.some(({ name, isCompanion }) => name === project && isCompanion)) ||
    fromWorkflows.some((other) => other.kind === kind && mayCheck(other, projects, project));
  const suites = (covered: boolean) =>
    withPrerequisites(
      own,
      own.flatMap((check) => (check.kind === 'test' && isCovered(check) === covered ? check.name : [])),
    );
  const needed = suites(false);
  const isBuilt = (check: Check) =>
    own.some((one) => one.project === check.project && one.kind === 'build' && !isCovered(one));
  const added = own.filter(
    (check) => needed.includes(check) || (check.kind === 'other' ? isBuilt(check) : !isCovered(check)),
  );
  return { added, spare: suites(true).filter((check) => !added.includes(check)) };
}

/**
 * Marks the detected linters and formatters that the repository's CI does without. Where none of its suites could be read, a
 * linter may be among the steps that were left out.
 */
export function markOutsideCi(added: Check[], fromWorkflows: Check[], hasWorkflows: boolean): Check[] {
  const hasSuite = fromWorkflows.some(({ kind }) => kind === 'test');
  const isOutside = ({ kind }: Check) => (kind === 'format' && hasWorkflows) || (kind === 'lint' && hasSuite);
  return added.map((check) => (isOutside(check) ? { ...check, outsideCi: true } : check));
}

/** Whether a workflow's check may be about a project. One that starts a script or a task could be about any below it. */
function mayCheck(check: Check, projects: Project[], name: string | undefined): boolean {
  const project = projects.find((one) => one.name === name);
  if (!project) return false;
  const kinds = kindsIn(check.command);
  const isOfKind = kinds.length === 0 || kinds.includes(project.kind) || project.isFallback === true;
  const isOpaque = !projects.some(({ kind }) => kinds.includes(kind));
  const isWithin = (nearest(projects, check.cwd)?.dir ?? '') === project.dir;
  return (isOfKind || isOpaque) && (isWithin || isInside(project.dir, check.cwd));
}
