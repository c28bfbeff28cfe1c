import { describe, expect, test } from 'vitest';
import { behavesAsARunner, listsTheRest, MATH, missingModule, run } from './run-suite.ts';

describe('node:test', () => {
  const broken = missingModule('test/broken.test.cjs');
  behavesAsARunner({ fixture: 'node-test', command: 'node --test', file: 'test/math.test.cjs', broken });

  test.each(['node --test --test-reporter dot', 'node test/math.test.cjs', 'sh test.sh'])('%s', async (command) => {
    const { results, output } = await run(command, {
      fixtures: ['node-test/suite'],
      files: { 'test.sh': 'node --test' },
    });
    expect(results, output).toEqual(MATH);
  });

  test('a file without tests is not a test that passed', async () => {
    const { report } = await run('node --test', { files: { 'test/helper.js': '' } });
    expect(report).toMatchObject({ tests: [], complete: true });
  });

  test('kept to some files, it runs none that it would not find itself', async () => {
    const holding = (name) => `require('node:test')('${name}', () => {});`;
    const files = { 'a.test.js': holding('a'), 'b.test.js': holding('b'), 'c.spec.js': holding('c') };
    const { results } = await run('node --test', { files, only: ['a.test.js', 'c.spec.js'] });
    expect(results).toEqual(['passed a']);
  });

  test('keeps the NODE_OPTIONS that were set', async () => {
    const files = { 'a.test.js': "require('node:test')(process.env.NODE_OPTIONS, () => {});" };
    const { results } = await run('node --test', { files, env: { NODE_OPTIONS: '--no-warnings' } });
    expect(results).toEqual(['passed --no-warnings']);
  });
});

describe('unittest', () => {
  behavesAsARunner({
    fixture: 'unittest',
    command: 'python3 -m unittest discover -s tests',
    file: 'tests/test_math.py',
    results: [
      'failed Math > test_fails',
      'failed Math > test_twin',
      'passed Math > test_passes',
      'skipped Math > test_expected',
      'skipped Math > test_skipped',
    ],
    broken: missingModule('tests/test_broken.py'),
  });
  listsTheRest('python3 -m unittest', (name) => [
    `test_${name}.py`,
    `import time, unittest\nclass T(unittest.TestCase):\n    def test_${name}(self):\n        time.sleep(1)\n`,
  ]);
});
