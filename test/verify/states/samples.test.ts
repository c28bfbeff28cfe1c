import { expect, test } from 'vitest';
import { toOutcomes } from '../../../src/verify/judge/outcome.ts';
import { findOpenFiles, maySample, withFilesRun } from '../../../src/verify/states/samples.ts';
import { changed, suite } from '../judge/observations.ts';

const one = (file, status, more = {}) => ({ name: 'TestIt', file, status, ...more });
const outcome = (...tests) => toOutcomes(suite(...tests)).get('it');
const [RAN, NEAR, FAR] = ['first/a_test.go', 'near/all_test.go', 'far/b_test.go'];

test.each([
  ['passes them', {}, [one(NEAR, 'passed'), one(FAR, 'passed')], []],
  ['skips one', {}, [one(NEAR, 'passed'), one(FAR, 'skipped')], [FAR]],
  ['lacks one', {}, [one(NEAR, 'passed')], [FAR]],
  ['fails one', {}, [one(NEAR, 'passed'), one(FAR, 'failed')], undefined],
  [
    'skips a subtest',
    {},
    [one(NEAR, 'passed'), one(FAR, 'passed'), one(FAR, 'skipped', { name: 'TestIt > row' })],
    [FAR],
  ],
  ['may have lost subtests', { mayHaveSubtests: true }, [one(NEAR, 'passed'), one(FAR, 'passed')], [NEAR, FAR]],
  [
    'has a test that a hook adds',
    {},
    [one(NEAR, 'passed'), one(FAR, 'passed'), one(FAR, 'passed', { name: 'row' })],
    [FAR],
  ],
])('the listed tests that must run on the base when head %s', (_, more, onHead, expected) => {
  const base = outcome(
    one(RAN, 'passed'),
    one(NEAR, 'listed', more),
    one(FAR, 'listed', more),
    one('near/c_test.go', 'passed'),
  );
  const head = outcome(one(RAN, 'passed'), one('near/c_test.go', 'passed'), ...onHead);
  expect(findOpenFiles(base, head, [changed('near/rules.go', '', '')])).toEqual(expected);
});

test.each([
  [[one(FAR, 'skipped')], ['passed', 'skipped']],
  [[one(FAR, 'failed')], undefined],
  [[one(RAN, 'passed')], undefined],
])('a further run with %j leaves a sample as %j', (further, expected) => {
  const settled = withFilesRun(suite(one(RAN, 'passed'), one(FAR, 'listed')), suite(...further), [FAR]);
  expect(settled?.checks[0].report.tests.map(({ status }) => status)).toEqual(expected);
});

test.each([
  [['lib.py', 'tests/test_lib.py'], true],
  [['src/lib.rs'], true],
  [['README.md'], true],
  [['lib.py'], false],
  [['lib.py', 'tests/test_lib.py', 'tests/conftest.py'], false],
])('a sample may do for a change to %j: %s', (paths, expected) => {
  expect(maySample(paths)).toBe(expected);
});
