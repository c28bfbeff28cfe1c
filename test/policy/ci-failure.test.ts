import { expect, test } from 'vitest';
import { excuseFor, failureIn } from '../../src/policy/ci-failure.ts';

const why = (log, flakyTests = []) => excuseFor({ log, flakyTests, passedToo: false, failsOnBase: false })?.why;

test.each([
  'npm error code ETIMEDOUT',
  'write /var/lib/docker/tmp: no space left on device',
  '##[error]The runner has received a shutdown signal.',
  '##[error]Input required and not supplied: token',
])('%j is the environment, unless a test failed too or the job went on', (line) => {
  expect(why(line)).toContain('environment');
  expect(why(`FAIL test/client.test.js\n${line}`)).toBeUndefined();
  expect(why(`${line}\n${'retried\n'.repeat(30)}src/a.js: unused variable`)).toBeUndefined();
});

test('a failure is a flake only if every test that failed is known to be flaky', () => {
  expect(why('FAILED test_clock.py::test_ticks\n1 failed, 9 passed', ['test_ticks'])).toContain('flaky');
  expect(why('FAILED test_clock.py::test_ticks\nFAILED test_sign\n2 failed', ['test_ticks'])).toBeUndefined();
  expect(why('PASSED test_ticks\nFAILED test_sign\n1 failed', ['test_ticks'])).toBeUndefined();
});

test('of a long log, the early failures and the end are kept, without secrets', () => {
  const token = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
  const excerpt = failureIn(
    `not ok 3 - the sign\n${'ok - another test passed\n'.repeat(1500)}${token}\n##[error]exit 1\nPost job`,
  );
  expect(excerpt).toMatch(/^not ok 3 - the sign\n\[…\][\s\S]*##\[error\]exit 1$/);
  expect(excerpt).not.toContain(token);
  expect(excerpt.length).toBeLessThan(14_100);
});
