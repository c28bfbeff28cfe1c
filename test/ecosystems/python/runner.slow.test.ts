import { beforeAll, describe, expect, test } from 'vitest';
import { leadToProbes } from '../../../src/ecosystems/python/runner.ts';
import { newestOrAll } from '../old-runners.ts';
import { behavesAsARunner, install, listsTheRest, missingModule, run } from '../run-suite.ts';

const RESULTS = [
  'failed TestMath > test_fails',
  'failed TestMath > test_twin[a::b1]',
  'passed TestMath > test_passes',
  'passed TestMath > test_twin[a::b0]',
  'skipped TestMath > test_expected',
  'skipped TestMath > test_skipped',
];

function withPackages(packages, then = '') {
  let dir = '';
  beforeAll(async () => {
    dir = await install(`python3 -m venv venv; venv/bin/pip install --quiet ${packages}; ${then}`);
  });
  return () => ({ bin: [`${dir}/venv/bin`], env: { VIRTUAL_ENV: `${dir}/venv` }, fixtures: ['pytest/suite'] });
}

describe.each(newestOrAll(['6', '9']))('pytest %s', (major) => {
  const options = withPackages(`'pytest==${major}.*' pytest-cov pytest-xdist`);
  const slow = (name) => [`test_${name}.py`, `import time\ndef test_${name}():\n    time.sleep(1)\n`];
  listsTheRest('pytest -n 2 --cov=. --cov-fail-under=100', slow, options);
  behavesAsARunner({
    fixture: 'pytest',
    command: 'pytest',
    file: 'tests/test_math.py',
    results: RESULTS,
    broken: missingModule('tests/test_broken.py'),
    options,
  });
});

describe("pytest in a project's own environment", () => {
  const options = withPackages('pytest', leadToProbes('venv'));

  test('keeps to the files asked for under a wrapper that sets PYTHONPATH', async () => {
    const files = { Makefile: 'test:\n\tPYTHONPATH=. pytest\n', 'tests/test_other.py': 'def test_other(): pass\n' };
    const { results, output } = await run('make test', { ...options(), files, only: ['tests/test_math.py'] });
    expect(results, output).toEqual(RESULTS);
  });

  test('exits though a test that failed left a process running', async () => {
    const leaky = [
      'import multiprocessing, time',
      'def test_worker():',
      '    multiprocessing.Process(target=time.sleep, args=(1000,)).start()',
      '    assert False\n',
    ];
    const outcome = await run('pytest', { ...options(), fixtures: [], files: { 'test_a.py': leaky.join('\n') } });
    expect(outcome).toMatchObject({ exitCode: 1, results: ['failed test_worker'], report: { complete: true } });
  });
});

describe('pytest as scripts call it', () => {
  const options = withPackages('pytest pytest-xdist coverage uv');

  test.each([
    'python -m pytest -q -x --junitxml=own.xml',
    'coverage run -m pytest',
    'uv run --active --no-project pytest',
    'PYTHONPATH=src pytest -n 2',
    'make test',
  ])('%s', async (command) => {
    const { results, report, output } = await run(command, { ...options(), files: { Makefile: 'test:\n\tpytest\n' } });
    expect(results, output).toEqual(RESULTS);
    expect(report.complete).toBe(true);
  });

  test('a wrapper that sets PYTHONPATH still gives each result', async () => {
    const { results } = await run('make test', { ...options(), files: { Makefile: 'test:\n\tPYTHONPATH=. pytest\n' } });
    expect(results).toContain('skipped tests.test_math.TestMath > test_expected');
  });

  test.each(['pytest tests', 'pytest -n 2 --dist loadfile tests'])(
    '%s keeps to the files asked for',
    async (command) => {
      const only = ['tests/test_math.py'];
      const { results } = await run(command, {
        ...options(),
        fixtures: ['pytest/suite', 'pytest/exits'],
        only,
      });
      expect(results).toEqual(RESULTS);
    },
  );

  test('a conftest.py that does not load is named', async () => {
    const { report } = await run('pytest', { ...options(), files: { 'tests/conftest.py': 'import missing_module\n' } });
    expect(report.loadFailures).toEqual([missingModule('tests/conftest.py')]);
  });

  test('pytest.exit with 0 leaves the run incomplete', async () => {
    const files = { 'tests/test_a.py': 'import pytest\ndef test_a():\n    pytest.exit("", returncode=0)\n' };
    expect(await run('pytest', { ...options(), files })).toMatchObject({ exitCode: 0, report: { complete: false } });
  });

  test('a pytest that a test starts, in its process or another, adds no results', async () => {
    const files = {
      'inner.py': 'def test_inner(): pass\n',
      'test_outer.py': [
        'import pytest, subprocess',
        'def test_outer():',
        '    assert pytest.main(["inner.py"]) == subprocess.call(["pytest", "inner.py"]) == 0\n',
      ].join('\n'),
    };
    expect((await run('pytest', { ...options(), fixtures: [], files })).results).toEqual(['passed test_outer']);
  });
});
