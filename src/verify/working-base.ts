import { liesIn, projectsOf, withoutProjects } from '../environment/affected.ts';
import type { Environment } from '../environment/environment.ts';
import type { Check, Omission } from '../environment/parts.ts';
import { toolchainRequests } from '../environment/requests.ts';
import { isBroken, type SetupRun } from '../environment/runs.ts';
import { commandKey } from '../environment/sources/declared-checks.ts';
import { WORKFLOW_USES, type WorkflowUse } from '../environment/sources/from-workflows.ts';
import type { Attempts } from './judge/judge.ts';
import { toOutcomes } from './judge/outcome.ts';
import { findUsefulSuites, spareToTry, withSpareSuites } from './judge/spare-suites.ts';
import { withoutUnrunnable } from './judge/unrunnable.ts';
import { withHiddenSuites, workingSuites } from './judge/working-suites.ts';
import { joinAttempts, keepChecks } from './states/deferred.ts';
import type { Attempt } from './states/result.ts';

/** An environment, and what the base showed in it. */
export interface TriedBase {
  use: WorkflowUse;
  environment: Environment;
  attempts: Attempts;
}

/** What the search for a working environment asks of its caller. */
export interface BaseTrials {
  /** The base's files. */
  paths: string[];
  /** The change's files, if there is a change yet. */
  changed: string[] | undefined;
  /** Nothing if it would be the same as for the use before. */
  detect(use: WorkflowUse): Environment | undefined;
  /** The names of the projects whose toolchain is missing. */
  lackToolchain(environment: Environment): Promise<string[]>;
  /** Runs the base. It may stop after set-up, and give no checks. `only` are test files to keep to, where the runner allows it. */
  run(environment: Environment, only?: string[]): Promise<Attempts>;
}

/**
 * Finds the most of a repository's CI that works here, going by the base alone. What is given up on the way is named in
 * `leftOut`. If nothing works, it is the first environment whose set-up does, so that the evidence shows the repository's
 * own commands.
 */
export async function findWorkingBase(trials: BaseTrials): Promise<TriedBase> {
  const tried: TriedBase[] = [];
  const isSetUp = ({ attempts }: TriedBase) => !attempts[0].setup.some(isBroken);
  let chosen: TriedBase | undefined;
  for (const use of WORKFLOW_USES) {
    // Fewer jobs mean fewer installs, and the same suites.
    const environment = use === 'suites' && tried.some(isSetUp) ? undefined : trials.detect(use);
    if (!environment) continue;
    const asFound = await withoutBroken({ use, environment }, trials);
    const fuller = withHiddenSuites(asFound.environment, toOutcomes(asFound.attempts[0]));
    const one = await withSpare(fuller ? await withoutBroken({ use, environment: fuller }, trials) : asFound, trials);
    tried.push(one);
    const outcomes = toOutcomes(...one.attempts);
    const suites = [...outcomes.values()].filter(({ result }) => result.run.kind === 'test');
    const isWorthMore =
      suites.length > 0 &&
      workingSuites(one.environment.checks, outcomes).length === 0 &&
      !suites.some(({ condition }) => condition === 'timed-out');
    if (isSetUp(one) && !isWorthMore && (suites.length > 0 || !tried.slice(0, -1).some(isSetUp))) chosen = one;
    if (chosen) break;
  }
  const [first] = tried;
  if (!first) throw new Error('No environment was detected.');
  chosen ??= tried.find(isSetUp) ?? first;
  const environment = withoutUnrunnable(chosen.environment, toOutcomes(...chosen.attempts), trials.changed);
  return {
    use: chosen.use,
    environment: {
      ...environment,
      leftOut: [...environment.leftOut, ...(chosen === first ? [] : givenUp(first, chosen))],
    },
    attempts: keepChecks(chosen.attempts, environment.checks),
  };
}

/** Leaves out each project that cannot be set up, unless the change lies in it and it has tests to show. */
async function withoutBroken(start: Omit<TriedBase, 'attempts'>, trials: BaseTrials): Promise<TriedBase> {
  const { use } = start;
  let { environment } = start;
  const leaveOut = (name: string | undefined, reason: string) => {
    const project = environment.projects.find((one) => one.name === name);
    if (!project) return false;
    const rest = withoutProjects(environment, [project]);
    const suites = ({ checks }: Environment) => checks.filter(({ kind }) => kind === 'test').length;
    // A task or a script in its folder may be what runs its tests.
    const isAbout = (check: Check) =>
      check.kind === 'test' && projectsOf(check, environment.projects).includes(project);
    const mayLoseSuite = environment.spare.some(isAbout) && rest.checks.some(isAbout);
    const isNeeded = environment.configured ? project.dir === '' : suites(rest) < suites(environment) || mayLoseSuite;
    const isReached = liesIn(trials.changed ?? [], project, environment.projects);
    if (rest.projects.length === 0 || suites(rest) === 0 || (isNeeded && (isReached || environment.configured)))
      return false;
    const omission = { name: project.name, reason, isCheck: true, from: project.from };
    environment = { ...rest, leftOut: [...rest.leftOut, omission] };
    return true;
  };

  for (const name of await trials.lackToolchain(environment)) leaveOut(name, 'needs a toolchain that is not available');
  // With other toolchains, the installs that have worked would be made again.
  environment = { ...environment, provided: toolchainRequests(environment) };
  for (;;) {
    const shown = withoutBrokenJobs(environment, await trials.run(environment));
    const { attempts } = shown;
    const broken = attempts[0].setup.find(isBroken);
    if (!broken || !leaveOut(broken.project, cannotBeSetUp(broken))) return { use, ...shown };
  }
}

/** Leaves out each separate job that cannot be set up, unless no suite would be left. The others' results stand. */
function withoutBrokenJobs(environment: Environment, attempts: Attempts): Omit<TriedBase, 'use'> {
  const [first, repeat] = attempts;
  const failure = ({ job }: Check) => job && first.setup.find((one) => one.job === job);
  const checks = environment.checks.filter((check) => !failure(check));
  if (checks.length === environment.checks.length || !checks.some(({ kind }) => kind === 'test'))
    return { environment, attempts };
  const leftOut = environment.checks.flatMap((check) => {
    const { name, from, housekeeping } = check;
    const broken = failure(check);
    return broken && !housekeeping ? { name, reason: cannotBeSetUp(broken), isCheck: true, from } : [];
  });
  const rest = (attempt: Attempt) => ({
    ...attempt,
    setup: attempt.setup.filter(({ job }) => !job),
    checks: attempt.checks.filter(({ run }) => checks.some(({ name }) => name === run.name)),
  });
  return {
    environment: { ...environment, checks, leftOut: [...environment.leftOut, ...leftOut] },
    attempts: [rest(first), repeat && rest(repeat)],
  };
}

const cannotBeSetUp = ({ run }: SetupRun) => `cannot be set up on the base (${run.command})`;

async function withSpare(tried: TriedBase, { paths, run }: BaseTrials): Promise<TriedBase> {
  const { environment, attempts } = tried;
  if (attempts[0].setup.some(isBroken) || attempts[0].checks.length === 0) return tried;
  const outcomes = toOutcomes(...attempts);
  const { checks, missed } = spareToTry(environment, paths, outcomes);
  if (checks.length === 0) return tried;
  const trial = { ...environment, checks, spare: [] };
  const useful = (shown: Attempts) => findUsefulSuites(environment.checks, outcomes, toOutcomes(...shown));
  // Most often those files hold only helpers or skipped tests, which shows without running the whole suite again.
  if (missed && useful(await run(trial, missed)).length === 0) return tried;
  const more = await run(trial);
  const fuller = withSpareSuites(environment, useful(more));
  if (fuller.checks.length === environment.checks.length) return tried;
  return { ...tried, environment: fuller, attempts: joinAttempts(attempts, more) };
}

/** The workflows' checks that a lesser environment lacks. */
function givenUp(first: TriedBase, chosen: TriedBase): Omission[] {
  const broken = first.attempts[0].setup.find(isBroken);
  const reason = broken
    ? `needs the workflow's set-up, which breaks on the base (${broken.run.command})`
    : 'is in a workflow whose tests do not run here';
  const kept = new Set(chosen.environment.checks.map(commandKey));
  return first.environment.checks
    .filter((check) => check.job && !check.housekeeping && !kept.has(commandKey(check)))
    .map(({ name, from }) => ({ name, reason, isCheck: true, from }));
}
