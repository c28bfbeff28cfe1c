import { dirname } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { newestOrAll } from '../old-runners.ts';
import { behavesAsARunner, install, listsTheRest, MATH, missingModule, run } from '../run-suite.ts';

const bin = [dirname(process.execPath)];
const PACKAGE = { 'package.json': '{}' };

/** Installs the packages before the suite, and gives what `run` needs to find them. */
function withPackages(packages) {
  let modules = '';
  beforeAll(async () => {
    modules = await install(`echo {} >package.json; PATH=${bin}:$PATH npm install --no-audit --no-fund ${packages}`);
  });
  return (files = {}) => ({ modules, bin, files: { ...PACKAGE, ...files } });
}

/** Two test files that cover a module only together. `header` gives them `test`. */
const halves = (header = '') => ({
  'lib.js': 'exports.a = () => {\n  return 1;\n};\nexports.b = () => {\n  return 2;\n};\n',
  ...Object.fromEntries(
    ['a', 'b'].map((name) => [
      `test/${name}.js`,
      `${header}const lib = require('../lib'); test('${name}', async () => void lib.${name}());`,
    ]),
  ),
});
const NODE_TEST = "const { test } = require('node:test');";

describe.each(newestOrAll(['mocha@6', 'mocha@10', 'mocha@12']))('%s', (version) => {
  const options = withPackages(version);
  const file = 'test/math.test.cjs';
  const broken = missingModule('test/broken.test.cjs');
  behavesAsARunner({ fixture: 'mocha', command: "mocha 'test/*.cjs'", file, broken, bail: '--bail', options });
  const slow = (name) => `describe('x', () => it('${name}', (done) => setTimeout(done, 1000)));`;
  listsTheRest('mocha', (name) => [`test/${name}.js`, slow(name)], options);
  if (version !== 'mocha@6')
    test('runs a sample whole in parallel mode', async () => {
      const files = Object.fromEntries([...'abcdef'].map((name) => [`test/${name}.js`, slow(name)]));
      const outcome = await run('mocha --parallel --jobs 2', { ...options(files), sampleSeconds: 1 });
      expect(outcome.results, outcome.output).toEqual([...'abcdef'].map((name) => `passed x > ${name}`));
    });
});

describe('mocha as scripts call it', () => {
  const options = withPackages('mocha@11 nyc c8 cross-env pnpm@10 turbo');
  const files = {
    Makefile: '.PHONY: test\ntest:\n\tmocha\n',
    'test.sh': 'cd test && exec mocha math.test.cjs\n',
    'package.json': '{"scripts":{"test":"mocha"}}',
  };

  test.each([
    'nyc --reporter=text mocha --reporter dot',
    'c8 mocha -R json',
    'cross-env NODE_OPTIONS=--no-warnings mocha',
    'NODE_OPTIONS="--no-warnings" npx mocha --watch',
    'pnpm exec mocha --no-deprecation --expose-gc',
    'mocha --parallel --bail',
    'node node_modules/mocha/bin/_mocha',
    'make test',
    'bash test.sh',
    'npm test',
  ])('%s', async (command) => {
    const { results, report, output } = await run(command, { ...options(files), fixtures: ['mocha/suite'] });
    expect(results, output).toEqual(MATH);
    expect(new Set(report.tests.map(({ file }) => file))).toEqual(new Set(['test/math.test.cjs']));
  });

  test.each(['pnpm -r test', 'turbo run test'])('%s gives the tests of every package', async (command) => {
    const workspace = ['a', 'b'].flatMap((name) => [
      [`packages/${name}/package.json`, JSON.stringify({ name, scripts: { test: 'mocha' } })],
      [`packages/${name}/test/one.js`, "it('works', () => {});"],
    ]);
    const { report, output } = await run(command, {
      ...options({
        ...Object.fromEntries(workspace),
        'package.json': '{"name":"root","packageManager":"pnpm@10.0.0"}',
        'pnpm-workspace.yaml': 'packages: [packages/*]\nmanagePackageManagerVersions: false\n',
        'turbo.json': '{"tasks":{"test":{}}}',
      }),
      env: { TURBO_TELEMETRY_DISABLED: '1' },
    });
    expect(report?.tests.map(({ file }) => file).sort(), output).toEqual([
      'packages/a/test/one.js',
      'packages/b/test/one.js',
    ]);
  });

  test.each([
    ['nyc mocha --ui tdd', { '.nycrc': '{"check-coverage":true,"lines":100}' }],
    ['nyc mocha --ui tdd && nyc check-coverage --lines 100'],
    ['c8 --100 node --test', halves(NODE_TEST)],
    ['node --test --experimental-test-coverage --test-coverage-lines=100', halves(NODE_TEST)],
  ])('`%s` checks its threshold in a whole run, and not in a narrowed one', async (command, more = {}) => {
    const files = { ...halves(), ...more };
    const part = await run(command, { ...options(files), only: ['test/a.js'] });
    expect([part.exitCode, part.results], part.output).toEqual([0, ['passed a']]);
    const whole = await run(command, options({ ...files, 'test/b.js': '' }));
    expect(whole.exitCode, whole.output).toBe(1);
    expect(whole.output).toMatch(/does not meet.* threshold/);
  });

  test.each(['nyc --check-coverage', 'c8 --100'])(
    '`%s` checks a sample only if that is the whole suite',
    async (tool) => {
      const waiting = "it('waits', (done) => void setTimeout(done, 50));";
      const suite = `require('../lib'); describe('a', () => { ${waiting.repeat(2)} }); describe('b', () => { ${waiting} });`;
      const attempt = (sampleSeconds) =>
        run(`${tool} mocha test/a.js`, { ...options({ ...halves(), 'test/a.js': suite }), sampleSeconds });
      const cut = await attempt(0.01);
      expect([cut.exitCode, cut.results[0]], cut.output).toEqual([0, 'listed b > waits']);
      expect(await attempt(100)).toMatchObject({ exitCode: 1, output: expect.stringMatching(/does not meet/) });
    },
  );

  test('a runner that a test starts adds no results', async () => {
    const outer = "it('outer', () => require('node:child_process').execSync('mocha inner.js'));";
    const { results } = await run('mocha', options({ 'test/outer.js': outer, 'inner.js': "it('inner', () => {});" }));
    expect(results).toEqual(['passed outer']);
  });

  test('a run that an error outside any test cuts short is incomplete', async () => {
    const suite = "it('a', (done) => void setTimeout(() => { done(); throw new Error('late'); })); it('b', () => {});";
    const { report, output } = await run('mocha', options({ 'test/a.js': suite }));
    expect(report.complete, output).toBe(false);
  });

  test('a hook that fails fails the tests that it kept from running', async () => {
    const suite = "describe('db', () => { before(() => { throw new Error('down'); }); it('reads', () => {}); });";
    expect((await run('mocha', options({ 'test/db.js': suite }))).results).toEqual(['failed db > reads']);
  });
});

function narrowsAndStopsWatching(fixture, command, watching, options) {
  test('keeps to the files asked for', async () => {
    const only = [`test/math.test.${fixture === 'jest' ? 'js' : 'mjs'}`];
    const outcome = await run(command, { ...options(), fixtures: [`${fixture}/suite`, `${fixture}/exits`], only });
    expect(outcome, outcome.output).toMatchObject({ report: { complete: true } });
    expect(outcome.results).toHaveLength(MATH.length);
  });

  test('ends in watch mode, with a reporter of its own', async () => {
    const { results, output } = await run(watching, { ...options(), fixtures: [`${fixture}/suite`] });
    expect(results, output).toHaveLength(MATH.length);
  });
}

describe.each(newestOrAll(['jest@29', 'jest@30']))('%s', (version) => {
  const options = withPackages(version);
  const broken = missingModule('test/broken.test.js');
  behavesAsARunner({ fixture: 'jest', command: 'jest -i', file: 'test/math.test.js', broken, options });

  test.each(['jest -i --bail', 'jest -i -b 1', 'jest -i'])(
    '%s runs every file, with bail in its settings',
    async (command) => {
      const red = "test('fails', () => expect(1).toBe(2));";
      const files = { 'package.json': '{"jest":{"bail":1}}', 'a.test.js': red, 'b.test.js': red };
      const { results, output } = await run(command, options(files));
      expect(results, output).toEqual(['failed fails', 'failed fails']);
    },
  );

  test.each([
    ['a whole run', {}, 1],
    ['a run of one file', { only: ['a.test.js'] }, undefined],
  ])('ends %s that a timer keeps open, with its own exit code', async (_, extent, lingered) => {
    const files = {
      'a.test.js': "test('fails', () => { require('node:timers').setInterval(() => {}, 1000); expect(1).toBe(2); });",
    };
    const { results, exitCode, report, output } = await run('jest', { ...options(files), ...extent });
    expect([results, exitCode, report.lingered], output).toEqual([['failed fails'], 1, lingered]);
  });

  narrowsAndStopsWatching('jest', 'jest', 'jest --watchAll --reporters summary', options);
});

describe.each(newestOrAll(['vitest@1', 'vitest@3', 'vitest@5']))('%s', (version) => {
  const options = withPackages(`${version} happy-dom`);
  const broken = missingModule('test/broken.test.mjs');
  behavesAsARunner({
    fixture: 'vitest',
    command: 'vitest --pool=forks',
    file: 'test/math.test.mjs',
    broken,
    bail: '--bail 1',
    options,
  });
  narrowsAndStopsWatching('vitest', 'vitest run', 'vitest watch --reporter=dot', options);
  const slow = (name) => `test('${name}', () => new Promise((done) => setTimeout(done, 1000)));`;
  if (version !== 'vitest@1')
    for (const environment of ['node', 'happy-dom']) {
      const command = `vitest run --globals --maxWorkers=2 --environment=${environment}`;
      listsTheRest(command, (name) => [`${name}.test.mjs`, slow(name)], options);
    }
});

describe.each(['vitest@0.34', 'vitest@5'])('%s, kept to some files', (version) => {
  const options = withPackages(version);
  test('measures no coverage, whatever its settings say', async () => {
    const files = {
      'vitest.config.mjs': 'export default { test: { coverage: { enabled: true } } };',
      'a.test.mjs': "test('a', () => {});",
    };
    const outcome = await run('vitest run --globals', { ...options(files), only: ['a.test.mjs'] });
    expect([outcome.results, outcome.exitCode], outcome.output).toEqual([['passed a'], 0]);
  });
});

describe.each(newestOrAll(['ava@4', 'ava@8']))('%s', (version) => {
  behavesAsARunner({
    fixture: 'ava',
    command: 'ava',
    bail: '--fail-fast --serial',
    file: 'test/math.test.mjs',
    // AVA refuses two tests of one name.
    results: MATH.filter((result) => !result.endsWith('twin')),
    broken: missingModule('test/broken.test.mjs'),
    options: withPackages(version),
  });
});

describe.each(
  newestOrAll([
    ['tap@16', 'tap --no-coverage'],
    ['tap@21', 'tap --disable-coverage --allow-empty-coverage'],
  ]),
)('%s', (version, command) => {
  const options = withPackages(version);
  const broken = { file: 'test/broken.test.cjs', message: expect.any(String) };
  behavesAsARunner({
    fixture: 'tap',
    command,
    file: 'test/math.test.cjs',
    broken,
    bail: '-b',
    namesLine: false,
    options,
  });

  test.each([
    ['tap', ['passed a']],
    ['tap test/b.js', []],
  ])('`%s`, narrowed, misses no threshold and runs no test but its own', async (line, results) => {
    const files = {
      ...halves("require('../ready'); const { test } = require('tap');"),
      '.taprc': 'before: before.js\nlines: 100\n',
      'before.js': "require('fs').writeFileSync('ready.js', '');",
    };
    const outcome = await run(line, { ...options(files), only: ['test/a.js'] });
    expect(outcome, outcome.output).toMatchObject({
      exitCode: 0,
      results,
      report: { complete: true, loadFailures: [] },
    });
  });
});

describe.each(newestOrAll(['1.3', '1']))('bun %s', (version) => {
  // Bun's makers publish it on npm, with the program in a package for each platform.
  let dir = '';
  beforeAll(async () => {
    dir = await install(
      `echo {} >package.json; npm install bun@${version}; mkdir bin; cp -L node_modules/.bin/bun bin/`,
    );
  });
  behavesAsARunner({
    fixture: 'bun',
    command: 'bun test',
    bail: '--bail',
    file: 'test/math.test.mjs',
    broken: missingModule('test/broken.test.mjs'),
    options: () => ({ bin: [`${dir}/bin`] }),
  });

  test.each([
    ['bun test --timeout 9000 one', 'a'],
    ['bun test ./one ./two/', 'ac'],
    ['bun test b.test', 'b'],
    ['bun test', 'abc', { 'bunfig.toml': '[test]\ncoverageThreshold = 1' }],
  ])('`%s`, kept to a and c, runs "%s"', async (command, names, more = {}) => {
    const [a, b, c] = [...'abc'].map((name) => `import { test } from 'bun:test'; test('${name}', () => {});`);
    const files = { 'one/a.test.js': a, 'one/b.test.js': b, 'two/c.test.js': c, ...more };
    const { results, output } = await run(command, {
      files,
      bin: [`${dir}/bin`],
      only: ['one/a.test.js', 'two/c.test.js'],
    });
    expect(results, output).toEqual([...names].map((name) => `passed ${name}`));
  });
});

describe.each(newestOrAll(['20', '22', '24']))('node:test on Node %s', (major) => {
  let dir = '';
  beforeAll(async () => {
    dir = await install(`micromamba create --quiet --yes --prefix "$PWD/node" --channel conda-forge nodejs=${major}`);
  });
  behavesAsARunner({
    fixture: 'node-test',
    command: 'node --test',
    file: 'test/math.test.cjs',
    broken: missingModule('test/broken.test.cjs'),
    options: () => ({ bin: [`${dir}/node/bin`] }),
  });
});
