import { expect, test } from 'vitest';
import { toolchainRequests } from '../../src/environment/requests.ts';
import { toOutcomes } from '../../src/verify/judge/outcome.ts';
import { withoutUnrunnable } from '../../src/verify/judge/unrunnable.ts';
import { findWorkingBase } from '../../src/verify/working-base.ts';
import { CI, found, listChecks, workflow } from '../environment/found.ts';

const files = {
  'package.json': { scripts: { test: 'jest' }, dependencies: { a: '1' } },
  [CI]: workflow({
    test: ['sudo apt-get install libpq-dev', 'npm install --force', 'mocha'],
    docs: ['pip install sphinx', 'sphinx-build docs out'],
  }),
};

/** The search, on a base where the set-up and the checks that `breaks` matches fail. */
async function search(breaks, tree = files, changed = []) {
  const uses = ['all', 'suites', 'surroundings', 'none'];
  const detected = await Promise.all(uses.map((use) => found(tree, {}, { use })));
  const asked = [];
  const result = ({ name = 'setup', kind = 'setup', command }) => ({
    run: {
      name,
      kind,
      command,
      ...(breaks.test(command) ? { outcome: 'failed', exitCode: 1 } : { outcome: 'passed', exitCode: 0 }),
    },
    log: '',
  });
  const run = async (environment) => {
    asked.push(toolchainRequests(environment));
    return [
      {
        setup: environment.projects.flatMap(({ name, dir, install }) =>
          install ? { ...result(install), project: dir || changed.length > 0 ? name : undefined } : [],
        ),
        rewrote: [],
        checks: environment.checks.map(result),
      },
    ];
  };
  const detect = (use) => detected[uses.indexOf(use)].environment;
  return { asked, ...(await findWorkingBase({ paths: [], changed, detect, lackToolchain: async () => [], run })) };
}

test.each([
  [/sphinx/, 'suites', 'mocha', ['sphinx-build docs out']],
  [/--force/, 'surroundings', 'jest', ['mocha', 'sphinx-build docs out']],
  [/mocha/, 'all', 'jest', ['mocha']],
])('if %s breaks on the base, it takes %s of the workflows and tests with %s', async (breaks, use, suite, named) => {
  const { environment, ...tried } = await search(breaks);
  expect(tried.use).toBe(use);
  expect(listChecks(environment.checks)).toContain(`test: ${suite}`);
  expect(environment.leftOut.map(({ name }) => name)).toEqual(named);
});

test('a suite that stands in for a job runs with what that job installed, as head will', async () => {
  const { asked, environment } = await search(/mocha/);
  expect(asked[0].map(({ name }) => name)).toContain('libpq');
  expect([asked[1], toolchainRequests(environment)]).toEqual([asked[0], asked[0]]);
});

test('leaving out a project that cannot be set up alters no toolchain, so the other installs stand', async () => {
  const tree = { 'package.json': files['package.json'], 'tool/go.mod': 'module a\n', 'tool/a_test.go': '' };
  const { asked, environment } = await search(/go mod/, tree);
  expect(environment.projects.map(({ kind }) => kind)).toEqual(['node']);
  expect(asked).toEqual([asked[0], asked[0]]);
});

test.each([
  ['a.go', ['go', 'node']],
  ['a.js', ['node']],
])('where a task may test a module that cannot be set up, a change to %s keeps %j', async (path, kinds) => {
  const tree = {
    'package.json': files['package.json'],
    'go.mod': 'module a\n',
    'a_test.go': '',
    'Taskfile.yml': 'tasks: { test: go test ./... }',
    [CI]: workflow({ test: ['npm install', 'task test'] }),
  };
  const { environment } = await search(/go mod/, tree, [path]);
  expect(environment.projects.map(({ kind }) => kind).sort()).toEqual(kinds);
});

test.each([
  ['only a helper', ['a.test.js'], ['mocha'], [['b.test.js']]],
  ['a test', ['a.test.js', 'b.test.js'], ['mocha', 'jest'], [['b.test.js'], undefined]],
])('a spare suite runs whole or not, as a file that CI misses has %s', async (_, withTests, suites, runs) => {
  const { environment } = await found({ 'package.json': files['package.json'], [CI]: workflow({ test: ['mocha'] }) });
  const asked = [];
  const run = async ({ checks }, only) => {
    const results = checks.map(({ name, kind, command }) => {
      if (command === 'jest') asked.push(only);
      const tests = (command === 'jest' ? withTests : ['a.test.js'])
        .filter((file) => only?.includes(file) ?? true)
        .map((file) => ({ file, name: `as ${command} names it`, status: 'passed' }));
      const report = { complete: true, tests, loadFailures: [] };
      return { run: { name, kind, command, outcome: 'passed', exitCode: 0 }, log: '', report };
    });
    return [{ setup: [], rewrote: [], checks: results }];
  };
  const trials = { paths: ['a.test.js', 'b.test.js'], detect: () => environment, lackToolchain: async () => [], run };
  expect((await findWorkingBase(trials)).environment.checks.map(({ command }) => command)).toEqual(suites);
  expect(asked).toEqual(runs);
});

test.each([
  ['web', 'sh: chromium: command not found', true],
  ['web', 'Error: 1 is not 2', undefined],
  ['', 'sh: chromium: command not found', undefined],
])('a suite found in "%s" that says "%s" on the base is optional: %s', (cwd, log, optional) => {
  const checks = [
    { name: 'api', kind: 'test', cwd: 'api', project: 'api' },
    { name: 'web', kind: 'test', cwd, project: 'web' },
  ];
  const results = checks.map(({ name, kind }, at) => ({
    run: { name, kind, command: 'jest', outcome: at ? 'failed' : 'passed' },
    log,
  }));
  const left = withoutUnrunnable({ checks, projects: [], leftOut: [] }, toOutcomes({ checks: results }));
  expect(left.checks[1].optional).toBe(optional);
});

test.each([
  ['most tests stop with an error', ['passed', 'failed', 'failed'], 'passed', 'Error: the lock timed out', false],
  ['few do', ['passed', 'passed', 'failed'], 'passed', 'Error: the lock timed out', true],
  ['they fail in the other too', ['passed', 'failed', 'failed'], 'failed', 'Error: the lock timed out', true],
  ['they fail an assertion', ['passed', 'failed', 'failed'], 'passed', 'AssertionError: 1 is not 2', true],
])('a leg of a matrix in which %s stays or not', (_, statuses, inOther, message, stays) => {
  const legs = { sqlite: ['passed', 'passed', inOther], mysql: statuses };
  const checks = Object.keys(legs).map((name) => ({ name, kind: 'test', job: name, cwd: '', command: 'pytest' }));
  const results = checks.map((check) => {
    const tests = legs[check.name].map((status, at) => ({ name: `t${at}`, file: 'a.py', status, message }));
    const outcome = legs[check.name].includes('failed') ? 'failed' : 'passed';
    return { run: { ...check, outcome }, log: '', report: { tests, loadFailures: [], complete: true } };
  });
  const left = withoutUnrunnable({ checks, projects: [], leftOut: [] }, toOutcomes({ checks: results }));
  expect(left.checks.map(({ name }) => name)).toEqual(stays ? ['sqlite', 'mysql'] : ['sqlite']);
  expect(left.leftOut.map(({ name }) => name)).toEqual(stays ? [] : ['mysql']);
});

/** Whether the suite of jest or PHPUnit, which alone is red on the base, stays among the checks. If not, it must be named. */
function staysWhenRed(environment, changed) {
  const isRed = ({ command }) => /jest|phpunit/.test(command);
  const results = environment.checks.map((check) => ({
    run: { ...check, outcome: isRed(check) ? 'failed' : 'passed' },
    log: '',
  }));
  const { checks, leftOut } = withoutUnrunnable(environment, toOutcomes({ checks: results }), changed);
  expect(leftOut).toHaveLength(checks.some(isRed) ? 0 : 1);
  return checks.some(isRed);
}

test.each([
  ['a detected', ['main.go', 'README.md'], false],
  ['a detected', ['web.js'], true],
  ['a detected', ['authors.js'], true],
  ["a workflow's", ['main.go'], false],
  ["a workflow's", ['web.js'], true],
])(
  '%s suite that starts no test, beside one of another language, judges a change to %j: %s',
  async (kind, changed, stays) => {
    const ci = kind === 'a detected' ? {} : { [CI]: workflow({ go: ['go test ./...'], web: ['npx jest'] }) };
    const { environment } = await found({
      'package.json': files['package.json'],
      'go.mod': 'module a',
      'a_test.go': '',
      ...ci,
    });
    expect(staysWhenRed(environment, changed)).toBe(stays);
  },
);

test.each([
  ['a project that another depends on', 'lib.js', true],
  ['a folder that the root depends on', 'shared/a.js', true],
  ['only another project', 'web/a.js', false],
])('a suite that starts no test judges a change to %s', async (_, path, stays) => {
  const { environment } = await found({
    'package.json': { dependencies: { shared: 'file:shared' } },
    'shared/package.json': {},
    'web/package.json': { dependencies: { root: 'file:..' } },
    [CI]: workflow({ root: ['npx jest'], web: ['cd web && npx mocha'] }),
  });
  expect(staysWhenRed(environment, [path])).toBe(stays);
});

test.each([
  ['api/a.php', true],
  ['web/a.js', false],
])('a suite in a language that is not known judges a change to %s: %s', async (path, stays) => {
  const jobs = { api: ['cd api && phpunit'], web: ['cd web && npx mocha'] };
  const { environment } = await found({ 'web/package.json': { dependencies: { a: '1' } }, [CI]: workflow(jobs) });
  expect(staysWhenRed(environment, [path])).toBe(stays);
});

test.each([
  ['main.go', ['go'], ['node']],
  ['web.js', ['go', 'node'], []],
  ['schema.json', ['go', 'node'], []],
])(
  'with a broken project of another language in the same folder, a change to %s keeps %j',
  async (path, kept, named) => {
    const { environment } = await found({
      'package.json': files['package.json'],
      'go.mod': 'module a',
      'a_test.go': '',
    });
    const result = (run, more = {}) => ({ run: { outcome: 'passed', ...run }, log: '', ...more });
    const run = async ({ projects, checks }) => {
      const setup = projects.map(({ name }) => result(name === 'node' && { outcome: 'failed' }, { project: name }));
      return [{ setup, rewrote: [], checks: checks.map(({ name, kind }) => result({ name, kind })) }];
    };
    const trials = { paths: [], changed: [path], detect: () => environment, lackToolchain: async () => [], run };
    const { projects, leftOut } = (await findWorkingBase(trials)).environment;
    expect([projects.map(({ name }) => name).sort(), leftOut.map(({ name }) => name)]).toEqual([kept, named]);
  },
);
