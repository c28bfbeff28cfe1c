import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { explained, names, openExecutionHost, verifierFor, verifyHead } from './verifier-setup.ts';

const BUGGY = 'exports.double = (n) => n + 2;\n';
const FIXED = 'exports.double = (n) => n * 2;\n';
const HEADER =
  "const { test } = require('node:test');\nconst assert = require('assert');\nconst lib = require('../lib.js');\n";
const doubles = (n) => `test('doubles ${n}', () => {\n  assert.equal(lib.double(${n}), ${2 * n});\n});\n`;
const suite = (...numbers) => HEADER + numbers.map(doubles).join('');
const manifest = (scripts) => JSON.stringify({ name: 'double', version: '1.2.3', scripts });

const project = (files = {}) =>
  gitRepo({ 'package.json': manifest({ test: 'node --test' }), 'lib.js': BUGGY, 'test/a.test.js': suite(2), ...files });
const shell = (run, more = {}) => ({ checks: [{ name: 'test', kind: 'test', run }], ...more });
const states = (commands) => commands.map(({ state }) => state);

test('a fix with its test is proven, and a second run repeats no baseline', async () => {
  const repo = project();
  const head = repo.commit({ 'lib.js': FIXED, 'test/b.test.js': suite(3) });
  const executionHost = await openExecutionHost();
  const criteria = [
    { criterion: 'doubles odd numbers', tests: ['test/b.test.js > doubles 3'] },
    { criterion: 'doubles text', tests: ['doubles text'] },
  ];
  const first = await verifyHead(repo, { executionHost, claim: { criteria, targets: ['doubles 2'], failFast: true } });
  expect(first, explained(first)).toMatchObject({
    verdict: 'proven',
    head: { commit: head, tree: repo.git('rev-parse', 'HEAD^{tree}') },
    tests: { fixed: [{ name: 'doubles 3', file: 'test/b.test.js', before: 'assertion' }] },
    criteria: [{ tests: ['doubles 3'] }, { tests: [] }],
    notVerified: ['No passing test covers: doubles text'],
    sandboxed: true,
  });
  // On head, the whole suite runs once.
  expect(first.runs.map(({ state, name, tests }) => `${state} ${name} ${tests.passed + tests.failed}`)).toEqual([
    'base test 1',
    'before test 1',
    'before test (change as text only) 1',
    'head test 1',
    'head test 2',
    'head test (coverage) 1',
  ]);

  repo.git('reset', '--hard', repo.base);
  repo.commit({ 'README.md': 'Doubles.\n' });
  const second = await verifyHead(repo, { executionHost });
  expect(second.verdict).toBe('passed');
  expect(states(second.started)).toEqual(['head']);
  expect(second.runs[0]).toMatchObject({ state: 'base', cached: true, logDigest: first.runs[0].logDigest });
  expect(states((await verifyHead(repo, { executionHost, scope: 'example/other' })).started)).toContain('base');
});

test('failFast runs neither before nor guard once head has failed', async () => {
  const repo = project();
  repo.commit({ 'lib.js': `// Doubles.\n${BUGGY}`, 'test/a.test.js': suite(2, 3) });
  const { verdict, tests, runs } = await verifyHead(repo, { claim: { failFast: true } });
  expect([verdict, names(tests.broken)]).toEqual(['failed', ['doubles 3']]);
  expect(states(runs)).toEqual(['base', 'head', 'head']);
});

test('scripts come from the base, and every link of a chain runs with its variables', async () => {
  const repo = project({
    'package.json': manifest({
      pretest: 'false',
      test: 'npm run unit',
      unit: 'test "$npm_package_version $npm_lifecycle_event" = "1.2.3 unit" && node --test',
    }),
  });
  repo.commit({ 'lib.js': 'exports.double = () => 0;\n', 'package.json': manifest({ test: 'true' }) });
  const { verdict, tests, runs } = await verifyHead(repo);
  expect([verdict, names(tests.broken)]).toEqual(['failed', ['doubles 2']]);
  const onHead = runs.filter(({ state, repeat }) => state === 'head' && !repeat);
  expect(onHead.map(({ outcome }) => outcome)).toEqual(['failed', 'passed', 'failed']);
});

test('a test that fails once and passes on a repeat is flaky', async () => {
  const repo = project({ 'test/a.test.js': `${suite(2)}test('wobbles', () => assert.ok(!process.env.UNLUCKY));\n` });
  repo.commit({ 'README.md': 'Doubles.\n' });
  const real = await openExecutionHost();
  let headRuns = 0;
  const run = (command) => {
    const unlucky = existsSync(join(command.folders.dir, 'README.md')) && headRuns++ === 0;
    return real.sandbox.run({ ...command, env: { ...command.env, ...(unlucky && { UNLUCKY: '1' }) } });
  };
  const sandbox = { confined: true, fixedPaths: true, inside: (folders) => real.sandbox.inside(folders), run };
  const { verdict, tests } = await verifyHead(repo, { executionHost: { ...real, sandbox } });
  expect([verdict, names(tests.flaky), tests.broken]).toEqual(['passed', ['wobbles'], []]);
});

test('a failure is not mistaken for chance because its first run left something behind', async () => {
  const repo = gitRepo({ 'check.sh': 'true\n' });
  repo.commit({ 'check.sh': '[ -e ran ] || { touch ran; exit 1; }\n' });
  expect((await verifyHead(repo, { config: shell('sh check.sh') })).verdict).toBe('failed');
});

test('a check that rewrites tracked files cannot make the tests pass', async () => {
  const repo = gitRepo({ answer: '42\n' });
  repo.commit({ answer: '41\n' });
  const checks = [
    { name: 'lint', run: 'echo 42 > answer' },
    { name: 'test', run: 'grep 42 answer' },
  ];
  const { verdict, notVerified } = await verifyHead(repo, { config: { checks } });
  expect(verdict).toBe('failed');
  expect(notVerified.join()).toContain('"lint" rewrote tracked files (answer)');
});

test('an added test file that patches the code does not pass for a fix', async () => {
  const repo = gitRepo({ 'lib.sh': 'answer=41\n', 'test/b.sh': '[ $answer = 42 ]\n' });
  repo.commit({ 'test/a.sh': 'answer=42\n' });
  const { verdict, flags } = await verifyHead(repo, { config: shell('cat lib.sh test/*.sh | sh') });
  expect([verdict, flags.map(({ kind }) => kind)]).toEqual(['flagged', ['old-test-fails']]);
});

test('a change to a fixture table counts as a test, and exit codes are said to be only that', async () => {
  const repo = gitRepo({
    Makefile: 'test:\n\tcmp answer test/fixtures/answer\n',
    answer: '1',
    'test/fixtures/answer': '1',
  });
  repo.commit({ answer: '2', 'test/fixtures/answer': '2' });
  const { verdict, tests, notVerified } = await verifyHead(repo);
  expect(tests.fixed).toEqual([{ name: 'test', check: 'test', before: 'exit code' }]);
  expect(notVerified.join()).toContain('only its exit code was used');
  // The old table no longer holds, which a maintainer should see.
  expect(verdict).toBe('flagged');
});

test("the project's own install scripts and a custom set-up run anew in each state", async () => {
  const scripts = { prepare: 'cp lib.js built.js', test: 'cmp lib.js built.js' };
  const repo = project({ 'package.json': manifest(scripts) });
  repo.commit({ 'lib.js': FIXED });
  const config = shell('cmp lib.js built.js && test "$MODE" = 1', { env: { MODE: 1 } });
  const { runs } = await verifyHead(repo, { config });
  // The second on head measures coverage.
  expect(runs.map(({ state, kind, outcome }) => `${state} ${kind} ${outcome}`)).toEqual(
    ['base', 'head', 'head'].flatMap((state) => ['setup', 'test', 'test'].map((kind) => `${state} ${kind} passed`)),
  );
});

test('set-up that breaks on head fails the change, and on both sides verifies nothing and is not cached', async () => {
  const repo = gitRepo({ ok: '' });
  repo.commit({ ok: null, other: 'x' });
  const executionHost = await openExecutionHost();
  const onHead = await verifyHead(repo, { executionHost, config: shell('true', { setup: 'test -e ok' }) });
  expect([onHead.verdict, onHead.runs.at(-1).outcome]).toEqual(['failed', 'not-run']);
  for (let round = 0; round < 2; round++) {
    const { verdict, started } = await verifyHead(repo, { executionHost, config: shell('true', { setup: 'false' }) });
    expect([verdict, states(started)]).toEqual(['unverified', ['base', 'head']]);
  }
});

test('a timeout is never a pass and never cached', async () => {
  const repo = gitRepo({ a: '' });
  const executionHost = await openExecutionHost();
  const config = { checks: [{ name: 'test', run: 'sleep 60', timeout: 0.2 }] };
  for (let round = 0; round < 2; round++) {
    const { verdict, started } = await verifyHead(repo, { executionHost, config });
    expect([verdict, states(started).sort()]).toEqual(['unverified', ['base', 'head']]);
  }
});

test("removing a workspace is flagged, and its checks' absence is no failure", async () => {
  const repo = gitRepo({ 'kept/a': '', 'gone/b': 'b' });
  repo.commit({ gone: null });
  const checks = ['kept', 'gone'].map((name) => ({ name, kind: 'test', run: `cd ${name} && true` }));
  const { verdict, flags } = await verifyHead(repo, { config: { checks } });
  expect([verdict, flags]).toMatchObject(['flagged', [{ kind: 'check-no-longer-run', path: 'gone' }]]);
});

test('a missing program is named', async () => {
  const { verdict, reasons } = await verifyHead(gitRepo({ a: '' }), { config: shell('no-such-runner all') });
  expect([verdict, reasons.join()]).toEqual(['unverified', expect.stringContaining('no-such-runner is not installed')]);
});

test('a missing toolchain is named and nothing runs', async () => {
  const real = await openExecutionHost();
  const run = (command) => real.sandbox.run({ ...command, script: `PATH=/nonexistent\n${command.script}` });
  const executionHost = { ...real, sandbox: { confined: true, fixedPaths: true, run } };
  const { verdict, reasons, runs } = await verifyHead(gitRepo({ 'go.mod': 'module example.com/m\n' }), {
    executionHost,
  });
  expect([verdict, reasons, runs]).toEqual(['unverified', [expect.stringContaining('toolchain go')], []]);
});

test('with no checks nothing is verified, and what a checkout lacks is said', async () => {
  const repo = gitRepo({ '.nvmrc': '8\n', 'package.json': '{}' });
  repo.git('update-index', '--add', '--cacheinfo', `160000,${repo.base},vendor/lib`);
  repo.git('commit', '--message', 'Add a submodule');
  const { verdict, reasons, notVerified } = await verifyHead(repo);
  expect(verdict).toBe('unverified');
  expect(reasons.join('\n')).toMatch(/^No checks were found.*package\.json[\s\S]*not checked out: vendor\/lib/);
  expect(notVerified).toEqual([expect.stringMatching(/asks for 8/)]);
});

test('a service is up while a check runs, and one that dies is named', async () => {
  const repo = gitRepo({ a: '' });
  const service = { name: 'store', run: 'sleep 0.2; touch /tmp/up; sleep 60', ready: 'test -e /tmp/up' };
  expect((await verifyHead(repo, { config: shell('cat /tmp/up', { services: [service] }) })).verdict).toBe('passed');
  const dead = await verifyHead(repo, { config: shell('true', { services: [{ ...service, run: 'exit 3' }] }) });
  expect([dead.verdict, dead.reasons.join()]).toEqual(['unverified', expect.stringContaining('Service store')]);
});

test('the signal stops everything and leaves no checkout', async () => {
  const repo = gitRepo({ a: '' });
  const stop = new AbortController();
  const onStart = () => setTimeout(() => stop.abort(new Error('Cancelled.')), 100);
  const { verifier, checkouts } = await verifierFor(repo, { config: shell('sleep 600'), signal: stop.signal, onStart });
  await expect(verifier.verify({ head: repo.base })).rejects.toThrow('Cancelled.');
  expect(checkouts()).toEqual([]);
});

test('closing ends a baseline that nobody waits for', async () => {
  const running = Promise.withResolvers();
  const { verifier, checkouts } = await verifierFor(gitRepo({ a: '' }), {
    config: shell('sleep 600'),
    onStart: running.resolve,
  });
  verifier.baseline();
  await running.promise;
  await verifier.close();
  expect(checkouts()).toEqual([]);
});

test('closing does not wait for a slot that other runs hold', async () => {
  const waiting = Promise.withResolvers();
  const slot = () => new Promise(() => waiting.resolve());
  const executionHost = { ...(await openExecutionHost()), slot };
  const { verifier, checkouts } = await verifierFor(gitRepo({ a: '' }), { executionHost, config: shell('true') });
  verifier.baseline();
  await waiting.promise;
  await verifier.close();
  expect(checkouts()).toEqual([]);
});

test('every command waits for a slot', async () => {
  let slots = 0;
  const slot = (work) => {
    slots++;
    return work();
  };
  const config = shell('true', { setup: 'true' });
  const { started } = await verifyHead(gitRepo({ a: '' }), {
    executionHost: { ...(await openExecutionHost()), slot },
    config,
  });
  expect([slots, started.length]).toEqual([4, 4]);
});

test('with the sandbox off the evidence says so', async () => {
  const repo = gitRepo({ a: '' });
  const { verdict, sandboxed, notVerified } = await verifyHead(repo, {
    executionHost: await openExecutionHost({ off: true }),
    config: shell('true'),
  });
  expect([verdict, sandboxed, notVerified.join()]).toEqual(['passed', false, expect.stringContaining('sandbox off')]);
});

test("preparing leaves no trace in a snapshot, and the formatter's work is kept to the given files", async () => {
  const repo = gitRepo({ 'a b.txt': 'a\n', 'other.txt': 'other\n' });
  const format = `sh -c 'sed -i s/^/-/ other.txt "$@"' sh`;
  const config = shell('true', { setup: 'touch made; echo changed > other.txt', format });
  const { verifier, workspace } = await verifierFor(repo, { config });
  const checkout = await workspace.checkout(repo.base);
  expect(await verifier.prepare(checkout)).toBeUndefined();
  expect(await checkout.snapshot()).toBe(repo.git('rev-parse', 'HEAD^{tree}'));

  writeFiles(checkout.dir, { 'a b.txt': 'b\n' });
  await verifier.format(checkout, ['a b.txt', 'deleted.txt']);
  const read = (path) => readFileSync(join(checkout.dir, path), 'utf8');
  expect([read('a b.txt'), read('other.txt'), read('made')]).toEqual(['-b\n', 'other\n', '']);
});

test('a test that ran out of disk on the base excuses no failure on head, and its result is not kept', async () => {
  const suite = (body) => `require('node:test')('writes', () => { ${body} });\n`;
  const repo = gitRepo({
    'package.json': '{ "scripts": { "test": "node --test" } }',
    'a.test.js': suite("require('./write.js')"),
    'write.js': "throw new Error('ENOSPC: no space left on device, write');\n",
  });
  repo.commit({ 'write.js': "throw new Error('broken');\n" });
  const executionHost = await openExecutionHost();
  for (const _ of [1, 2]) {
    const { verdict, reasons, runs } = await verifyHead(repo, { executionHost });
    expect([verdict, reasons]).toEqual(['unverified', [expect.stringContaining('ran out of disk space on the base')]]);
    expect(runs.some(({ cached }) => cached)).toBe(false);
  }
});

test.each(['sh lint.sh\necho done\n', 'sh lint.sh | tee /dev/null', 'sh lint.sh; echo done'])(
  'the configured check %j does not hide its failure',
  async (run) => {
    const repo = gitRepo({ 'lint.sh': 'exit 0\n' });
    repo.commit({ 'lint.sh': 'exit 1\n' });
    expect((await verifyHead(repo, { config: { checks: [{ name: 'lint', run }] } })).verdict).toBe('failed');
  },
);

test('a change to the script that a check starts is no fix', async () => {
  const repo = gitRepo({ 'go.sh': 'exit 1\n' });
  repo.commit({ 'go.sh': 'exit 0\n' });
  const { verdict, flags } = await verifyHead(repo, { config: shell('sh go.sh') });
  expect([verdict, flags.map(({ kind }) => kind)]).toEqual(['flagged', ['test-script-changed']]);
});
