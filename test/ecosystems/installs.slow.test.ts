import { spawnSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gitRepo, tempDir } from '../support/git-repo.ts';
import { need } from '../verify/programs.ts';
import { explained, names, openExecutionHost, verifyHead } from '../verify/verifier-setup.ts';

const workflow = (...commands) => ({
  '.github/workflows/ci.yml': JSON.stringify({
    on: ['pull_request'],
    jobs: {
      ci: { 'runs-on': 'ubuntu-latest', steps: [{ uses: 'actions/checkout@v4' }, ...commands.map((run) => ({ run }))] },
    },
  }),
});

async function verify(base, change, verdict, lock = 'true') {
  const repo = gitRepo(base);
  expect(spawnSync('bash', ['-c', lock], { cwd: repo.dir }).status).toBe(0);
  repo.commit({ 'README.md': 'The base.\n' });
  const locked = repo.git('rev-parse', 'HEAD');
  repo.commit(change);
  const evidence = await verifyHead(repo, { base: locked });
  expect(evidence.verdict, explained(evidence)).toBe(verdict);
  return evidence;
}

const manifest = (version) => JSON.stringify({ scripts: { test: 'node --test' }, dependencies: { ms: version } });
const NODE = {
  '.gitignore': 'node_modules\n',
  '.npmrc': `//packages.example/:_authToken=\${NPM_TOKEN}\n`,
  'package.json': manifest('2.1.2'),
  'a.test.js': "require('node:test')('loads', () => void require('ms'));\n",
};

test.for([
  ['npm', 'npm install --package-lock-only', 'can only install'],
  ['pnpm', 'npx --yes pnpm@10 install --lockfile-only', 'ERR_PNPM_OUTDATED_LOCKFILE'],
  ['Yarn', 'npx --yes yarn@1 install', 'needs to be updated'],
])('a change that leaves the lockfile of %s behind fails', async ([, lock, said]) => {
  const { logs } = await verify(NODE, { 'package.json': manifest('2.1.3') }, 'failed', `NPM_TOKEN= ${lock}`);
  expect(logs.join('')).toContain(said);
});

test('a lockfile that is behind on the base too blames nobody', async () => {
  const lock = 'npm install --package-lock-only && sed -i s/2.1.2/2.1.1/ package.json';
  const { notVerified } = await verify(NODE, { 'package.json': manifest('2.1.3') }, 'passed', lock);
  expect(notVerified.join()).toContain('package-lock.json is out of step');
});

const CALC_TESTS = 'import six\nfrom calc import half\n\ndef test_even():\n    assert half(4) == 2\n';
const CALC = {
  'src/calc/__init__.py': 'def half(n):\n    return n // 2\n',
  'tests/test_calc.py': CALC_TESTS,
};
const CALC_FIX = {
  'src/calc/__init__.py': 'def half(n):\n    return n / 2\n',
  'tests/test_calc.py': `${CALC_TESTS}\ndef test_odd():\n    assert half(3) == 1.5\n`,
};
const PROJECT = '[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.10"\n';
const builtBy = (requires, backend) => `[build-system]\nrequires = ["${requires}"]\nbuild-backend = "${backend}"\n`;

test.each(['deps =\n  pytest\n  six\ncommands = pytest', 'commands =\n  python -m pip install pytest six\n  pytest'])(
  'tests that tox starts with %j give a result each, against the code of their own state',
  async (settings) => {
    const base = {
      ...CALC,
      ...workflow('pip install tox', 'tox -e py'),
      'pyproject.toml': PROJECT,
      'tox.ini': `[testenv]\n${settings}\n`,
    };
    expect(names((await verify(base, CALC_FIX, 'proven')).tests.fixed)).toEqual([expect.stringContaining('test_odd')]);
  },
);

test.each(['hatch test', 'hatch run +py=3.11 unit:pytest'])(
  '%s gets the one environment that it takes from a matrix, and what a build hook needs',
  async (command) => {
    const base = {
      ...CALC,
      ...workflow('pip install hatch', command),
      '.python-version': '3.11\n',
      'hatch_build.py':
        'import idna\nfrom hatchling.builders.hooks.plugin.interface import BuildHookInterface\nclass Hook(BuildHookInterface): pass\n',
      'pyproject.toml': `${PROJECT}dependencies = ["six"]\n${builtBy('hatchling', 'hatchling.build')}
[tool.hatch.build.hooks.custom]\ndependencies = ["idna"]
[tool.hatch.envs.unit]\ndependencies = ["pytest"]\nmatrix = [{ python = ["pypy3.10", "3.11"] }]\n`,
    };
    const { runs, notVerified } = await verify(base, CALC_FIX, 'proven');
    expect(runs.filter(({ kind }) => kind === 'test').map((run) => run.command)).toContain(command);
    expect(notVerified).toEqual([]);
  },
);

test('a pinned Poetry that no longer starts gives way to the newest', async () => {
  const base = {
    ...CALC,
    ...workflow('pip install poetry==1.1.0', 'poetry install', 'poetry run pytest -ra'),
    'pyproject.toml': `[tool.poetry]\nname = "calc"\nversion = "1"\n[tool.poetry.dependencies]\npython = "^3.10"\nsix = "*"\n${builtBy('poetry-core', 'poetry.core.masonry.api')}`,
  };
  const { runs, notVerified } = await verify(base, CALC_FIX, 'proven');
  expect(runs.map(({ command }) => command)).toContain('poetry run pytest -ra');
  expect(notVerified.join()).toContain('own Python install broke');
});

test('tox gets a package that has no wheel, also under the old pip of Python 3.9', async () => {
  const base = {
    ...CALC,
    ...workflow('pip install tox', 'tox -e py'),
    '.python-version': '3.9\n',
    'pyproject.toml': PROJECT.replace('3.10', '3.9'),
    'tox.ini': '[testenv]\ndeps =\n  pytest\n  six\n  docopt==0.6.2\ncommands = pytest\n',
  };
  expect((await verify(base, CALC_FIX, 'proven')).notVerified).toEqual([]);
});

test('a change that moves its requirements is installed by its own workflow', async () => {
  const installing = (path) => ({ [path]: 'six\n', ...workflow(`pip install -r ${path}`, 'python -m pytest') });
  await verify(
    { ...CALC, ...installing('requirements.txt'), 'pytest.ini': '[pytest]\npythonpath = src\n' },
    { 'requirements.txt': null, ...installing('requirements/dev.txt') },
    'passed',
  );
});

test('a project with only a setup.py is linked, and a job with fewer packages fails an import that only the tests provide', async () => {
  const job = (...steps) => ({ 'runs-on': 'ubuntu-latest', steps: steps.map((run) => ({ run })) });
  const jobs = {
    test: job('pip install -e . pytest six', 'pytest'),
    bare: job('pip install -e .', 'python -c "import calc"'),
  };
  const base = {
    ...CALC,
    'setup.py': "from setuptools import setup\nsetup(name='calc', version='1', package_dir={'': 'src'})\n",
    '.github/workflows/ci.yml': JSON.stringify({ on: ['pull_request'], jobs }),
  };
  const change = { 'src/calc/__init__.py': `import six\n${CALC['src/calc/__init__.py']}` };
  expect((await verify(base, change, 'failed')).reasons).toEqual([expect.stringContaining('import calc')]);
});

const MANAGED = {
  poetry: {
    'pyproject.toml': `${PROJECT}[tool.poetry.group.dev.dependencies]\npytest = "*"\nsix = "*"\n${builtBy('poetry-core', 'poetry.core.masonry.api')}`,
  },
  pdm: {
    'pyproject.toml': `${PROJECT}[dependency-groups]\ndev = ["pytest", "six"]\n${builtBy('pdm-backend', 'pdm.backend')}`,
  },
  pipenv: { Pipfile: '[dev-packages]\npytest = "*"\nsix = "*"\n', 'pytest.ini': '[pytest]\npythonpath = src\n' },
};

test.for([
  ['poetry', ['pipx install poetry', 'poetry install', 'poetry run pytest']],
  ['pdm', ['pip install pdm', 'pdm sync -d', 'pdm run pytest']],
  ['pipenv', ['pip install pipenv', 'pipenv install --dev --deploy', 'pipenv run pytest']],
  ['pdm', []],
  ['pipenv', []],
])('%s installs what it has locked, with the steps %j', async ([manager, steps]) => {
  need('uv');
  const base = { ...CALC, ...MANAGED[manager], ...(steps.length > 0 && workflow(...steps)) };
  const lock = `export HOME=${tempDir()} && uvx ${manager === 'pdm' ? `--from 'pdm[locked]'` : ''} ${manager} lock && rm -rf .venv .pdm-python`;
  const { tests, runs, notVerified } = await verify(base, CALC_FIX, 'proven', lock);
  expect(names(tests.fixed)).toEqual([expect.stringContaining('test_odd')]);
  expect(runs[0].command).toContain(manager);
  expect(runs.find(({ kind }) => kind === 'test').command).toBe(steps.at(-1) ?? 'python3 -m pytest');
  expect(notVerified).toEqual([]);
});

test("Maven takes the place of a wrapper that cannot download it, in the workflow's own command", async () => {
  const junit = '<groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>';
  const calc = (result) => ({
    'src/main/java/Calc.java': `class Calc { static double half(int n) { return ${result}; } }\n`,
  });
  const testing = (name, from, to) => ({
    [`src/test/java/${name}Test.java`]: `public class ${name}Test {
  @org.junit.Test public void half() { org.junit.Assert.assertEquals(${to}, Calc.half(${from}), 0); }
}\n`,
  });
  const base = {
    ...workflow('./mvnw -B verify'),
    mvnw: '#!/bin/sh\necho "Failed to fetch Maven" >&2\nexit 1\n',
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency>${junit}</dependency></dependencies></project>\n`,
    ...calc('n / 2'),
    ...testing('Even', 4, 2),
  };
  const { tests, runs } = await verify(base, { ...calc('n / 2.0'), ...testing('Odd', 3, 1.5) }, 'proven');
  expect(names(tests.fixed)).toEqual([expect.stringContaining('half')]);
  expect(runs.find(({ kind }) => kind === 'test').command).toBe('./mvnw -B verify');
});

test('a type error in one Deno test file hides no other result', async () => {
  need('deno');
  const testing = (name, claim) =>
    `import { ${name} } from './calc.ts';\nDeno.test('${name}', () => {\n  if (${claim}) throw new Error();\n});\n`;
  const half = 'export const half = (n: number) => n / 2;\n';
  const repo = gitRepo({
    'deno.json': '{"tasks":{"test":"deno test"}}',
    'calc.ts': half,
    'half_test.ts': testing('half', 'half(4) !== 2'),
  });
  repo.commit({ 'calc.ts': half.replace('n / 2', 'n'), 'twice_test.ts': testing('twice', 'twice(2) !== 4') });
  const evidence = await verifyHead(repo, { executionHost: await openExecutionHost({}) });
  expect(evidence.verdict, explained(evidence)).toBe('failed');
  expect(evidence.tests.broken).toMatchObject([{ name: 'half', file: 'half_test.ts' }, { file: 'twice_test.ts' }]);
});

test.each([
  ['no workflow', {}],
  ['prek from pip', workflow('pip install prek', 'prek --all-files')],
  ['prek from uvx', workflow('uvx prek run -a')],
])("with %s, pre-commit's hooks run offline, and those that cannot be fetched are named", async (_, files) => {
  const hook = { id: 'no-fixme', name: 'no-fixme', language: 'pygrep', entry: 'FIX[M]E' };
  const hooks = gitRepo({ '.pre-commit-hooks.yaml': JSON.stringify([hook]) });
  hooks.git('update-server-info');
  const server = createServer(async ({ url }, response) => {
    const body = await readFile(join(hooks.dir, url.split('?')[0])).catch(() => undefined);
    response.writeHead(body ? 200 : 404).end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const repos = [
    { repo: `http://${host}/gone`, rev: 'v1', hooks: [{ id: 'absent' }] },
    { repo: `http://${host}/.git`, rev: hooks.base, hooks: [{ id: hook.id }] },
  ];
  const repo = gitRepo({ ...files, '.pre-commit-config.yaml': JSON.stringify({ repos }), 'notes.txt': 'Done.\n' });
  repo.commit({ 'notes.txt': 'FIXME\n' });
  const executionHost = { ...(await openExecutionHost()), registries: [host, ...indexHosts()] };
  const evidence = await verifyHead(repo, { executionHost });
  expect(evidence.verdict, explained(evidence)).toBe('failed');
  expect(evidence.logs.join('')).toContain('notes.txt:1:FIXME');
  expect(evidence.notVerified.join()).toContain('hooks absent of');
});

/** The hosts that an install of one Python package reaches. */
function indexHosts() {
  const report = spawnSync(
    'python3',
    ['-m', 'pip', 'install', '--dry-run', '--ignore-installed', '--no-deps', '-vv', 'six'],
    { encoding: 'utf8' },
  );
  return [...new Set(report.stdout.match(/(?<=(?:page|Found link) https?:\/\/)[^/\s]+/g))];
}
