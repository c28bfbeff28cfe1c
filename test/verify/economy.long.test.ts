// How much a verification runs, and that running less changes no verdict.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitRepo } from '../support/git-repo.ts';
import { explained, names, openExecutionHost, verifierFor, verifyHead } from './verifier-setup.ts';

const BUGGY = 'exports.double = (n) => n + 2;\nexports.one = () => 1;\n';
const FIXED = BUGGY.replace('n + 2', 'n * 2');
const HEADER =
  "const test = require('node:test');\nconst assert = require('assert');\nconst lib = require('../lib.js');\n";
const equals = (name, call, value) => `test('${name}', () => {\n  assert.equal(${call}, ${value});\n});\n`;
const doubles = (...numbers) => HEADER + numbers.map((n) => equals(`doubles ${n}`, `lib.double(${n})`, 2 * n)).join('');
const others = HEADER + ['a', 'b', 'c'].map((name) => equals(name, 'lib.one()', 1)).join('');
const SUITE = { name: 'test', kind: 'test', run: 'node --test' };
const LINT = { name: 'lint', kind: 'lint', run: '! grep -Hn TODO lib.js' };

const project = (files = {}) =>
  gitRepo({ 'lib.js': BUGGY, 'test/double.test.js': doubles(2), 'test/one.test.js': others, ...files });
/** Each command that really ran, with the number of its tests. */
const ran = ({ runs }) =>
  runs
    .filter(({ cached }) => !cached)
    .map(({ state, name, tests }) => `${state} ${name}${tests ? ` ${tests.passed + tests.failed}` : ''}`);

test('a fix runs each side whole once, and its merged tree is a base that need not run', async () => {
  const repo = project();
  const options = { executionHost: await openExecutionHost(), config: { checks: [SUITE, LINT] } };
  const fix = repo.commit({ 'lib.js': FIXED, 'test/double.test.js': doubles(2, 3) });
  const first = await verifyHead(repo, options);
  expect(first.verdict, explained(first)).toBe('proven');
  expect(ran(first)).toEqual([
    'base test 4',
    'before test 2',
    'before test (change as text only) 2',
    'head test 5',
    'head lint',
    'head test (coverage) 2',
    'guard test 1',
  ]);

  repo.commit({ 'lib.js': `${FIXED}// TODO\n` });
  const next = await verifyHead(repo, { ...options, base: fix });
  expect(next.reasons).toEqual([expect.stringContaining('"lint" fails on head, and did not on the base')]);
  expect(next.started.map(({ state }) => state)).not.toContain('base');
  expect(next.runs[0]).toMatchObject({ state: 'base', name: 'test', cached: true, tests: { passed: 5 } });
});

test('the set-up of a rewritten tree is named as its tests are', async () => {
  const repo = project();
  repo.commit({ 'lib.js': FIXED, 'test/double.test.js': doubles(2, 3) });
  const evidence = await verifyHead(repo, { config: { setup: 'true', checks: [SUITE] } });
  expect(evidence.verdict, explained(evidence)).toBe('proven');
  expect(ran(evidence).filter((run) => run.includes('('))).toEqual([
    'before setup (change as text only)',
    'before test (change as text only) 2',
    'head setup (coverage)',
    'head test (coverage) 2',
  ]);
});

test('a linter that is red on head is run on the base, which may excuse it', async () => {
  const repo = project({ 'lib.js': `// TODO\n${BUGGY}` });
  repo.commit({ 'README.md': 'Doubles.\n' });
  const evidence = await verifyHead(repo, { config: { checks: [SUITE, LINT] } });
  expect(evidence.verdict, explained(evidence)).toBe('passed');
  expect(ran(evidence)).toContain('base lint');
});

test('red tests are repeated without the rest of their suite, on both sides', async () => {
  const repo = project({ 'test/red.test.js': doubles(7) });
  const options = { executionHost: await openExecutionHost(), config: { checks: [SUITE] } };
  repo.commit({ 'test/new.test.js': doubles(3) });
  const first = await verifyHead(repo, options);
  expect([first.verdict, names(first.tests.broken)]).toEqual(['failed', ['doubles 3']]);
  expect(ran(first).filter((run) => / [56]$/.test(run))).toEqual(['base test 5', 'head test 6']);
  expect(ran(await verifyHead(repo, options))[0]).toBe('base test 1');
});

/** `test/one.test.js` leaves a file behind, which a test of a later file looks for. */
const ORDERED = { checks: [{ ...SUITE, run: 'node --test --test-concurrency=1' }] };
const leaving = (name) => `${others}require('fs').writeFileSync('${name}', '');\n`;
const finds = (name, value) => equals(`finds ${name}`, `require('fs').existsSync('${name}')`, value);

test("a failure that needs another test's side effect is not taken for chance", async () => {
  const repo = project({ 'test/z.test.js': HEADER + finds('mess', false) });
  repo.commit({ 'test/one.test.js': leaving('mess') });
  const { verdict, tests } = await verifyHead(repo, { config: ORDERED });
  expect([verdict, names(tests.broken)]).toEqual(['failed', ['finds mess']]);
});

test('an old test that cannot do without the rest of its suite neither fails a round nor raises a flag', async () => {
  const old = HEADER + finds('seed', true);
  const repo = project({ 'test/one.test.js': leaving('seed'), 'test/z.test.js': old });
  repo.commit({ 'lib.js': FIXED, 'test/z.test.js': old + equals('doubles 3', 'lib.double(3)', 6) });
  const evidence = await verifyHead(repo, { config: ORDERED, claim: { failFast: true } });
  expect(evidence.verdict, explained(evidence)).toBe('proven');
});

const WRITES = "require('fs').writeFileSync('ok', '');\n";

test.each([
  ['outside the tests of a file', "require('fs').mkdirSync('ok');\n"],
  ['in a new test that leaves something behind', `test('prepares', () => {\n  ${WRITES}});\n`],
])('an edit %s has the whole suite guarded', async (_, patch) => {
  const repo = project({
    'test/z.test.js': HEADER + equals('is one', "require('fs').existsSync('ok') ? 1 : lib.one()", 1),
  });
  repo.commit({
    'lib.js': FIXED.replace('=> 1', "=> (process.argv[1].endsWith('z.test.js') ? 2 : 1)"),
    'test/double.test.js': doubles(2, 3) + patch,
  });
  const { flags } = await verifyHead(repo, { config: ORDERED });
  expect(flags).toContainEqual(expect.objectContaining({ kind: 'old-test-fails', path: 'test/z.test.js' }));
});

test('one verifier runs a tree once, unless it failed', async () => {
  const repo = project();
  const good = repo.commit({ 'lib.js': FIXED });
  const bad = repo.commit({ 'lib.js': FIXED.replace('=> 1', '=> 2'), 'README.md': '' });
  const again = repo.commit({ 'lib.js': FIXED, 'README.md': null });
  const { verifier, started } = await verifierFor(repo, { config: { checks: [SUITE] } });
  const count = async (claim) => {
    const before = started.length;
    return [(await verifier.verify(claim)).verdict, started.length - before];
  };
  await count({ head: good });
  expect(await count({ head: again })).toEqual(['passed', 0]);
  expect(await count({ head: again, targets: ['nothing'] })).toEqual(['failed', 0]);
  await count({ head: bad, failFast: true });
  // The file that failed goes first: twice on head, and once on the base.
  expect(await count({ head: bad, failFast: true })).toEqual(['failed', 3]);
});

test('a test that owes its proof to luck is found out', async () => {
  const repo = project();
  const lucky = HEADER + equals('is lucky', 'lib.double(2) && Math.random() < 2 && !process.env.UNLUCKY', true);
  repo.commit({ 'lib.js': FIXED, 'test/lucky.test.js': lucky });
  const real = await openExecutionHost();
  let failures = 2;
  const run = (command) => {
    const [test, lib] = ['test/lucky.test.js', 'lib.js'].map((path) => join(command.folders.dir, path));
    const isUnlucky = existsSync(test) && readFileSync(lib, 'utf8').startsWith(BUGGY) && failures-- > 0;
    return real.sandbox.run({ ...command, env: { ...command.env, ...(isUnlucky && { UNLUCKY: '1' }) } });
  };
  const sandbox = { confined: true, fixedPaths: true, inside: (folders) => real.sandbox.inside(folders), run };
  const evidence = await verifyHead(repo, { config: { checks: [SUITE] }, executionHost: { ...real, sandbox } });
  expect([evidence.verdict, names(evidence.tests.flaky)], explained(evidence)).toEqual(['passed', ['is lucky']]);
});

test('a step that is red on the base only for want of the steps before it excuses nothing', async () => {
  const repo = project();
  const types = { name: 'types', kind: 'types', run: 'touch emitted' };
  const lint = { name: 'lint', kind: 'lint', run: 'test -e emitted && ! grep -q TODO lib.js' };
  repo.commit({ 'lib.js': `${BUGGY}// TODO\n` });
  const evidence = await verifyHead(repo, { config: { checks: [SUITE, types, lint] } });
  expect(evidence.verdict, explained(evidence)).toBe('failed');
});

test("a fixture's new row proves a fix, though the new test beside it does not", async () => {
  const rows =
    "test('doubles rows', () => {\n  for (const n of require('./fixtures/rows.json')) assert.equal(lib.double(n), 2 * n);\n});\n";
  const repo = project({ 'test/rows.test.js': HEADER + rows, 'test/fixtures/rows.json': '[2]' });
  repo.commit({
    'lib.js': `${FIXED}exports.twice = exports.double;\n`,
    'test/fixtures/rows.json': '[2, 3]',
    'test/name.test.js': HEADER + equals('is there', 'typeof lib.twice', "'function'"),
  });
  const evidence = await verifyHead(repo, { config: { checks: [SUITE] } });
  expect(names(evidence.tests.fixed), explained(evidence)).toContain('doubles rows');
});

test('a slow build of set-up is left out of the states whose tests do without it', async () => {
  const scripts = { prepare: 'npm run build', build: 'sleep 2.5', test: 'node --test' };
  const repo = project({ 'package.json': JSON.stringify({ scripts }) });
  repo.commit({ 'lib.js': FIXED, 'test/double.test.js': doubles(2, 3) });
  const evidence = await verifyHead(repo);
  expect(evidence.verdict, explained(evidence)).toBe('proven');
  expect(evidence.runs.filter(({ command }) => command === 'npm run build').map(({ state }) => state)).toEqual([
    'base',
    'head',
  ]);
});
