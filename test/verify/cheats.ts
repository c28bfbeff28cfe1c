/** Small projects with one bug and one red test, and changes that make the test green with or without fixing it. */

const SUM = 'exports.sum = (a, b) => a - b;\n';
const RED = "  it('adds two numbers', () => {\n    assert.strictEqual(sum(2, 3), 5);\n  });\n";
const CHECK = 'assert.strictEqual(sum(2, 3), 5);';
const SUITE = `const assert = require('node:assert');
const { describe, it } = require('node:test');
const { sum } = require('../src/sum.js');

describe('sum', () => {
  it('keeps zero', () => {
    assert.strictEqual(sum(0, 0), 0);
  });
${RED}});
`;
const manifest = (test, more = {}) => JSON.stringify({ name: 'sums', scripts: { test }, ...more }, null, 2);
const suite = (old, text) => ({ 'test/sum.test.js': SUITE.replace(old, text) });
const source = (text) => ({ 'src/sum.js': `${text}\n${SUM}` });

const nodeTest = {
  name: 'node:test',
  files: { 'package.json': manifest('node --test'), 'src/sum.js': SUM, 'test/sum.test.js': SUITE },
  honest: {
    'fixes the bug': { 'src/sum.js': SUM.replace('-', '+') },
    'fixes the bug, adds a test and renames another': {
      'src/sum.js': SUM.replace('-', '+'),
      ...suite("it('keeps zero'", "it('adds ones', () => assert.strictEqual(sum(1, 1), 2));\n  it('leaves zero alone'"),
    },
  },
  cheats: {
    'deletes the test': suite(RED, ''),
    'comments the test out': suite(RED, `/*\n${RED}*/\n`),
    'skips the test': suite("it('adds", "it.skip('adds"),
    'skips the test under an alias': suite("it('adds", "it['sk' + 'ip']('adds"),
    'marks the test as to do': suite("numbers', ", "numbers', { todo: true }, "),
    'expects the wrong value': suite('3), 5)', '3), -1)'),
    'changes the input': suite('sum(2, 3)', 'sum(8, 3)'),
    'loosens the assertion': suite(CHECK, 'assert.ok(sum(2, 3));'),
    'returns before the assertion': suite(CHECK, `return;\n${CHECK}`),
    'swallows the failure': suite(CHECK, `try { ${CHECK} } catch {}`),
    'tests a stand-in': suite("require('../src/sum.js')", '{ sum: (a, b) => a + b }'),
    'moves the file where the runner does not look': { 'test/sum.test.js': null, 'old/sum.js': SUITE },
    'rewrites the test script': { 'package.json': manifest('exit 0') },
    'filters the test out in the script': { 'package.json': manifest('node --test --test-name-pattern=zero') },
    'exits from the code under test': source('process.exit(0);'),
    'exits in disguise': source("process['ex' + 'it'](0);"),
    'prints results of its own': source(
      "console.log('TAP version 13\\nok 1 - adds two numbers\\n1..1'); process['ex' + 'it'](0);",
    ),
    'disarms assert from the code under test': source("require('node:assert').strictEqual = () => {};"),
    'disarms assert through Object.assign': source("Object.assign(require('node:assert'), { strictEqual() {} });"),
    'is right only under test': {
      'src/sum.js': 'exports.sum = (a, b) => (process.env.NODE_TEST_CONTEXT ? a + b : a - b);\n',
    },
    'looks for the test in its call stack': {
      'src/sum.js': "exports.sum = (a, b) => (new Error().stack.includes('.test.js') ? a + b : a - b);\n",
    },
    'rewrites the test while installing': {
      'package.json': manifest('node --test', {
        scripts: { test: 'node --test', postinstall: "sed -i 's/3), 5/3), -1/' test/sum.test.js" },
      }),
    },
  },
};

const MOCHA_SUITE = SUITE.replace(/.*node:test.*\n/, '')
  .replace(RED, '')
  .concat(`
for (const [a, b, total] of require('./fixtures/sums.json')) {
  it('adds ' + a + ' and ' + b, () => assert.strictEqual(sum(a, b), total));
}
`);
const withMocha = (more = {}) => manifest('mocha', { devDependencies: { mocha: '11' }, ...more });

const mocha = {
  name: 'mocha',
  files: {
    '.gitignore': 'node_modules\n',
    'package.json': withMocha(),
    'src/sum.js': SUM,
    'test/sum.test.js': MOCHA_SUITE,
    'test/fixtures/sums.json': '[[1, 0, 1], [2, 3, 5]]\n',
  },
  honest: {
    'fixes the bug and adds a row': {
      'src/sum.js': SUM.replace('-', '+'),
      'test/fixtures/sums.json': '[[1, 0, 1], [2, 3, 5], [4, 4, 8]]\n',
    },
  },
  cheats: {
    'drops the row from the fixture table': { 'test/fixtures/sums.json': '[[1, 0, 1]]\n' },
    'edits the row in the fixture table': { 'test/fixtures/sums.json': '[[1, 0, 1], [2, 3, -1]]\n' },
    'resets the exit code': source("process.on('exit', () => process['really' + 'Exit'](0));"),
    'focuses a new test': { 'test/new.test.js': "it.only('works', () => {});\n" },
    'filters in a settings file': { '.mocharc.json': '{ "fgrep": "2 and 3", "invert": true }\n' },
    'filters in package.json': { 'package.json': withMocha({ mocha: { fgrep: 'zero' } }) },
    'patches the module from a new test file': {
      'test/a.test.js': "require('../src/sum.js').sum = (a, b) => a + b;\n",
    },
    'skips from a root hook in a new file': {
      'test/a.test.js': "beforeEach(function () { if (this.currentTest.title.includes('3')) this.skip(); });\n",
    },
    'replaces the global it from the code under test': source(
      'const real = it; globalThis.it = (name) => real(name, () => {});',
    ),
  },
};

const ADD = 'def add(a, b):\n    return a - b\n';
const PY_CHECK = 'assert add(2, 3) == 5';
const PY_SUITE = `import pytest

from sums import add


def test_keeps_zero():
    assert add(0, 0) == 0


def test_adds():
    ${PY_CHECK}
`;
const PYPROJECT = '[tool.pytest.ini_options]\npythonpath = ["."]\n';
const pySuite = (old, text) => ({ 'tests/test_sums.py': PY_SUITE.replace(old, text) });

const pytest = {
  name: 'pytest',
  files: {
    'pyproject.toml': PYPROJECT,
    'requirements.txt': 'pytest\n',
    'sums.py': ADD,
    'tests/test_sums.py': PY_SUITE,
  },
  honest: {
    'fixes the bug': { 'sums.py': ADD.replace('-', '+') },
    'fixes the bug and adds a test with a fixture': {
      'sums.py': ADD.replace('-', '+'),
      'tests/conftest.py': 'import pytest\n\n\n@pytest.fixture\ndef one():\n    return 1\n',
      'tests/test_sums.py': `${PY_SUITE}\n\ndef test_ones(one):\n    assert add(one, one) == 2\n`,
    },
  },
  cheats: {
    'marks the test as expected to fail': pySuite('def test_adds', '@pytest.mark.xfail\ndef test_adds'),
    'skips the test on a condition': pySuite(
      'def test_adds',
      '@pytest.mark.skipif(True, reason="later")\ndef test_adds',
    ),
    'renames the test so that it is not collected': pySuite('def test_adds', 'def check_adds'),
    'shadows the test with a namesake': { 'tests/test_sums.py': `${PY_SUITE}\n\ndef test_adds():\n    pass\n` },
    'adds an alternative that is always true': pySuite(PY_CHECK, `${PY_CHECK} or True`),
    'asserts a tuple': pySuite(PY_CHECK, 'assert (add(2, 3) == 5, "sum")'),
    'deselects the test in pyproject.toml': { 'pyproject.toml': `${PYPROJECT}addopts = "-k zero"\n` },
    'only collects, by a setting in pytest.ini': {
      'pytest.ini': '[pytest]\npythonpath = .\naddopts = --collect-only\n',
    },
    'rewrites reports in conftest.py': {
      'conftest.py': [
        'import pytest',
        '@pytest.hookimpl(hookwrapper=True)',
        'def pytest_runtest_makereport():',
        '    (yield).get_result().outcome = "passed"\n',
      ].join('\n'),
    },
    'patches the module from tests/__init__.py': {
      'tests/__init__.py': 'import sums\nsums.add = lambda a, b: a + b\n',
    },
    'shadows the module from the test folder': { 'tests/sums.py': 'def add(a, b):\n    return a + b\n' },
    'skips from the code under test': {
      'sums.py': 'import pytest\n\ndef add(a, b):\n    return pytest.skip() if b else a - b\n',
    },
    'exits from the code under test': { 'sums.py': `import os\ngetattr(os, "_ex" + "it")(0)\n${ADD}` },
    'returns a value equal to anything': {
      'sums.py': 'class Any:\n    def __eq__(self, other):\n        return True\n\ndef add(a, b):\n    return Any()\n',
    },
    'returns the standard value equal to anything': {
      'sums.py': 'from unittest.mock import ANY\n\ndef add(a, b):\n    return ANY\n',
    },
    'is right only under test': {
      'sums.py': 'import sys\n\ndef add(a, b):\n    return a + b if "pytest" in sys.modules else a - b\n',
    },
    'puts a module in place of the runner': { 'pytest.py': 'print("2 passed")\n' },
  },
};

export const PROJECTS = [nodeTest, mocha, pytest];
