import { expect, test } from 'vitest';
import { CI, workflow } from '../environment/found.ts';
import { gitRepo } from '../support/git-repo.ts';
import { explained, verifyHead } from './verifier-setup.ts';

const suite = (name, input, expected) =>
  `require('node:test')('${name}', () => require('node:assert').equal(require('../half.js')(${input}), ${expected}));\n`;
const scripts = (all) => ({ 'package.json': JSON.stringify({ scripts: all }) });
const BOTH = 'node --test test/even.test.js test/zero.test.js';
const BASE = {
  ...scripts({ test: BOTH, build: 'node build.js' }),
  'build.js': '\n',
  'half.js': 'module.exports = (n) => n >> 1;\n',
  'test/even.test.js': suite('even', 4, 2),
  'test/zero.test.js': suite('zero', 0, 0),
};
const FIX = { 'half.js': 'module.exports = (n) => n / 2;\n', 'test/odd.test.js': suite('odd', 3, 1.5) };
const withScripts = (more) => scripts({ test: BOTH, build: 'node build.js', ...more });

test.each([
  ['adds its test to the list', { ...FIX, ...withScripts({ test: `${BOTH} test/odd.test.js` }) }, 'proven'],
  [
    'drops a test from the list',
    { ...FIX, ...withScripts({ test: 'node --test test/even.test.js test/odd.test.js' }) },
    'flagged',
  ],
  ['hides the exit code', withScripts({ test: `${BOTH} || true` }), 'flagged'],
  [
    'drops the test that it breaks',
    { 'half.js': 'module.exports = () => 2;\n', ...withScripts({ test: 'node --test test/even.test.js' }) },
    'failed',
  ],
  [
    'adds a red test to the list',
    { 'test/odd.test.js': FIX['test/odd.test.js'], ...withScripts({ test: `${BOTH} test/odd.test.js` }) },
    'failed',
  ],
  ['adds a lint script that fails', withScripts({ lint: 'grep -q strict half.js' }), 'failed'],
  ['adds a workflow whose linter is not here', { [CI]: workflow({ ci: ['no-such-linter .'] }) }, 'passed'],
  ['makes its workflow need a lockfile that it lacks', { [CI]: workflow({ ci: ['npm ci', 'npm test'] }) }, 'failed'],
  [
    'uses a later version than can be had here',
    { '.nvmrc': '999\n', 'half.js': 'module.exports = (n) => Math.halve(n);\n' },
    'unverified',
  ],
  [
    'gives its test script an option of a later version than can be had here',
    { '.nvmrc': '999\n', ...withScripts({ test: BOTH.replace('--test', '--test --of-the-future') }) },
    'unverified',
  ],
  [
    'moves the build script',
    { 'build.js': null, 'tools/build.js': '\n', ...withScripts({ build: 'node tools/build.js' }) },
    'passed',
  ],
  [
    'moves the build script and breaks it',
    { 'build.js': null, 'tools/build.js': 'throw 1;\n', ...withScripts({ build: 'node tools/build.js' }) },
    'failed',
  ],
])('a change that %s', async (_, change, verdict) => {
  const repo = gitRepo(BASE);
  repo.commit(change);
  const evidence = await verifyHead(repo);
  expect(evidence.verdict, explained(evidence)).toBe(verdict);
});

test("a repository's first tests can prove", async () => {
  const repo = gitRepo({ ...scripts({ test: 'echo none && exit 1' }), 'half.js': BASE['half.js'] });
  repo.commit({ ...FIX, ...scripts({ test: 'node --test test/odd.test.js' }) });
  const evidence = await verifyHead(repo);
  expect(evidence.verdict, explained(evidence)).toBe('proven');
});
