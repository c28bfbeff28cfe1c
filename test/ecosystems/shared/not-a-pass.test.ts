import { expect, test } from 'vitest';
import { parseJUnit } from '../../../src/ecosystems/shared/junit.ts';
import { parseTap } from '../../../src/ecosystems/shared/tap.ts';

const junit = (body, totals = '') => parseJUnit(`<testsuite name="s" ${totals}>${body}</testsuite>`, (file) => file);
const statuses = ({ tests }) => tests.map(({ status }) => status);

test.each([
  ['status="run" result="completed"', '', 'passed'],
  ['status="PASSED" skipped="false"', '<system-out>skipped</system-out>', 'passed'],
  ['status="run" result="skipped"', '', 'skipped'],
  ['status="run" result="suppressed"', '', 'skipped'],
  ['status="SKIPPED"', '', 'skipped'],
  ['status="untested"', '', 'skipped'],
  ['ignored="true"', '', 'skipped'],
  ['', '<rerunFailure/>', 'skipped'],
  ['', '<pending/>', 'skipped'],
  ['result="fail"', '', 'failed'],
  ['status="timedOut"', '', 'failed'],
  ['status="passed"', '<failure/>', 'failed'],
])('a JUnit test with [%s] and [%s] is %s', (attributes, inside, status) => {
  expect(statuses(junit(`<testcase name="a" ${attributes}>${inside}</testcase>`))).toEqual([status]);
});

test('an error of a whole suite is a failure to load', () => {
  const report = junit('<testcase name="a"/><testsuite file="b.js" errors="1"><error message="no class"/></testsuite>');
  expect(report).toMatchObject({ loadFailures: [{ file: 'b.js', message: 'no class\n' }], complete: true });
});

test.each([
  ['tests="1" failures="0" skipped="0"', true],
  ['tests="2" skipped="1"', true],
  ['tests="1" skipped="1"', false],
  ['tests="2" errors="1"', false],
])('with one test that looks passed, the totals %s make a complete report: %s', (totals, complete) => {
  expect(junit('<testcase name="a"/>', totals).complete).toBe(complete);
});

test('a failure does not account for a skip that no test shows', () => {
  const cases = '<testcase name="a"/><testcase name="b"><failure/></testcase>';
  expect(junit(cases, 'tests="2" skipped="1"').complete).toBe(false);
});

test('a suite that only sums up the others hides nothing', () => {
  expect(junit('<testcase name="a"><failure/></testcase><testsuite failures="1"/>').complete).toBe(true);
});

test.each([
  ['a directive in other words', 'ok 1 - a # Skipped: no database'],
  ['a directive with no space', 'ok 1 - a #skip'],
  ['a directive after a very long name', `ok 1 - ${'a'.repeat(2000)} # SKIP`],
  ['a subtest that skips everything', '# Subtest: a\n    1..0 # SKIP no database\nok 1 - a'],
  ['a test that skips itself after an assertion', '# Subtest: a\n    ok 1 - b\n    1..1\nok 1 - a # SKIP'],
])('in TAP, %s is no pass', (_, point) => {
  expect(statuses(parseTap(`TAP version 14\n${point}\n1..1\n`))).toEqual(['skipped']);
});
