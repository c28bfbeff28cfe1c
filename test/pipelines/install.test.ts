import { expect, test } from 'vitest';
import { repositoryConfig } from '../../src/config/repository.ts';
import { whyNotAllowed, whyNotOwnTests, whyNotRepeatable, whyNotWorking } from '../../src/pipelines/install/rules.ts';

const check = { name: 'test', run: 'pytest' };

test.each([
  [{ setup: 'make' }, { setup: false }, '`setup`'],
  [{ checks: [check] }, { checks: [check] }, '`checks`'],
  [{ env: { A: '1' } }, { env: { A: '2' } }, '`env.A`'],
  [{ toolchains: { node: '22' } }, { toolchains: { node: '20' } }, '`toolchains.node`'],
  [{ checks: [{ ...check, report: 'out.xml' }] }, {}, '`report`'],
  [{ env: { PYTEST_ADDOPTS: '-k easy' } }, {}, 'PYTEST_ADDOPTS'],
  [{ env: { NODE_OPTIONS: '--require /tmp/a.js' } }, {}, 'NODE_OPTIONS'],
  [{ env: { PATH: '/tmp' } }, {}, 'PATH'],
  [{ env: { NODE_OPTIONS: '--experimental-vm-modules', B: '1' } }, { env: { A: '2' } }, undefined],
])('the proposal %j under the configuration %j is refused for %s', (proposal, config, why) => {
  expect(whyNotAllowed(proposal, repositoryConfig.parse(config))).toEqual(why && expect.stringContaining(why));
});

const FILE = 'tests/test_a.py';

/** A run of one suite whose tests have these statuses, by name, and of a linter. */
function attempt(statuses, lint = 'passed', rewrote = []) {
  const tests = Object.entries(statuses).map(([name, status]) => ({ name, status, file: FILE }));
  const outcome = tests.some(({ status }) => status === 'failed') ? 'failed' : 'passed';
  const suite = { run: { name: 'test', kind: 'test', outcome }, report: { tests, loadFailures: [], complete: true } };
  const checks = [suite, { run: { name: 'lint', kind: 'lint', outcome: lint } }];
  return { setup: [], rewrote: [], checks: checks.map((one) => ({ ...one, log: '', rewrote })) };
}

test.each([
  [attempt({ a: 'passed', b: 'failed' }), undefined],
  [attempt({ a: 'passed', b: 'passed' }, 'passed', ['src/a.py']), undefined],
  [attempt({ a: 'passed', b: 'passed' }, 'passed', [FILE]), `It rewrites ${FILE}`],
  [attempt({ a: 'failed', b: 'failed' }), 'No test'],
  [attempt({ a: 'passed' }), '"b" does not run'],
  [attempt({ a: 'passed', b: 'skipped' }), '"b" does not run'],
  [attempt({ a: 'passed', b: 'passed' }, 'failed'), '"lint" passes without it'],
])('a proposal must make tests pass, and lose nothing that was found: %#', (run, why) => {
  const before = attempt({ a: 'failed', b: 'failed' });
  expect(whyNotWorking(run, before, [FILE])).toEqual(why && expect.stringContaining(why));
});

test('its tests must be the same twice, and go when their files are emptied', () => {
  const first = attempt({ a: 'passed' });
  expect(whyNotRepeatable(first, first)).toBeUndefined();
  expect(whyNotRepeatable(first, attempt({ a: 'passed', b: 'passed' }))).toBeDefined();
  expect(whyNotOwnTests(first, attempt({}), [FILE])).toBeUndefined();
  expect(whyNotOwnTests(first, first, [FILE])).toBeDefined();
});
