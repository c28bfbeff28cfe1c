import { expect, test } from 'vitest';
import { parseCTest } from '../../../src/ecosystems/cmake/ctest.ts';

function parse(status, { inner = '', output = '', properties = [], googleTest = [], isNarrowed = false } = {}) {
  const listing = JSON.stringify({ tests: [{ name: 'a', properties }] });
  const junit = `<testsuite name="x"><testcase name="a" status="${status}">${inner}<system-out>${output}</system-out></testcase></testsuite>`;
  const { tests, loadFailures, complete } = parseCTest({ listing, junit, googleTest, isNarrowed }, () => undefined);
  return [
    ...tests.map(({ status, name }) => `${status} ${name}`),
    ...loadFailures.map(() => 'did not load'),
    ...(complete ? [] : ['incomplete']),
  ];
}

const skipped = (message) => ({ inner: `<skipped message="${message}"/>` });
const began = (count) => `[==========] Running ${count} tests from 1 test suite.\n[ RUN      ] S.A\n`;
const ended = (passed) => `[==========] 2 tests from 1 test suite ran.\n[  PASSED  ] ${passed} tests.\n`;
const googleTest = [{ tests: [{ name: 'S > A', status: 'passed' }], loadFailures: [], complete: true }];

test.each([
  ['a pass', 'run', {}, ['passed a']],
  ['a failure', 'fail', {}, ['failed a']],
  ['a disabled test', 'disabled', {}, ['skipped a']],
  ['a skip', 'notrun', skipped('SKIP_RETURN_CODE=77'), ['skipped a']],
  ['a failed fixture', 'notrun', skipped('Fixture dependency failed'), ['failed a']],
  ['a program that was not built', 'notrun', skipped('Unable to find executable'), ['did not load']],
  ['an expected failure', 'run', { properties: [{ name: 'WILL_FAIL', value: true }] }, ['skipped a']],
  ['a GoogleTest program', 'run', { output: began(2) + ended(2), googleTest }, ['passed S > A']],
  ['a failure after the last test', 'fail', { output: began(2) + ended(2), googleTest }, ['passed S > A', 'failed a']],
  ['a crash midway', 'fail', { output: began(2) }, ['failed S > A', 'incomplete']],
  ['a crash in the only test', 'fail', { output: began(1) }, ['failed S > A']],
  ['an early exit with 0', 'run', { output: began(1) }, ['failed S > A', 'incomplete']],
  ['a report that went elsewhere', 'run', { output: began(2) + ended(2) }, ['passed a']],
  ['only skips, with no report', 'run', { output: began(2) + ended(0) }, ['skipped a']],
])('%s', (_, status, details, results) => expect(parse(status, details)).toEqual(results));

test('a run that wrote no report is incomplete, and a report that is cut short is refused', () => {
  const run = { listing: '{"tests":[{"name":"a"}]}', googleTest: [] };
  expect(parseCTest(run, () => undefined).complete).toBe(false);
  expect(() => parseCTest({ ...run, junit: '<testsuite name="x"><testcase' }, () => undefined)).toThrow('cut short');
});

test('a GoogleTest program that narrowing has left with no test gives no result, unless it fails', () => {
  const output =
    '[==========] Running 0 tests from 0 test suites.\n[==========] 0 tests from 0 test suites ran.\n[  PASSED  ] 0 tests.';
  expect(parse('run', { output })).toEqual(['skipped a']);
  expect(parse('run', { output, isNarrowed: true })).toEqual([]);
  expect(parse('fail', { output, isNarrowed: true })).toEqual(['failed a']);
});
