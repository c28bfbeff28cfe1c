import { expect, test } from 'vitest';
import { CI, workflow } from '../environment/found.ts';
import { gitRepo } from '../support/git-repo.ts';
import { explained, verifyHead } from './verifier-setup.ts';

const SUITE = "require('node:test')('holds', () => require('node:assert').equal(require('../lib.js'), 1));\n";
const project = (folder = '', scripts = {}) => ({
  [`${folder}package.json`]: JSON.stringify({ scripts: { test: 'node --test test/*.test.js', ...scripts } }),
  [`${folder}lib.js`]: 'module.exports = 1;\n',
  [`${folder}test/lib.test.js`]: SUITE,
});
const BREAKS = 'module.exports = 2;\n';

function verifyChange(base, change) {
  const repo = gitRepo(base);
  repo.commit(change);
  return verifyHead(repo);
}

const onHead = ({ runs }) =>
  Object.fromEntries(runs.flatMap(({ state, name, outcome }) => (state === 'head' ? [[name, outcome]] : [])));

test("a job's steps pass on variables, folders, outputs and edits, to that job alone", async () => {
  const jobs = {
    first: [
      { id: 'v', run: 'echo "n=$(cat version)" >> "$GITHUB_OUTPUT"' },
      '{ echo "TEXT<<END"; cat version version; echo END; } >> "$GITHUB_ENV"',
      'chmod +x tools/hello && echo "$PWD/tools" >> "$GITHUB_PATH"',
      "sed -i 's/7/8/' version",
      {
        name: 'sees',
        run: `[ "$(hello) \${{ steps.v.outputs.n }} $(echo $TEXT) $(cat version) $RUNNER_OS" = "hi 7 7 7 8 Linux" ]`,
      },
      'npm test',
    ],
    second: [{ name: 'is apart', run: '[ "$(cat version)$TEXT" = 7 ]' }],
  };
  const base = { ...project(), version: '7\n', 'tools/hello': '#!/bin/sh\necho hi\n', [CI]: workflow(jobs) };
  const evidence = await verifyChange(base, { notes: 'a\n' });
  expect(onHead(evidence), explained(evidence)).toMatchObject({ sees: 'passed', 'is apart': 'passed' });
  expect(evidence).toMatchObject({ verdict: 'passed', notVerified: [] });
});

test('stale generated files fail a change, and a step that may fail does not', async () => {
  const steps = [
    'npm test',
    { name: 'optional', run: 'grep -q old source', 'continue-on-error': true },
    'cp source copy',
    { name: 'fresh', run: 'git diff --exit-code' },
  ];
  const evidence = await verifyChange(
    { ...project(), source: 'old\n', copy: 'old\n', [CI]: workflow({ ci: steps }) },
    { source: 'new\n' },
  );
  expect(onHead(evidence), explained(evidence)).toMatchObject({ optional: 'failed', fresh: 'failed' });
  expect(evidence).toMatchObject({ verdict: 'failed', reasons: [expect.stringContaining('"fresh"')] });
});

test.each([
  ['cannot run here', 'no-such-runner test', /needs the program no-such-runner: "tests"/],
  ['leave some of its tests out', 'node --test test/other.test.js', /^$/],
])("the detected suite judges if the workflow's tests %s", async (_, run, said) => {
  const base = {
    ...project(),
    'test/other.test.js': "require('node:test')('other', () => {});\n",
    [CI]: workflow({ ci: [{ name: 'tests', run }] }),
  };
  const evidence = await verifyChange(base, { 'lib.js': BREAKS });
  expect(evidence, explained(evidence)).toMatchObject({ verdict: 'failed', tests: { broken: [{ name: 'holds' }] } });
  expect(evidence.notVerified.join()).toMatch(said);
});

test('a project that cannot be set up stops only a change that lies in it', async () => {
  const base = { ...project('api/'), ...project('web/', { postinstall: 'exit 1' }) };
  const beside = await verifyChange(base, { 'api/new.js': '\n', settings: 'a\n' });
  expect(beside, explained(beside)).toMatchObject({
    verdict: 'passed',
    notVerified: [expect.stringMatching(/cannot be set up.*web/)],
  });
  expect((await verifyChange(base, { 'web/new.js': '\n' })).verdict).toBe('unverified');
});

test('a project that imports from the changed one is checked, and no other is set up', async () => {
  const base = {
    ...project('core/'),
    ...project('app/'),
    ...project('site/'),
    'core/more.js': 'module.exports = 1;\n',
    'app/lib.js': "module.exports = require('../core/more.js');\n",
  };
  const evidence = await verifyChange(base, { 'core/more.js': BREAKS });
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'failed',
    tests: { broken: [{ file: 'app/test/lib.test.js' }] },
  });
  expect(evidence.runs.filter(({ name }) => name.includes('site'))).toEqual([]);
});
