import type { Flag } from '../../policy/flag.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { count } from '../../text/strings.ts';
import { alterationsBeside, alterationsIn, withExpectations } from '../tampering/expectations.ts';
import { findUnalteredTests, readTestEdits } from '../tampering/test-edits.ts';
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
  type TestOutcome,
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
    return test.status === 'failed' && !isKnown && (origin !== undefined || !isAdded(test, files));
  });
  const tests = [...Map.groupBy(failing, ({ file, check }) => file ?? check).values()].map((group) => {
    const message = `${count(group.length, 'test fails', 'tests fail')} on the new code as written on the base: ${listSome([...new Set(group.map(({ name }) => `"${name}"`))])}.`;
    return explainFailures({ kind: KIND, message, ...locateTests(group, files) }, group, files);
  });
  return [...tests, ...[...guard].flatMap(([name, outcome]) => judgeWhole(comparison, name, outcome))];
}

/** A file that stands in for its old version may hold new tests, whose data the guard state lacks. */
function isAdded(test: TestOutcome, files: ChangedFile[]): boolean {
  const written = findSource(test, files, 'after');
  return (
    written !== undefined &&
    !findSource(test, files, 'before') &&
    [...findUnalteredTests(files)].some(({ path }) => path === written.path)
  );
}

/** Adds what the change alters in some failing tests, in the code around them and in the data that they may read. */
function explainFailures(flag: Flag, tests: TestOutcome[], files: ChangedFile[]): Flag {
  const places = tests.map((test) => findSource(test, files, 'before'));
  const own = [...readTestEdits(files).keys()].filter(({ path, from = path }) =>
    tests.some((test, at) => (places[at] ? places[at].path === from : test.file && covers(test, { file: from }))),
  );
  const edits = own.flatMap((file) => alterationsIn(file, files));
  const holds = (at: number, line: number) => places[at] === undefined || places[at].line === line;
  const isSubtest = (at: number) =>
    tests[at]?.name.includes(' > ') && !edits.some(({ test }) => test?.line === places[at]?.line);
  const inTests = tests.map((one, at) =>
    edits.filter(
      ({ test }) =>
        test &&
        (holds(at, test.line) || (isSubtest(at) && one.name.split(' > ').includes(test.name.replace(/^"|"$/g, '')))),
    ),
  );
  const outside = alterationsBeside(
    own,
    files,
    tests.map(({ message = '' }) => message),
  );
  const shared = [...edits.filter(({ test }) => !test), ...outside.alterations];
  const explainsAll = outside.isWhole && (shared.length > 0 || inTests.every((changes) => changes.length > 0));
  return withExpectations(flag, [...new Set(inTests.flat()), ...shared], explainsAll);
}

function judgeWhole(comparison: Comparison, name: string, guard: CheckOutcome): Flag[] {
  const { files } = comparison;
  const head = comparison.head.get(name);
  // A linter or a formatter says nothing about what the old tests ask of the code.
  if (!head || !isHealthy(head) || /^(lint|format|types)$/.test(head.result.run.kind)) return [];
  const unloaded = loadFailuresBeyond(guard, head);
  if (unloaded.length > 0 && guard.condition !== 'timed-out') {
    return unloaded.map((failure) => {
      const message = "The base's version of these tests does not load against the new code.";
      const own = [...readTestEdits(files)].filter(([{ path, from = path }]) => covers(failure, { file: from }));
      const outside = alterationsBeside(
        own.map(([file]) => file),
        files,
        [],
      );
      return withExpectations(
        { kind: KIND, message, ...(failure.file && { path: failure.file }) },
        [...own.flatMap(([, { alterations }]) => alterations), ...outside.alterations],
        outside.isWhole && own.some(([, { follows }]) => follows),
      );
    });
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
