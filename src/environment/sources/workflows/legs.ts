import { isDeepStrictEqual } from 'node:util';
import { isTestCommand } from '../../commands.ts';
import { isToolchainName } from '../images.ts';
import { containerToolchains, jobContext, jobServices } from './containers.ts';
import { startLine, type Template } from './document.ts';
import { asObject, asText, asTexts, type ContextObject, type ExpressionScope, evaluate } from './expressions.ts';
import type { WorkflowJob, WorkflowPlace, WorkflowStep } from './jobs.ts';
import { byPreference, distinguishingValues, numberedKeys } from './matrix.ts';
import { mayCheck, seemsToCheck } from './scripts.ts';
import type { JobSource, WorkflowSource } from './shapes.ts';
import { StepReader } from './steps.ts';
import type { WorkflowFiles } from './workflow-files.ts';

/** What one leg of a job with steps runs. */
export interface Leg extends Pick<StepReader, 'found' | 'leftOut' | 'reached'> {
  /** The `ref` of each checkout of the repository, at any step. */
  checkouts: string[];
  outputs: Record<string, string>;
}

/** Whether a leg's `runs-on` may be Linux. A label that is not known is taken to be. */
export const runsOnLinux = (job: JobSource, scope: ExpressionScope): boolean =>
  !/windows|\bwin\b|macos|\bmac\b|osx|darwin/i.test(JSON.stringify(evaluate(job['runs-on'], scope)));

/** Reads the steps of a job for the leg whose `matrix` is in the scope. */
export function readLeg(
  job: JobSource,
  workflow: WorkflowSource,
  file: string,
  outer: ExpressionScope,
  files: WorkflowFiles,
): Leg {
  const place = { file, line: job.line };
  const withContexts = (contexts: ContextObject) => ({ ...outer, contexts: { ...outer.contexts, ...contexts } });
  const container = evaluate(job.container, outer);
  const env = Object.assign(
    {},
    ...[evaluate(workflow.env, outer), asObject(container).env, evaluate(job.env, outer)].map(asTexts),
  );
  const services = jobServices(evaluate(job.services, withContexts({ env })), (name) => ({
    file,
    line: startLine((job.services as Record<string, Template>)[name]) ?? job.line,
  }));
  const scope = withContexts({ env, job: jobContext(services) });
  const defaults = [workflow.defaults, job.defaults].map((one) => asTexts(asObject(evaluate(one, scope)).run));
  const reader = new StepReader(files, env);
  const after = reader.read(job.steps, {
    file,
    scope,
    env: {},
    defaults: Object.assign({}, ...defaults),
    continueOnError: evaluate(job['continue-on-error'], scope) === true,
    isConditional: false,
    depth: 0,
  });
  const { found, leftOut, reached } = reader;
  const checkouts = [...new Set([...reached.flatMap((step) => step.checkouts ?? []), ...reader.checkouts.values()])];
  found.services.unshift(...services);
  found.toolchains.push(...containerToolchains(container, place));
  return { found, leftOut, reached, checkouts, outputs: asTexts(evaluate(job.outputs, after)) };
}

/** Legs that differ only in versions and platforms, the usual and newest first, by the values that set them apart. */
export function groupLegs(legs: ContextObject[], job: JobSource, files: WorkflowFiles): Map<string, ContextObject[]> {
  // A key that only names the job or its machine changes nothing that it runs.
  const used = JSON.stringify([
    job.env,
    job.defaults,
    job.services,
    job.with,
    job.steps.map(({ name, ...step }) => step),
  ]).toLowerCase();
  const isUsed = (key: string) =>
    /matrix(?![.\w])/.test(used) || used.includes(`matrix.${key.split('.')[0]?.toLowerCase()}`);
  const ordered = legs.toSorted(byPreference);
  const numbered = new Set(numberedKeys(legs));
  const holdsVersions = (key: string) => numbered.has(key) || isToolchainName(key);
  const labels = new Map(
    legs.map((leg) => {
      const values = distinguishingValues(leg, holdsVersions, files.hasFolder).filter(([key]) => isUsed(key));
      return [leg, values.map(([key, value]) => (value === 'true' ? key : asText(value))).join(', ')];
    }),
  );
  const groups = Map.groupBy(ordered, (leg) => labels.get(leg) ?? '');
  return new Map([...new Set(labels.values())].map((label) => [label, groups.get(label) ?? []]));
}

const at = ({ file, line }: WorkflowPlace) => `${file}:${line}`;
const blocking = ({ found }: Leg) => found.steps.filter(({ continueOnError }) => !continueOnError);
const measuresCoverage = ({ found }: Leg) => found.steps.some(({ script }) => /cov(er|\b)|\bc8\b|\bnyc\b/.test(script));

/**
 * Of the legs of a version matrix, the first of those that run the most checks. Another is added, without the tests that
 * they share, only for a check that an `if` keeps to that leg.
 */
export function chooseVersions(usual: Leg[], unusual: Leg[]): Leg[] {
  const required = (legs: Leg[]) => legs.filter((leg) => blocking(leg).length > 0);
  const [candidates = []] = [required(usual), required(unusual), usual, unusual].filter(({ length }) => length > 0);
  const counts = candidates.map((leg) => blocking(leg).filter(({ name, script }) => seemsToCheck(name, script)).length);
  const chosen = candidates.slice(counts.indexOf(Math.max(...counts))).slice(0, 1);
  const covered = new Set(chosen.flatMap(({ found }) => found.steps.map(at)));
  for (const leg of [...usual, ...unusual]) {
    // Legs that take turns at a step for coverage and one without run the same tests.
    const isOwnSuite = (step: WorkflowStep) =>
      usual.includes(leg) && !covered.has(at(step)) && ![leg, ...chosen].some(measuresCoverage);
    const isTaken = (step: WorkflowStep) => !isTestCommand(step.script) || isOwnSuite(step);
    const isNew = (step: WorkflowStep) => !covered.has(at(step)) && mayCheck(step.name, step.script) && isTaken(step);
    if (!blocking(leg).some(isNew)) continue;
    const steps = leg.found.steps.filter(isTaken);
    chosen.push({ ...leg, found: { ...leg.found, steps } });
    for (const step of steps) covered.add(at(step));
  }
  return chosen;
}

/** Drops each leg that runs nothing which another does not run too. */
export function withoutRepeats<T extends { leg: Leg }>(legs: T[]): T[] {
  const work = ({ found }: Leg) => [
    ...found.steps.map(({ script, cwd, env, lateEnv, continueOnError }) =>
      JSON.stringify([script, cwd, env, lateEnv, continueOnError]),
    ),
    ...found.services.map(({ image }) => image.replace(/:.*/s, '')),
  ];
  const sets = legs.map(({ leg }) => new Set(work(leg)));
  const isRepeat = (own: Set<string>, index: number) =>
    sets.some(
      (other, position) => (other.size > own.size || position < index) && [...own].every((one) => other.has(one)),
    );
  return legs.filter((_, index) => !isRepeat(sets[index] ?? new Set(), index));
}

/** Of jobs that differ only in their toolchains' versions, as a matrix written out by hand does, keeps the usual and newest. */
export function withoutVersionTwins(jobs: WorkflowJob[]): WorkflowJob[] {
  const versions = ({ toolchains }: WorkflowJob) =>
    Object.fromEntries(toolchains.map(({ name, version = '' }) => [name, version]));
  const groups = Map.groupBy(jobs, (job) => {
    const numbers = new Set(Object.values(versions(job)));
    const steps = job.steps.map(({ script, cwd, env, lateEnv, continueOnError }) => [
      script.replace(/(?<==)[\d.]+/g, (number) => (numbers.has(number) ? '' : number)),
      [cwd, env, lateEnv, continueOnError],
    ]);
    return JSON.stringify([steps, job.setupOnly, job.pathFilters, job.services.map(({ image }) => image)]);
  });
  const dropped = new Set(
    [...groups.values()].flatMap((twins) => {
      const [best, ...others] = twins.toSorted((a, b) => byPreference(versions(a), versions(b)));
      return others.filter((job) => best && job.steps.length > 0 && !isDeepStrictEqual(versions(job), versions(best)));
    }),
  );
  return jobs.filter((job) => !dropped.has(job));
}
