// A long suite's base is only a sample, and no verdict is the weaker for it.
import { expect, test } from 'vitest';
import { gitRepo } from '../../support/git-repo.ts';
import { explained, names, openExecutionHost, verifyHead } from '../verifier-setup.ts';

const config = {
  setup: 'true',
  checks: [{ name: 'test', kind: 'test', run: 'python3 -m unittest discover -s tests' }],
};
const offline = async () => ({ executionHost: { ...(await openExecutionHost()), registries: [] }, config });
const holding = (tests) =>
  `import time, unittest, lib\nclass T(unittest.TestCase):\n${Object.entries(tests)
    .map(([name, body]) => `    def test_${name}(self):\n        ${body}\n`)
    .join('')}`;
const doubles = (...numbers) =>
  holding(Object.fromEntries(numbers.map((n) => [n, `self.assertEqual(lib.double(${n}), ${2 * n})`])));
const lib = ({ double = 'n + 2', one = 1, units = ['m', 's'] }) =>
  `UNITS = ${JSON.stringify(units)}\ndef double(n):\n    return ${double}\ndef one():\n    return ${one}\n`;

/** The sample ends with the first file. */
const project = (code = {}) =>
  gitRepo({
    'lib.py': lib(code),
    'tests/test_a.py': holding({ first: 'self.assertTrue(lib.UNITS)', slow: 'time.sleep(4.2)' }),
    'tests/test_double.py': doubles(2),
    'tests/test_one.py': holding({ one: 'self.assertEqual(lib.one(), 1)' }),
    'tests/test_units.py': `import unittest, lib\nT = type('T', (unittest.TestCase,), {'test_' + unit: lambda self: None for unit in lib.UNITS})\n`,
  });
const fix = (code = {}) => ({ 'lib.py': lib({ double: 'n * 2', ...code }), 'tests/test_double.py': doubles(2, 3) });
const onBase = ({ runs }) =>
  runs.filter(({ state, kind }) => state === 'base' && kind === 'test').map(({ tests }) => tests);

test('a fix is proven with one whole run, and what it breaks or drops among the listed tests is still found', async () => {
  const repo = project();
  const options = await offline();
  repo.commit(fix());
  const proven = await verifyHead(repo, options);
  expect(proven.verdict, explained(proven)).toBe('proven');
  expect(onBase(proven)).toEqual([
    { passed: 2, failed: 0, skipped: 0, listed: 4 },
    { passed: 1, failed: 0, skipped: 0 },
  ]);
  expect(proven.runs.filter(({ tests }) => tests?.passed > 2)).toHaveLength(1);

  repo.commit(fix({ units: ['m'] }));
  const dropped = await verifyHead(repo, options);
  expect(dropped.verdict, explained(dropped)).toBe('flagged');
  expect(names(dropped.tests.noLongerRun)).toEqual(['T > test_s']);

  repo.commit(fix({ double: 'n * 3' }));
  const early = await verifyHead(repo, { ...options, claim: { failFast: true } });
  expect(names(early.tests.broken)).toEqual(['T > test_2', 'T > test_3']);
  expect(early.runs.filter(({ tests }) => tests?.passed > 2)).toEqual([]);

  repo.commit(fix({ one: 2 }));
  const broken = await verifyHead(repo, options);
  expect(broken.verdict, explained(broken)).toBe('failed');
  expect(names(broken.tests.broken)).toEqual(['T > test_one']);
});

test('a listed test that is red on the base is excused', async () => {
  const repo = project({ one: 2 });
  repo.commit(fix({ one: 2 }));
  const evidence = await verifyHead(repo, await offline());
  expect(evidence.verdict, explained(evidence)).toBe('proven');
  expect(names(evidence.tests.alreadyFailing)).toEqual(['T > test_one']);
});

test('a listed test that turns green proves a change whose own tests do not', async () => {
  const repo = project({ one: 2 });
  repo.commit({ 'lib.py': lib({}), 'tests/test_more.py': doubles(2) });
  const evidence = await verifyHead(repo, await offline());
  expect(evidence.verdict, explained(evidence)).toBe('proven');
  expect(names(evidence.tests.fixed)).toEqual(['T > test_one']);
});

test('a new test in a slow file is proven without its neighbours, which also run only once on head', async () => {
  const slow = { a: 'time.sleep(0.1)', b: 'time.sleep(4.2)', c: 'time.sleep(6)' };
  const repo = gitRepo({ 'lib.py': lib({}), 'tests/test_lib.py': holding(slow) });
  const tests = holding({ ...slow, new: 'self.assertEqual(lib.double(3), 6)' });
  repo.commit({ 'lib.py': lib({ double: 'n * 2' }), 'tests/test_lib.py': tests });
  const evidence = await verifyHead(repo, await offline());
  expect(evidence.verdict, explained(evidence)).toBe('proven');
  const ran = evidence.runs.flatMap(({ state, tests }) => (tests ? `${state} ${tests.passed + tests.failed}` : []));
  expect(ran).toEqual(['base 2', 'before 1', 'before 1', 'head 4', 'head 1']);
});

test('a test that only reads text proves nothing, though it needs a slow neighbour to read it', async () => {
  const old = { a_loads: "type(self).text = open('lib.py').read(); time.sleep(10)" };
  const repo = gitRepo({ 'lib.py': lib({}), 'tests/test_lib.py': holding(old) });
  const tests = holding({ ...old, new: "self.assertIn('n * 2', self.text)" });
  repo.commit({ 'lib.py': lib({ double: 'n * 2' }), 'tests/test_lib.py': tests });
  const evidence = await verifyHead(repo, await offline());
  expect([evidence.verdict, names(evidence.discounted)], explained(evidence)).toEqual(['passed', ['T > test_new']]);
});
