import { matcher } from '../../ecosystems/index.ts';
import { isInside, nearest } from '../../ecosystems/shared/folders.ts';
import { runnersIn } from '../../environment/commands.ts';
import type { Environment } from '../../environment/environment.ts';
import { type Check, type Omission, withPrerequisites } from '../../environment/parts.ts';
import { SERVICE_FAILED } from '../../environment/services.ts';
import { fileRole, isSample } from '../../policy/file-roles.ts';
import { oneLine } from '../../text/strings.ts';
import { isAssertion } from '../output/messages.ts';
import { findObstacle, tellingLine } from '../output/obstacles.ts';
import { findOutsideObstacle } from './blame.ts';
import {
  allTests,
  type CheckOutcome,
  type CheckOutcomes,
  covers,
  isGreen,
  isHealthy,
  type TestOutcome,
} from './outcome.ts';

const isRunApart = matcher(
  ({ files }) => [files?.typeTests ?? [], files?.integrationTests ?? []].flat(),
  /e2e|integration|cypress|playwright|bench/i,
  // Named like a test, and none.
  /(^|\/)test-(utils?|helpers?|setup|support)\./,
);

/** Whether a suite shows anything here: a test of it passes, or it is green and gives no result for each. */
export function isWorking(outcome: CheckOutcome | undefined): boolean {
  if (outcome?.result.run.kind !== 'test') return false;
  return outcome.condition === 'passed' || outcome.cases.some(({ status }) => status === 'passed');
}

/**
 * The names of the suites that work. A green exit code may be that of a smoke test or a linter, so it does not count beside a
 * test runner that passes nothing.
 */
export function workingSuites(outcomes: CheckOutcomes): string[] {
  const suites = [...outcomes].filter(([, { result }]) => result.run.kind === 'test');
  const isRunner = ({ result }: CheckOutcome) => !!result.report || runnersIn(result.run.command).named.length > 0;
  const hasRedRunner = suites.some(([, one]) => !isWorking(one) && !isGreen(one) && isRunner(one));
  return suites.flatMap(([name, one]) => (isWorking(one) && (!hasRedRunner || isRunner(one)) ? name : []));
}

/** An environment in which each step that turned out to run tests is a suite. Nothing if there is none. */
export function withHiddenSuites(environment: Environment, base: CheckOutcomes): Environment | undefined {
  const isHidden = ({ name }: Check) => base.get(name)?.result.ranTests;
  if (!environment.checks.some(isHidden)) return undefined;
  const checks = environment.checks.map((check): Check => (isHidden(check) ? { ...check, kind: 'test' } : check));
  return { ...environment, checks };
}

/** Whether a suite passes tests and then breaks on something else, as `mvn verify javadoc:jar` does without a network. */
const breaksLate = (outcome: CheckOutcome): boolean =>
  isWorking(outcome) && !isHealthy(outcome) && outcome.result.run.outcome === 'failed';

/** Whether a test got as far as an assertion, which shows that it is the code that is wrong. */
export const failsAssertion = ({ message }: TestOutcome): boolean =>
  isAssertion(message) && !findOutsideObstacle(message);

/**
 * The spare suites to try on the base, with what they need: those of projects with a test file that no suite reported,
 * or with a suite that breaks late. `missed` are those files, if only they are in question.
 */
export function spareToTry({ spare, checks, projects }: Environment, paths: string[], base: CheckOutcomes) {
  const reported = [...base.values()].filter(isWorking).flatMap(({ cases }) => cases);
  const broken = [...base.values()].filter(breaksLate).flatMap(({ cases }) => cases.flatMap(({ file }) => file ?? []));
  const files = [...new Set(reported.map(({ file }) => file))];
  const missed = paths
    .filter((path) => fileRole(path) === 'test' && !isSample(path) && !isRunApart(path))
    .filter((path) => !files.some((file) => covers({ file }, { file: path })));
  const folders = new Set([...missed, ...broken].map((path) => nearest(projects, path)?.dir));
  const names = spare
    .filter(({ kind }) => kind === 'test')
    .filter(({ project }) => reported.length === 0 || folders.has(projects.find(({ name }) => name === project)?.dir))
    .map(({ name }) => name);
  const isPart = reported.length > 0 && broken.length === 0;
  return { checks: withPrerequisites([...checks, ...spare], names), missed: isPart ? missed : undefined };
}

/**
 * The names of the tried suites that pass a test which no other suite reports, or only one that breaks late. Runners name
 * one test differently, so its file decides.
 */
export function findUsefulSuites(base: CheckOutcomes, tried: CheckOutcomes): string[] {
  const key = ({ file, name }: TestOutcome) => file ?? `\0${name}`;
  const known = new Set(allTests(base).flatMap((test) => (test.status === 'failed' ? [] : key(test))));
  const isAlone = workingSuites(base).length === 0;
  const unsure = new Set([...base.values()].filter(breaksLate).flatMap(({ cases }) => cases.map(key)));
  return [...tried].flatMap(([name, outcome]) => {
    const standsIn = outcome.condition === 'sound' && outcome.cases.some((test) => unsure.has(key(test)));
    const adds = outcome.cases.some((test) => /^(passed|listed)$/.test(test.status) && !known.has(key(test)));
    return adds || standsIn || (isAlone && isWorking(outcome)) ? name : [];
  });
}

/** An environment with these spare suites among its checks. */
export function withSpareSuites(environment: Environment, names: string[]): Environment {
  const useful = withPrerequisites(environment.spare, names);
  return {
    ...environment,
    checks: [...environment.checks, ...useful],
    spare: environment.spare.filter((check) => !useful.includes(check)),
  };
}

/**
 * An environment without the workflows' checks that the base shows cannot run here. A suite that passes no test goes only
 * if another works in its project, since the change may be what fixes it.
 */
export function withoutUnrunnable(environment: Environment, base: CheckOutcomes): Environment {
  const { checks, projects } = environment;
  const names = workingSuites(base);
  const working = checks.filter(({ name }) => names.includes(name));
  if (working.length === 0) return environment;
  const leftOut: Omission[] = [];
  const kept = checks.flatMap((check) => {
    const outcome = base.get(check.name);
    if (!outcome || outcome.result.run.outcome === 'passed' || isWorking(outcome)) return check;
    if (outcome.cases.some(failsAssertion)) return check;
    if (!check.job) return lacksOutsideRoot(check, outcome) ? { ...check, optional: true } : check;
    const folder = nearest(projects, check.cwd)?.dir ?? '';
    const isReplaced = check.kind === 'test' && working.some(({ cwd }) => isInside(cwd, folder));
    // Jobs share a checkout, so one may find its housekeeping done already.
    if (check.housekeeping) return [];
    const reason = lacking(outcome) ?? (isReplaced ? passesNoTest(outcome) : undefined);
    if (!reason || (check.kind === 'test' && !isReplaced))
      return check.kind === 'test' ? { ...check, optional: true } : check;
    leftOut.push({ name: check.name, reason, isCheck: true, from: check.from });
    return [];
  });
  return { ...environment, checks: kept, leftOut: [...environment.leftOut, ...leftOut] };
}

/** Whether a suite that was found in a folder of its own lacks something here, as one that drives a browser does. */
const lacksOutsideRoot = ({ kind, project, cwd }: Check, { result }: CheckOutcome) =>
  kind === 'test' && project !== undefined && cwd !== '' && findOutsideObstacle(result.log) !== undefined;

function passesNoTest({ result: { log }, cases, loadFailures }: CheckOutcome): string {
  const output = [...loadFailures, ...cases].find(({ message }) => message)?.message ?? log;
  const line = oneLine(findObstacle(output)?.line ?? tellingLine(output), 200);
  return `passes no test on the base here${line && ` ("${line}")`}`;
}

/** What a check that failed could not find, as the end of a sentence about it. */
export function lacking({ result: { run, log } }: CheckOutcome): string | undefined {
  const end = log.slice(-4000);
  const program = /([^\s:]{1,100}): (?:command )?not found$|^make.{0,4}: ([\w-]+): No such file or directory$/m.exec(
    end,
  );
  if (program && (run.exitCode === 127 || /Error 127/.test(end)))
    return `needs the program ${program[1] ?? program[2]}`;
  return run.exitCode === SERVICE_FAILED ? 'needs a service that did not start' : undefined;
}
