import { describe, expect, test } from 'vitest';
import { affectedBy } from '../../src/environment/affected.ts';
import { toolchainRequests } from '../../src/environment/requests.ts';
import { CI, found, listChecks, workflow } from './found.ts';
import { x } from './workflows/support.ts';

const manifest = (scripts, more = {}) => ({ scripts, dependencies: { a: '1' }, ...more });

describe('the order of sources', () => {
  const files = {
    'package.json': manifest({ test: 'jest', lint: 'eslint .', slow: 'jest slow' }),
    '.nvmrc': '18',
    [CI]: workflow({
      ci: {
        env: { A: 'ci', B: 'ci' },
        services: { db: { image: 'redis:7' } },
        steps: [
          { uses: 'actions/setup-node@v4', with: { 'node-version': '22' } },
          'npm install --force',
          'npm run slow',
        ],
      },
    }),
  };
  const summary = async (config, sources = {}) => {
    const { environment, listed } = await found(files, config, sources);
    return {
      node: toolchainRequests(environment).find(({ name, version }) => name === 'node' && version).version,
      setup: [environment.projects[0].install ?? [], environment.link].flat().map(({ command }) => command),
      services: environment.services.map(({ name }) => name),
      listed,
      spare: listChecks(environment.spare),
      exported: environment.checks[0].prelude.find((line) => /^export [AB]=/.test(line))?.replaceAll("'", ''),
    };
  };
  const usual = {
    node: '22',
    setup: [expect.stringContaining('--force')],
    services: ['db'],
    listed: ['test: jest slow', 'lint: eslint .'],
    spare: ['test: jest'],
    exported: 'export A=ci B=ci',
  };

  test.each([
    [{}, {}],
    [{ toolchains: { node: '20' } }, { node: '20' }],
    [{ setup: './bootstrap' }, { setup: ['./bootstrap'] }],
    [{ services: [{ name: 'own', run: 'serve', ready: 'true' }] }, { services: ['own'] }],
    [{ checks: [{ name: 'test', run: 'mocha' }] }, { listed: ['test: mocha'], spare: [] }],
    [{ env: { A: 'own' } }, { exported: 'export B=ci' }],
  ])('%j replaces what is found for that key alone', async (config, replaced) => {
    expect(await summary(config)).toEqual({ ...usual, ...replaced });
  });

  test("the detected checks can stand in for a workflow's, with or without its surroundings", async () => {
    const detected = { setup: ['npm install'], listed: ['test: jest', 'lint: eslint .'], spare: [] };
    expect(await summary({}, { use: 'surroundings' })).toEqual({ ...usual, ...detected });
    expect(await summary({}, { use: 'none' })).toEqual({ ...detected, node: '18', services: [], exported: undefined });
  });

  test("a proposal's checks are added to those that are found", async () => {
    const proposal = { checks: [{ name: 'lint', run: 'mocha', kind: 'test', required: false }] };
    expect((await summary({}, { proposal })).listed).toEqual([...usual.listed, 'test: mocha']);
  });
});

test('a workflow without tests, or one that a change does not start, leaves the detected suite in place', async () => {
  const files = { 'package.json': manifest({ test: 'jest' }) };
  expect((await found({ ...files, [CI]: workflow({ ci: ['./smoke'] }) })).listed).toEqual([
    'other: ./smoke',
    'test: jest',
  ]);
  const filtered = { ...files, [CI]: workflow({ ci: ['mocha'] }, { pull_request: { paths: ['src/**'] } }) };
  expect((await found(filtered, {}, { changed: ['src/a.js'] })).listed).toEqual(['test: mocha']);
  expect((await found(filtered, {}, { changed: ['lib/a.js'] })).listed).toEqual(['test: jest']);
});

describe('the projects that a change affects', async () => {
  const { environment } = await found({
    'lib/package.json': manifest({ test: 'jest' }),
    'app/package.json': manifest({ test: 'jest' }, { dependencies: { lib: 'file:../lib' } }),
    'site/package.json': manifest({ test: 'jest' }),
    'untested/package.json': manifest({ build: 'tsc' }),
  });
  const all = ['app', 'lib', 'site', 'untested'];

  test.each([
    [['app/a.js'], [], ['app']],
    [['app/a.js', 'README.md'], [], ['app']],
    [['lib/a.js'], [], ['app', 'lib']],
    [['app/a.js'], ['site'], ['app', 'site']],
    [['app/a.js', 'shared/a.json'], [], all],
    [['untested/a.js'], [], all],
  ])('%j, which %j mention, affects %j', (changed, mentioned, folders) => {
    const { projects, checks, leftOut } = affectedBy(environment, changed, mentioned);
    expect(projects.map(({ dir }) => dir).sort()).toEqual(folders);
    expect(checks.map(({ cwd }) => cwd).sort()).toEqual(folders);
    expect(leftOut.map(({ name }) => name).sort()).toEqual(all.filter((dir) => !folders.includes(dir)));
  });
});

test("a change to a workspace of the root's project leaves the projects beside it alone", async () => {
  const { environment } = await found({
    'package.json': manifest({}, { workspaces: ['web'] }),
    'web/package.json': manifest({ test: 'jest' }, { name: 'web' }),
    'tool/go.mod': 'module tool\n',
    'tool/a_test.go': 'package tool\n',
  });
  const folders = (path) => affectedBy(environment, [path]).projects.map(({ dir }) => dir);
  expect([folders('web/a.js'), folders('shared.json')]).toEqual([[''], ['', 'tool']]);
});

test.each([
  [[], { NODE_PATH: '../lib' }],
  [[], { NODE_PATH: `${x('github.workspace')}/lib` }],
  [[], { PYTHONPATH: x('github.workspace') }],
  [['echo "NODE_PATH=$PWD/lib" >> $GITHUB_ENV'], {}],
])(
  'a job in another folder runs if %j or %j leads into the changed project, and is named if it does not',
  async (steps, env) => {
    const inFolder = (folder, run, env = {}) => [{ run, env, 'working-directory': folder }];
    const { environment } = await found({
      'lib/package.json': manifest({ test: 'jest' }),
      'app/package.json': manifest({ test: 'jest' }),
      [CI]: workflow({
        app: [...steps, ...inFolder('app', 'jest', env)],
        contract: inFolder('contract', './run'),
        perl: inFolder('perl', 'prove'),
      }),
    });
    const { checks, leftOut } = affectedBy(environment, ['lib/a.js'], ['contract']);
    expect(checks.flatMap(({ cwd }) => cwd || []).sort()).toEqual(['app', 'contract', 'lib']);
    expect(leftOut.map(({ name }) => name)).toEqual(['perl']);
  },
);

test('projects that one step installs together each get the other, and all that is installed beside them', async () => {
  const inFolder = (folder) => ({ run: 'pytest', 'working-directory': folder });
  const steps = ['pip install -e ./core -e "app[test]"', 'pip install freezegun', inFolder('core'), inFolder('app')];
  const projects = ['core', 'app', 'tool'].flatMap((dir) => [
    [`${dir}/pyproject.toml`, ''],
    [`${dir}/test_a.py`, ''],
  ]);
  const { environment } = await found({ ...Object.fromEntries(projects), [CI]: workflow({ ci: steps }) });
  const { checks, projects: affected } = affectedBy(environment, ['core/a.py']);
  expect(checks.map(({ cwd }) => cwd)).toEqual(['core', 'app']);
  expect(affected.find(({ dir }) => dir === 'app').install.command).toMatch(/-e \.\/core .*freezegun/);
});

test.each([
  ['services/email-templates', true],
  ['project-templates/react', false],
  ['react-template', false],
  ['templates', false],
])('a manifest in %s makes a project: %s', async (dir, isProject) => {
  const { listed } = await found({ [`${dir}/package.json`]: manifest({ test: 'jest' }) });
  expect(listed).toEqual(isProject ? [`test: ${dir}: jest`] : []);
});

test('an install in a test script is no suite, whatever folder it names', async () => {
  const { listed } = await found({ 'package.json': manifest({ test: 'npm install --prefix test/app && jest' }) });
  expect(listed).toEqual(['other: npm install --prefix test/app', 'test: jest']);
});

test.each([
  ['uv run pytest', true],
  ['hatch run test:cov', false],
])("under `%s`, uv is held to the project's environment: %s", async (step, isHeld) => {
  const { environment } = await found({ 'pyproject.toml': '[project]\nname = "a"', [CI]: workflow({ ci: [step] }) });
  expect('UV_PYTHON' in environment.projects[0].env).toBe(isHeld);
});
