import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { repositoryConfig } from '../../src/config/repository.ts';
import { detectEnvironment } from '../../src/environment/environment.ts';
import { readTree } from '../../src/environment/read-tree.ts';
import { withPrelude } from '../../src/environment/setup-commands.ts';
import { splitChain } from '../../src/syntax/shell.ts';
import { quote } from '../../src/text/quote.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo } from '../support/git-repo.ts';

async function detect(files, config = {}) {
  const texts = Object.entries(files).map(([path, value]) => [
    path,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const repo = gitRepo(Object.fromEntries(texts));
  const environment = detectEnvironment(
    await readTree(new Repository(join(repo.dir, '.git')), repo.base),
    repositoryConfig.parse(config),
  );
  const listed = environment.checks.map(({ kind, cwd, command }) => `${kind}: ${cwd && `${cwd}: `}${command}`);
  return { ...environment, listed, dir: repo.dir, install: environment.projects[0]?.install };
}

const scripts = (all) => ({ 'package.json': { scripts: all } });

describe('chains', () => {
  test('a plain chain splits, but not inside quotes', () => {
    expect(splitChain(`a "x && y" 2>&1 | b && c '&&' src/{a,b} && d`)).toEqual([
      `a "x && y" 2>&1 | b`,
      `c '&&' src/{a,b}`,
      'd',
    ]);
  });

  test.each([
    'a && b || c',
    'a; b && c',
    '(a && b)',
    'a & b && c',
    '. ./env && b',
    'a && echo $?',
    'a && # b',
    'a && "b',
    'a &&',
  ])('%s stays whole', (script) => expect(splitChain(script)).toEqual([script]));

  test('a quoted word reaches the shell unchanged', () => {
    const word = `it's $HOME \`x\` "y" *`;
    expect(execFileSync('bash', ['-c', `printf %s ${quote(word)}`], { encoding: 'utf8' })).toBe(word);
  });

  test('cd, export and leading variables hold for later links', async () => {
    const { checks, dir } = await detect({
      ...scripts({ test: 'export A=1 && B=2 cross-env C=3 npm run inner', inner: 'cd sub && true && echo $A$B$C *' }),
      'sub/file': '',
    });
    const last = checks.at(-1);
    expect(execFileSync('bash', ['-c', withPrelude(last, last.command)], { cwd: dir, encoding: 'utf8' })).toBe(
      '123 file\n',
    );
  });
});

describe('package scripts', () => {
  test('hooks and nested calls are written out, and only tests count as tests', async () => {
    const { listed } = await detect(
      scripts({
        pretest: 'rimraf tmp',
        test: 'run-s check:* && yarn unit --bail && npm run -s unit -- --grep x',
        posttest: 'npm run lint',
        'check:types': 'tsc --noEmit',
        unit: 'mocha',
        lint: 'eslint .',
        build: 'tsup',
      }),
    );
    expect(listed).toEqual([
      'build: tsup',
      'other: rimraf tmp',
      'types: tsc --noEmit',
      'test: mocha --bail',
      'test: mocha --grep x',
      'lint: eslint .',
    ]);
  });

  test.each([
    ['test:types', 'types'],
    ['typecheck', 'types'],
    ['build:types', 'build'],
    ['types', 'build'],
  ])('a compiler in the script %s is of the kind %s', async (name, kind) => {
    const { listed } = await detect(scripts({ test: `npm run ${name} && jest`, [name]: 'tsc -p a.json' }));
    expect(listed).toContain(`${kind}: tsc -p a.json`);
  });

  test('an unknown program takes its kind from the script that holds it', async () => {
    const { listed } = await detect(
      scripts({ pretest: './seed', test: 'npm run build && ./verify', build: './bundle' }),
    );
    expect(listed).toEqual(['other: ./seed', 'build: ./bundle', 'test: ./verify']);
  });

  test('a call with an unknown option, or in a circle, runs as written', async () => {
    expect((await detect(scripts({ test: 'npm run unit --ignore-scripts', unit: 'jest' }))).listed).toEqual([
      'test: npm run unit --ignore-scripts',
    ]);
    expect((await detect(scripts({ test: 'npm test' }))).listed).toEqual(['test: npm test']);
  });

  test.each([
    scripts({ test: 'echo "Error: no test specified" && exit 1' }),
    scripts({ test: 'echo "No tests yet" && exit 0' }),
    scripts({ test: 'true' }),
    { 'package.json': '{' },
    { 'package.json': '[]' },
  ])('%j has no checks', async (files) => expect((await detect(files)).listed).toEqual([]));

  const both = ['test: packages/z: ava', 'test: packages/a: jest'];
  test.each([
    [undefined, both],
    ['pnpm -r run test', both],
    ['npm test --workspaces --if-present', both],
    ['yarn workspaces foreach -A run test', both],
    ['turbo run test', both],
    ['yarn workspace @x/a test', [both[1]]],
    ['pnpm --filter "./packages/*" --filter=!@x/a test', [both[0]]],
    ['cd packages/a && npm test', [both[1]]],
    ['npm test -w @x/a -w packages', both],
    ['pnpm --filter @x/a --filter z test', ['test: pnpm --filter @x/a --filter z test']],
  ])('workspaces run after what they depend on: %s', async (test, expected) => {
    const { listed } = await detect({
      'package.json': { workspaces: ['packages/*'], scripts: { test } },
      'packages/a/package.json': { name: '@x/a', scripts: { test: 'jest' }, dependencies: { '@x/z': '*' } },
      'packages/z/package.json': { name: '@x/z', scripts: { test: 'ava' } },
      'examples/package.json': { scripts: { test: 'tap' } },
    });
    expect(listed).toEqual(expected);
  });

  test('what a Turborepo task depends on runs before it, unless the build has run it', async () => {
    const files = {
      'package.json': { workspaces: ['a'], scripts: { test: 'turbo run test' } },
      'turbo.json': { tasks: { test: { dependsOn: ['build', 'unit'] } } },
      'a/package.json': { name: 'a', scripts: { build: 'tsc', unit: 'jest', test: 'ava', lint: 'xo' } },
    };
    const own = ['build: a: tsc', 'test: a: jest', 'test: a: ava'];
    const detected = await detect(files);
    expect(detected.listed).toEqual([...own, 'lint: a: xo']);
    expect(detected.checks[0].name).toBe('build');
    expect((await detect(files, { checks: [{ name: 'test', run: 'npm test' }] })).listed).toEqual(own);
  });

  test('what the install copies from the project is part of its key', async () => {
    const manifest = { dependencies: { local: 'file:./local' }, scripts: { prepare: 'tsc' } };
    const inputs = async (files) =>
      (await detect({ 'package.json': manifest, 'local/a.js': '', ...files })).install.inputs;
    expect(await inputs({ 'src/a.js': 'new' })).toBe(await inputs({}));
    for (const path of ['db/schema.prisma', 'prisma.config.ts'])
      expect(await inputs({ [path]: 'new' })).not.toBe(await inputs({ [path]: 'old' }));
    for (const copying of [{ 'yarn.lock': '' }, { '.npmrc': 'install-links=true' }])
      expect(await inputs({ ...copying, 'local/a.js': 'new' })).not.toBe(await inputs(copying));
    // npm only links the folder.
    expect(await inputs({ 'local/a.js': 'new' })).toBe(await inputs({}));
    expect(await inputs({ 'local/package.json': { bin: 'a.js' } })).not.toBe(await inputs({}));
    const injecting = { 'pnpm-workspace.yaml': 'injectWorkspacePackages: true\n' };
    expect(await inputs({ ...injecting, 'src/a.js': 'new' })).not.toBe(await inputs(injecting));
  });
});

const node = { 'package.json': { scripts: { test: 'jest' }, devDependencies: { jest: '*' } } };
const pytest = { 'tests/test_a.py': '' };

test.each([
  [node, 'npm install', 'jest'],
  [{ ...node, 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'jest'],
  [{ ...node, 'yarn.lock': '', '.yarnrc.yml': '' }, 'yarn install --immutable', 'jest'],
  [{ ...node, 'bun.lock': '' }, 'bun install --frozen-lockfile', 'jest'],
  [
    {
      ...pytest,
      'pyproject.toml': '[project]\nname="a"\noptional-dependencies={test=[],dev=[]}',
      'requirements.txt': '',
    },
    "pip install pytest -e '.[test]' -r requirements.txt",
    'python3 -m pytest',
  ],
  [
    {
      ...pytest,
      'tox.ini':
        '[testenv:docs]\ndeps = sphinx\n[testenv]\ndeps =\n  mock>=4 # why\n  py27: six\n  -e .\n  {[base]deps}\n\n  pytz\ncommands =\n  pytest\n',
    },
    "pip install pytest && pip install 'mock>=4' pytz",
    'python3 -m pytest',
  ],
  [
    { ...pytest, 'pyproject.toml': '[tool.hatch.envs]\ndefault.dependencies=["mypy"]\ntest.dependencies=["pytz"]' },
    'pip install pytest && pip install pytz',
    'python3 -m pytest',
  ],
  [{ ...pytest, 'pyproject.toml': '[tool.poetry]' }, 'poetry install --no-interaction', 'python3 -m pytest'],
  ...[
    ['app/main.py', '1.1', ' --no-root'],
    ['src/my_shop/__init__.py', '1.1', ''],
    ['app/main.py', '2.1', ''],
  ].map(([path, version, option]) => [
    {
      ...pytest,
      [path]: '',
      'pyproject.toml': '[tool.poetry]\nname = "My-Shop"',
      'poetry.lock': `lock-version = "${version}"`,
    },
    `poetry install --no-interaction${option}`,
    'python3 -m pytest',
  ]),
  [{ ...pytest, 'pyproject.toml': '', 'pdm.lock': '' }, 'pdm install', 'python3 -m pytest'],
  [{ ...pytest, Pipfile: '' }, 'pipenv install --dev', 'python3 -m pytest'],
  [{ ...pytest, Pipfile: '', 'requirements.txt': '' }, 'pip install pytest -r requirements.txt', 'python3 -m pytest'],
  [{ 'go.work': 'use (\n\t./a\n\t./b\n)\n' }, 'go mod download', 'go test ./a/... ./b/...'],
  [
    { 'go.mod': '', 'package.json': { devDependencies: { husky: '*' } }, Makefile: 'test:' },
    'go mod download',
    'go test ./...',
  ],
  [{ 'Cargo.toml': '[dependencies]' }, 'cargo fetch', 'cargo test --workspace'],
  [{ 'pom.xml': '', 'build.gradle': '' }, 'mvn test-compile', 'mvn --batch-mode --offline --fail-at-end test'],
  [{ 'build.gradle.kts': '' }, 'gradle dependencies', 'gradle --no-daemon --offline --continue test'],
  [{ Makefile: 'test := 1\ncheck: all\n' }, undefined, 'make check'],
])('%j is set up and tested with its own tools', async (files, install, command) => {
  const environment = await detect(files);
  expect([environment.install?.command, environment.listed[0]]).toEqual([install, `test: ${command}`]);
});

describe('configuration', () => {
  test('checks get a kind and the detected set-up, and builds go first', async () => {
    const checks = [
      { name: 'style', run: 'ruff check .' },
      { name: 'unit', run: './ci.sh' },
      { name: 'compile', run: './compile.sh' },
      { name: 'all', run: 'npm test' },
    ];
    const { listed, install } = await detect(node, { checks });
    expect(listed).toEqual(['build: ./compile.sh', 'lint: ruff check .', 'test: ./ci.sh', 'test: jest']);
    expect(install.command).toBe('npm install');
  });

  test('a plain install is cached, any other set-up runs in each state, and false means none', async () => {
    const setupOf = async (setup) => {
      const { install, link } = await detect(node, { setup });
      return [install?.command, link.map(({ command }) => command)];
    };
    expect(await setupOf('npm ci')).toEqual(['npm ci', []]);
    expect(await setupOf('./setup.sh')).toEqual([undefined, ['./setup.sh']]);
    expect(await setupOf(false)).toEqual([undefined, []]);
  });
});
