import { matcher } from '../../ecosystems/index.ts';
import { runnersIn } from '../../environment/commands.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { isLockfile } from '../../policy/generated.ts';
import { fileName } from '../../text/lines.ts';
import type { Evidence } from '../evidence.ts';
import type { Comparison, Findings } from './findings.ts';
import {
  allTests,
  type CheckOutcome,
  type CheckOutcomes,
  covers,
  isEnvironmental,
  pairTests,
  type TestOutcome,
  testKey,
  toListedTest,
} from './outcome.ts';
import { findSource } from './test-source.ts';

/** A test that went from fail to pass. */
export type Fixed = Evidence['tests']['fixed'][number];

const isNotCode = matcher(({ files }) => files?.notCode, /\.(md|rst|txt)$/);

/** The tests that fail in one pass over `before` and pass in one over head. */
export function failToPass(comparison: Comparison, before: CheckOutcomes, head: CheckOutcomes): Fixed[] {
  const buildFailure = [...before.values()].find(
    ({ result: { run }, condition }) =>
      run.kind === 'build' && condition === 'failed' && head.get(run.name)?.condition === 'passed',
  );
  const changesCode = comparison.files.some(
    ({ path }) => fileRole(path) === 'source' && !isNotCode(fileName(path)) && !isLockfile(path),
  );
  const isNew = newTestMatcher(comparison);
  return comparison.checks.flatMap(({ name, kind, command }): Fixed[] => {
    const [without, withIt] = [before.get(name), head.get(name)];
    if (kind !== 'test' || !without || !withIt) return [];
    if (withIt.condition === 'passed') {
      if (withIt.flaky || comparison.base.get(name)?.flaky) return [];
      // A script's compiler errors may be all that is reported of it. A runner that reports nothing on head ran no test.
      const didNotBuild =
        without.condition === 'sound' &&
        without.cases.length === 0 &&
        without.loadFailures.length > 0 &&
        !runnersIn(command).direct;
      const isRed = (without.condition === 'failed' || didNotBuild) && !isEnvironmental(without.result) && changesCode;
      return isRed ? [{ name, check: name, before: 'exit code' }] : [];
    }
    const earlier = pairTests(withIt.cases, without.cases);
    return withIt.cases.flatMap((test): Fixed[] => {
      const was = earlier.get(test);
      if (test.status !== 'passed') return [];
      if (was && was.status !== 'failed') return [];
      if (was && !buildFailure) return [{ ...toListedTest(was), before: 'assertion' }];
      // Tests that fail to load only for want of a new dependency say nothing about the code.
      const message = changesCode ? whyUnloaded(test, without, buildFailure) : undefined;
      return message !== undefined && isNew(test)
        ? [{ ...toListedTest({ ...test, message }), before: 'did not load' }]
        : [];
    });
  });
}

/** Believes only what every pass shows. */
export function judgeProof({ base, head }: Comparison, first: Fixed[], ...later: Fixed[][]): Partial<Findings> {
  const asCases = (tests: Fixed[]) => tests.map((test) => ({ ...test, status: 'passed' as const }));
  const claimed = asCases(first);
  const confirmed = later.map((pass) => pairTests(claimed, asCases(pass)));
  const flaky = new Set([...allTests(base), ...allTests(head)].filter(({ status }) => status === 'flaky').map(testKey));
  const holds = (test: TestOutcome) => confirmed.every((pairs) => pairs.has(test)) && !flaky.has(testKey(test));
  return {
    fixed: claimed.filter(holds).map(({ status, ...test }) => test),
    flaky: claimed.filter((test) => !holds(test) && !flaky.has(testKey(test))).map(toListedTest),
  };
}

function whyUnloaded(
  test: TestOutcome,
  before: CheckOutcome,
  buildFailure: CheckOutcome | undefined,
): string | undefined {
  // Some runners give up altogether at the first file that does not load.
  const failure = before.loadFailures.find((one) => covers(one, test) || before.cases.length === 0);
  if (failure) return failure.message;
  return buildFailure?.result.log.trim().slice(-500);
}

/** Tells whether the change added or altered a test. One that merely shares a file with such a test proves nothing. */
export function newTestMatcher({ base, matchedTests, files }: Comparison): (test: TestOutcome) => boolean {
  const origins = new Map([...matchedTests].map(([from, to]) => [testKey(to), from]));
  return (test) => {
    const origin = origins.get(testKey(test));
    const now = findSource(test, files, 'after');
    if (now) return now.body !== findSource(origin ?? test, files, 'before')?.body;
    const onBase = base.get(test.check);
    const wouldBeKnown = onBase?.condition === 'sound' && !onBase.loadFailures.some((one) => covers(one, test));
    return !origin && (wouldBeKnown || files.some(({ status, path }) => status === 'added' && path === test.file));
  };
}

/** The tests that fail on the base and pass on head. */
export function turnedGreen({ matchedTests }: Comparison): TestOutcome[] {
  return [...matchedTests].flatMap(([from, to]) => (from.status === 'failed' && to.status === 'passed' ? to : []));
}
