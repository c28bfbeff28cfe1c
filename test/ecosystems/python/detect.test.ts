import { expect, test } from 'vitest';
import { detected } from '../detected.ts';

const suite = async (files) => (await detected({ 'requirements.txt': '', 'tests/test_a.py': '', ...files })).listed[0];
const DJANGO = { 'requirements.txt': '', 'manage.py': '', 'app/tests.py': '' };
const CASE = 'class A(unittest.TestCase):';

test('pytest is shown the files that only unittest would find', async () => {
  expect(await suite({ 'app/tests.py': CASE, 'app/testMath.py': '  def testAdd(self):', 'app/testing.py': '' })).toBe(
    `test: python3 -m pytest -o 'python_files=test_*.py *_test.py app/testMath.py app/tests.py'`,
  );
});

test.each(['sys.exit(pytest.main(["tests"]))', 'args = parser.parse_args()\ndef test():'])(
  'a test.py that is a script is not imported: %j',
  async (script) => {
    expect(await suite({ 'test.py': script })).toBe('test: python3 -m pytest');
  },
);

test("unittest's discovery is used only if it reaches every test file", async () => {
  const apps = { 'requirements.txt': '', 'a/__init__.py': '', 'a/tests.py': CASE };
  expect((await detected(apps)).listed).toEqual(['test: python3 -m unittest discover']);
  expect((await detected({ ...apps, 'b/tests.py': CASE })).listed).toEqual([
    `test: python3 -m pytest -o 'python_files=test_*.py *_test.py a/tests.py b/tests.py'`,
  ]);
});

test("a project's own pytest settings decide what is a test file", async () => {
  expect(await suite({ 'app/tests.py': CASE, 'pytest.ini': '' })).toBe('test: python3 -m pytest');
});

test.each(['setup.cfg', 'pytest.toml', '.pytest.ini', 'app/tests/conftest.py'])(
  'a Django project with %s for pytest is tested with it, since manage.py skips plain functions',
  async (path) => {
    const files = { ...DJANGO, [path]: '[tool:pytest]\nDJANGO_SETTINGS_MODULE = site.settings' };
    expect((await detected(files)).listed).toEqual(['test: python3 -m pytest']);
  },
);

test.each([
  ['tools/tests/conftest.py', ['test: python3 manage.py test', 'other: python3 -m pytest ./tools/tests']],
  ['pytest.ini', ['test: python3 -m pytest', 'other: python3 manage.py test']],
])('both runners run if %s does not start Django', async (path, listed) => {
  expect((await detected({ ...DJANGO, [path]: '' })).listed).toEqual(listed);
});

test.each(['python_files = "check_*.py"', 'addopts = "--doctest-modules"'])(
  'tests that are known only from %s are not dropped beside another language',
  async (setting) => {
    const { listed } = await detected({ 'pyproject.toml': `[tool.pytest.ini_options]\n${setting}`, 'Cargo.toml': '' });
    expect(listed).toContain('test: python3 -m pytest');
  },
);

test.each([
  [{ 'tests/test_b.py': 'def load_tests(loader, tests, pattern):' }, 'tests'],
  [{ 'tests/__init__.py': 'def load_tests(loader, tests, pattern):' }, '.'],
])('unittest runs too for %j, since pytest does not call the hook', async (files, start) => {
  const { listed } = await detected({ 'tests/test_a.py': '', ...files });
  expect(listed).toEqual(['test: python3 -m pytest', `other: python3 -m unittest discover -s ${start}`]);
});

test('doctests that only pytest.ini names are a suite', async () => {
  const { listed } = await detected({ 'pytest.ini': '[pytest]\naddopts = --doctest-modules' });
  expect(listed).toEqual(['test: python3 -m pytest']);
});

test.each([
  [{ 'tests/test_a.py': CASE }, true],
  [{ 'a_test.py': 'def test_a(): pass' }, true],
  [{ 'tests/unit/test_a.py': 'async def test_a(): pass', 'tests/conftest.py': '' }, true],
  [{ 'test/test_server.py': 'HTTPServer().serve_forever()' }, false],
  [{ 'test/fixtures/test_a.py': CASE }, false],
  [{ 'examples/test_a.py': CASE }, false],
])('beside a package.json, %j is a suite: %s', async (files, isSuite) => {
  const { listed } = await detected({ 'package.json': '{"scripts":{"test":"node --test"}}', ...files });
  const python = expect.stringMatching(/^test: python3 -m pytest --ignore-glob='\*fixtures' /);
  expect(listed).toEqual(['test: node --test', ...(isSuite ? [python] : [])]);
});

test('pytest is shown files that end in _tests.py, where no file has a usual name', async () => {
  const plural = { 'requirements.txt': '', 'app/tests/theme_tests.py': CASE, 'run_tests.py': '' };
  expect([...(await detected(plural)).listed, await suite({ ...plural, 'app/tests/test_a.py': CASE })]).toEqual([
    `test: python3 -m pytest -o 'python_files=test_*.py *_test.py app/tests/theme_tests.py'`,
    'test: python3 -m pytest',
  ]);
});
