import { fileRole } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { count } from '../../text/strings.ts';
import { describeCondition } from './checks.ts';
import { type Comparison, listSome } from './findings.ts';
import {
  allTests,
  type CheckOutcome,
  type CheckOutcomes,
  covers,
  isHealthy,
  loadFailuresBeyond,
  pairTests,
} from './outcome.ts';
import { locateTests } from './regressions.ts';
import { findSource } from './test-source.ts';

const KIND = 'old-test-fails';

/** Flags what the base's tests say against the change's code, where the change's own tests are silent. */
export function judgeGuard(comparison: Comparison, guard: CheckOutcomes): Flag[] {
  const { base, head, matchedTests, files } = comparison;
  const origins = pairTests(allTests(guard), allTests(base));
  const onHead = pairTests(allTests(guard), allTests(head));
  const failing = allTests(guard).filter((test) => {
    const origin = origins.get(test);
    const match = (origin && matchedTests.get(origin)) ?? onHead.get(test);
    const isKnown = match?.status === 'failed' || match?.status === 'flaky' || origin?.status === 'flaky';
    return test.status === 'failed' && !isKnown;
  });
  const tests = [...Map.groupBy(failing, ({ file, check }) => file ?? check).values()].map((group) => ({
    kind: KIND,
    message: `${count(group.length, 'test fails', 'tests fail')} on the new code as written on the base: ${listSome(group.map(({ name }) => `"${name}"`))}.`,
    ...locateTests(group, files),
  }));
  return [...tests, ...[...guard].flatMap(([name, outcome]) => judgeWhole(comparison, name, outcome))];
}

function judgeWhole(comparison: Comparison, name: string, guard: CheckOutcome): Flag[] {
  const head = comparison.head.get(name);
  if (!head || !isHealthy(head)) return [];
  const unloaded = loadFailuresBeyond(guard, head);
  if (unloaded.length > 0 && guard.condition !== 'timed-out') {
    return unloaded
      .filter((failure) => !onlyFollowsMove(comparison, name, failure))
      .map(({ file }) => ({
        kind: KIND,
        message: "The base's version of these tests does not load against the new code.",
        ...(file && { path: file }),
      }));
  }
  // The old tests do not cover new code, so a coverage threshold that held on the base fails here with none of them red.
  const missesThreshold = guard.condition === 'disagrees' && isHealthy(comparison.base.get(name));
  const lostReport = head.result.report !== undefined && guard.result.report === undefined;
  if ((isHealthy(guard) && !lostReport) || missesThreshold) return [];
  const what = isHealthy(guard)
    ? 'reports no tests'
    : guard.condition === 'not-run'
      ? 'cannot be set up'
      : describeCondition(guard);
  return [{ kind: KIND, message: `With the base's tests and settings, the check "${name}" ${what} on the new code.` }];
}

/** Whether code was moved, and these tests pass on both sides with nothing but their imports changed. */
function onlyFollowsMove(
  { base, matchedTests, files }: Comparison,
  check: string,
  failure: CheckOutcome['loadFailures'][number],
) {
  const tests = base.get(check)?.cases.filter((test) => covers(failure, test) && test.status !== 'skipped') ?? [];
  return (
    files.some(({ from }) => from !== undefined && fileRole(from) === 'source') &&
    tests.length > 0 &&
    tests.every((test) => {
      const match = matchedTests.get(test);
      if (test.status !== 'passed' || match?.status !== 'passed') return false;
      return findSource(test, files, 'before')?.body === findSource(match, files, 'after')?.body;
    })
  );
}
