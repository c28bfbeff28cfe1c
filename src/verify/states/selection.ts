import { posix } from 'node:path';
import { type Check, isPreparation, withPrerequisites } from '../../environment/parts.ts';
import { allTests, type CheckOutcome, type CheckOutcomes, isHealthy, type TestOutcome } from '../judge/outcome.ts';

/** Files are worth dividing if they take this long, in a suite that does. Elsewhere a test keeps its neighbours. */
const SLOW = { filesMs: 2000, suiteMs: 10_000 };
/** After a run of some files that took this long, their tests are repeated by name. */
export const SLOW_RUN_MS = 3000;
/** More would not fit on a command line. */
const MAX_NAMES = 200;

/** Some suites, whole or kept to some of their files, and within those to the tests of some `names`. */
export interface TestSelection {
  suites: string[];
  only: string[] | undefined;
  names?: string[] | undefined;
}

/** The suites and files of some tests. One whose file is not known takes them whole. */
export function selectTests(tests: { check: string; file?: string | undefined }[]): TestSelection {
  const files = tests.flatMap(({ file }) => file ?? []);
  return {
    suites: [...new Set(tests.map(({ check }) => check))],
    only: files.length === tests.length ? [...new Set(files)] : undefined,
  };
}

/** Of some suites, those that may run one of these files: they reported it, or they report nothing. */
export function selectFiles(suites: string[], only: string[], seen: CheckOutcomes): TestSelection {
  const mayRun = (outcome: CheckOutcome | undefined) =>
    !outcome?.result.report || outcome.cases.some(({ file = '' }) => only.includes(file));
  return { suites: suites.filter((name) => mayRun(seen.get(name))), only };
}

/**
 * Leaves out each suite that passed no test in the selected files but those of earlier ones, as a matrix's further legs do.
 * One whose builds took minutes longer comes later.
 */
export function withoutVariants({ suites, only }: TestSelection, seen: CheckOutcomes, checks: Check[]): TestSelection {
  const known = new Set<string>();
  const addsTests = (suite: string) => {
    const { cases = [] } = seen.get(suite) ?? {};
    const passed = cases.filter(({ status, file = '' }) => status === 'passed' && only?.includes(file));
    const { size } = known;
    for (const { file, name } of passed) known.add(`${file}\0${name}`);
    return passed.length === 0 || known.size > size;
  };
  const minutesToBuild = (suite: string) => {
    const builds = withPrerequisites(checks, [suite]).filter(isPreparation);
    return Math.floor(builds.reduce((sum, { name }) => sum + (seen.get(name)?.result.run.durationMs ?? 0), 0) / 60_000);
  };
  const health = (suite: string) => Number(isHealthy(seen.get(suite)));
  const ordered = suites.toSorted((a, b) => health(b) - health(a) || minutesToBuild(a) - minutesToBuild(b));
  return { suites: ordered.filter(addsTests), only };
}

/** Whether some files take long, going by their share of the tests in a whole run. */
export function areSlow(only: string[], whole: CheckOutcomes): boolean {
  return [...whole.values()].some(({ cases, result: { run } }) => {
    const share = cases.filter(({ file = '' }) => only.includes(file)).length / cases.length;
    return run.durationMs >= SLOW.suiteMs && share * run.durationMs >= SLOW.filesMs;
  });
}

/** The names that it takes to run some tests: their own, and those of the tests that start them or that they start. */
export function namesFor(tests: Pick<TestOutcome, 'name' | 'file'>[], seen: CheckOutcomes): string[] | undefined {
  if (tests.length === 0 || tests.length > MAX_NAMES) return undefined;
  const isKin = (one: string, other: string) => `${one} > `.startsWith(`${other} > `) || other.startsWith(`${one} > `);
  const kin = allTests(seen).filter((one) =>
    tests.some(({ name, file }) => file === one.file && isKin(name, one.name)),
  );
  const names = [...new Set(kin.map(({ name }) => name))];
  return names.length > 0 && names.length <= MAX_NAMES ? names : undefined;
}

/** Whether a run reported a test of each name. */
export function reportsAll(names: string[], outcomes: CheckOutcomes): boolean {
  const reported = new Set(allTests(outcomes).map(({ name }) => name));
  return names.every((name) => reported.has(name));
}

/** The names of the suites that further runs can learn from. One that gives only a red exit code on head shows nothing. */
export function tellingSuites(checks: Pick<Check, 'name' | 'kind'>[], head: CheckOutcomes): string[] {
  const isMute = (name: string) => head.get(name)?.condition === 'failed';
  return checks.flatMap(({ name, kind }) => (kind === 'test' && !isMute(name) ? name : []));
}

/** The files from which a test was reported. */
export function reportedFiles(outcomes: CheckOutcomes): Set<string> {
  return new Set(allTests(outcomes).flatMap(({ file }) => file ?? []));
}

/** The files that make a suite red, if they are known and are not all that it has. */
export function redFiles(outcome: CheckOutcome | undefined): string[] | undefined {
  if (outcome?.condition !== 'sound') return undefined;
  const red = [...outcome.cases.filter(({ status }) => status === 'failed'), ...outcome.loadFailures];
  const { only = [] } = selectTests(red.map(({ file }) => ({ check: '', file })));
  return only.length > 0 && outcome.cases.some(({ file = '' }) => !only.includes(file)) ? only : undefined;
}

/** Whether each test of some files, or of all, ended in a further run of a suite as it did at first. */
export function endsAlike(first: CheckOutcome | undefined, again: CheckOutcome | undefined, only?: string[]): boolean {
  const isAsked = ({ file }: { file?: string | undefined }) => !only || !file || only.includes(file);
  const results = (outcome: CheckOutcome | undefined) =>
    JSON.stringify([
      outcome?.cases.flatMap((test) => (isAsked(test) ? `${test.file}\0${test.name}\0${test.status}` : [])).sort(),
      outcome?.loadFailures.filter(isAsked).length,
    ]);
  return isHealthy(again) && results(first) === results(again);
}

/** Those of some files that are in the same folder as one of `paths`. */
export function besideAny(paths: string[], files: string[]): string[] {
  const folders = new Set(paths.map((path) => posix.dirname(path)));
  return files.filter((file) => folders.has(posix.dirname(file)));
}
