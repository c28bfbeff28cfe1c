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
const FIX = {
  'size.js': 'module.exports = () => 1;\n',
  'test/size.test.js': SUITE.replace("require('../lib.js')", "require('../size.js')()"),
};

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
      'sudo cp tools/hello /usr/local/bin/hello-again && sudo chmod +x /usr/local/bin/hello-again',
      { name: 'installed', run: 'hello-again && [ -n "$GITHUB_WORKFLOW" ]' },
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

test.each([
  ['git diff --exit-code', 'copy'],
  ['git add -A\ngit diff --cached --exit-code', 'copy'],
  ['git add -A\ngit diff --cached --exit-code', '"$(cat source)"'],
  ['test -z "$(git status --porcelain)"', '"$(cat source)"'],
])(
  '%j after a step that writes %s fails stale generated files, and a step that may fail does not',
  async (run, file) => {
    const steps = [
      'npm test',
      { name: 'optional', run: 'grep -q old source', 'continue-on-error': true },
      `cp source ${file}`,
      { name: 'fresh', run },
    ];
    const evidence = await verifyChange(
      { ...project(), source: 'old\n', copy: 'old\n', old: 'old\n', [CI]: workflow({ ci: steps }) },
      { source: 'new\n' },
    );
    expect(onHead(evidence), explained(evidence)).toMatchObject({ optional: 'failed' });
    expect(evidence, explained(evidence)).toMatchObject({
      verdict: 'failed',
      reasons: [expect.stringMatching(/^The check "(ci: )?fresh/)],
    });
  },
);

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

test("a suite that breaks after its tests on both sides is named, and the project's own command judges", async () => {
  const base = {
    ...project(),
    'packed.test.js': "require('node:test')('is packed', () => {});\n",
    'test.sh': 'node --test test/*.test.js packed.test.js && echo "Could not resolve host: docs.example" && exit 1\n',
    'size.js': 'module.exports = () => 0;\n',
    [CI]: workflow({ ci: ['bash test.sh'] }),
  };
  const evidence = await verifyChange(base, FIX);
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'proven',
    notVerified: [expect.stringMatching(/"bash test.sh".* docs.example cannot be reached.* tests ran in "test"/)],
  });
  const alone = await verifyChange({ ...base, 'package.json': '{"scripts":{"test":"bash test.sh"}}' }, FIX);
  expect(alone.verdict, explained(alone)).toBe('unverified');
});

test.each([
  [
    'another cause',
    'node tool.js && echo "Could not resolve host: docs.example"',
    'throw new Error("it is broken");',
    'unverified',
  ],
  ['a new problem', 'grep -n TODO *.js | sed "s/:\\/.*/:1: error: no TODO is allowed/"', '// TODO', 'failed'],
])('a suite that breaks late on both sides does not hide %s', async (_, late, text, verdict) => {
  const script = `node --test test/*.test.js || exit\n${late}\nexit 1\n`;
  const base = {
    ...project(),
    'old.js': '// TODO\n',
    'tool.js': '\n',
    'test.sh': script,
    [CI]: workflow({ ci: ['bash test.sh'] }),
  };
  const evidence = await verifyChange(base, { 'tool.js': `${text}\n` });
  expect(evidence.verdict, explained(evidence)).toBe(verdict);
});

test("a project's own test script needs no report to work beside a runner that cannot", async () => {
  const steps = ['npm test', 'node --test test/db.test.js', { name: 'data', run: 'grep -q ok data' }];
  const base = {
    ...project('', { test: 'node lib.js' }),
    'test/db.test.js': "require('not-installed');\n",
    data: 'ok\n',
    [CI]: workflow({ ci: steps }),
  };
  const evidence = await verifyChange(base, { data: 'bad\n' });
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'failed',
    reasons: [expect.stringContaining('"data"')],
  });
});

test('a green smoke test does not stand in for a test runner that passes nothing', async () => {
  const base = {
    ...project(),
    'test/lib.test.js': "require('node:test')('holds', () => require('not-installed'));\n",
    [CI]: workflow({ ci: ['npm test', { name: 'Smoke test', run: 'node -e 1' }] }),
  };
  const evidence = await verifyChange(base, { 'lib.js': BREAKS });
  expect(evidence.verdict, explained(evidence)).toBe('unverified');
});

test("a check that starts another language's package manager does not wait for a network", async () => {
  const run = '[ "$(npm config get fetch-retries) $PIP_RETRIES" = "0 0" ]';
  const evidence = await verifyChange({ [CI]: workflow({ ci: [{ name: 'asks', run }] }) }, { notes: 'a\n' });
  expect(onHead(evidence), explained(evidence)).toEqual({ asks: 'passed' });
});

test('a script of unknown purpose that runs the tests is a suite', async () => {
  const evidence = await verifyChange(
    {
      ...project('', { test: undefined }),
      'all.sh': 'MODE=ci node --test test/*.test.js\n',
      'size.js': 'module.exports = () => 0;\n',
      [CI]: workflow({ ci: [{ name: 'Everything', run: 'bash all.sh' }] }),
    },
    { ...FIX, 'size.js': 'module.exports = () => Number(!!process.env.MODE);\n' },
  );
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'proven',
    tests: { fixed: [{ check: 'Everything' }] },
  });
});

test('a front end whose tests pass does not excuse a change to a back end whose tests cannot run', async () => {
  const jobs = { api: ['npm test'], web: ['cd web && npm test'] };
  const base = { ...project('', { test: 'no-such-runner' }), ...project('web/'), [CI]: workflow(jobs) };
  const inRoot = await verifyChange(base, { 'lib.js': BREAKS, 'web/new.js': '\n' });
  expect(inRoot.verdict, explained(inRoot)).toBe('unverified');
  const beside = await verifyChange(base, { 'README.md': '\n', 'web/new.js': '\n' });
  expect(beside.verdict, explained(beside)).toBe('passed');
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

test("a separate job's suite proves a fix to its build, and one that cannot be set up is only named", async () => {
  const jobs = {
    main: ['npm install', 'npm test'],
    patched: ["sed -i 's/src/dist/' lib.js", 'npm test'],
    broken: ['npm ci --omit=dev', 'node lib.js'],
  };
  const base = {
    ...project(),
    'package.json': JSON.stringify({
      scripts: { test: 'node --test test/*.test.js', postinstall: '[ -d node_modules/tool ]' },
      devDependencies: { tool: 'file:tool' },
    }),
    'tool/package.json': '{"name": "tool", "version": "1.0.0"}',
    'lib.js': "module.exports = require('./src.js')();\n",
    'src.js': 'module.exports = () => 1;\n',
    'dist.js': 'module.exports = () => 2;\n',
    [CI]: workflow(jobs),
  };
  const evidence = await verifyChange(base, { 'dist.js': 'module.exports = () => 1;\n' });
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'proven',
    tests: { fixed: [{ name: 'holds', check: 'patched: npm test' }] },
    notVerified: [expect.stringMatching(/cannot be set up on the base.*"node lib.js"/)],
  });
});

test.each([
  ['the first leg of a matrix alone, if that shows it', 'true', 1],
  ['every leg, if the first does not', "process.env.STORE === 'disk'", 2],
])('a fix is proved in %s', async (_, isBroken, legs) => {
  const leg = (STORE) => [{ name: STORE, run: 'npm test', env: { STORE } }];
  const evidence = await verifyChange(
    {
      ...project(),
      'size.js': `module.exports = () => (${isBroken} ? 0 : 1);\n`,
      [CI]: workflow({ a: leg('memory'), b: leg('disk') }),
    },
    FIX,
  );
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'proven',
    tests: { fixed: [{ file: 'test/size.test.js' }] },
  });
  const asked = evidence.runs.filter(({ state }) => state === 'before').map(({ name }) => name.split(' ')[0]);
  expect(new Set(asked)).toEqual(new Set(['memory', 'disk'].slice(0, legs)));
});

test("a change to only a workflow's variables fails if its checks then do", async () => {
  const withMode = (MODE) => workflow({ ci: { env: { MODE }, steps: ['npm test'] } });
  const base = { ...project(), 'lib.js': 'module.exports = Number(process.env.MODE);\n', [CI]: withMode('1') };
  const evidence = await verifyChange(base, { [CI]: withMode('2') });
  expect(evidence, explained(evidence)).toMatchObject({
    verdict: 'failed',
    reasons: [`The change's own check "npm test" fails on head: holds.`],
  });
});

const RULES = { rules: '#!/bin/sh\n! grep -q BAD notes\n', notes: 'a\n' };
const lint = { id: 'lint', name: 'Lint', run: 'sh rules' };
const output = (name) => `\${{ steps.lint.outputs.${name} }}`;

test.each([
  ['that writes to its outputs', [{ ...lint, run: 'sh rules | tee -a "$GITHUB_OUTPUT"', shell: 'bash' }]],
  [
    'that sets a variable',
    ['if ! sh rules; then echo failed=1 >> $GITHUB_ENV; fi', 'if [ "$failed" = 1 ]; then exit 1; fi'],
  ],
  [
    'whose exit code is kept',
    [{ ...lint, run: 'set +e\nsh rules\necho "code=$?" >> $GITHUB_OUTPUT' }, `exit ${output('code')}`],
  ],
  [
    'whose output decides an `if`',
    [
      { ...lint, run: 'sh rules || echo dirty=TRUE >> $GITHUB_OUTPUT' },
      {
        if: "always() && (steps.lint.outputs.dirty == 'true' || steps.lint.outputs.count != 0)",
        run: 'cat notes\nexit 1',
      },
    ],
  ],
  [
    'whose outcome fails the job',
    [
      { ...lint, 'continue-on-error': true },
      { if: "steps.lint.outcome == 'failure'", run: 'exit 1' },
    ],
  ],
  [
    'in a list ahead of the last line',
    ['grep -q good notes && echo fine\n! grep -q good notes\ngrep BAD notes && exit 1\necho clean'],
  ],
  [
    'that fails only by itself, whatever its `if`',
    [
      { ...lint, run: 'echo "src=$(git diff --name-only FETCH_HEAD 2>/dev/null)" >> $GITHUB_OUTPUT' },
      { if: "steps.lint.outputs.src != ''", run: 'sh rules || exit 1' },
    ],
  ],
  ['of the changed files', ['for f in $(git diff --name-only origin/$GITHUB_BASE_REF...HEAD); do sh rules; done']],
  [
    'since the base commit',
    [`git diff --name-only \${{ github.event.pull_request.base.sha }} HEAD | xargs -r sh rules`],
  ],
])('a check %s fails a change that breaks it, and no other', async (_, steps) => {
  const base = { ...project(), ...RULES, [CI]: workflow({ ci: ['npm test', ...steps] }) };
  const [bad, good] = [await verifyChange(base, { notes: 'BAD\n' }), await verifyChange(base, { notes: 'good\n' })];
  expect(bad.verdict, explained(bad)).toBe('failed');
  expect(good, explained(good)).toMatchObject({ verdict: 'passed', notVerified: [] });
});

test.each([
  ['main', 'passed'],
  ['production', 'failed'],
  [undefined, 'failed'],
])('with a workflow for one branch only, a change for %s that breaks it is %s', async (baseBranch, verdict) => {
  const repo = gitRepo({
    ...project(),
    ...RULES,
    [CI]: workflow({ ci: ['npm test'] }),
    '.github/workflows/live.yml': workflow({ live: ['sh rules'] }, { pull_request: { branches: ['production'] } }),
  });
  repo.commit({ notes: 'BAD\n' });
  expect((await verifyHead(repo, { baseBranch })).verdict).toBe(verdict);
});

test('a linter that passes because the change took its program away leaves the change unverified', async () => {
  const steps = ['npm test', { name: 'Lint', run: 'PATH=$PWD/tools:$PATH\ntest -z "$(rules)"' }];
  const repo = gitRepo({ ...project(), 'tools/rules': '#!/bin/sh\n', [CI]: workflow({ ci: steps }) });
  repo.git('update-index', '--chmod=+x', 'tools/rules');
  repo.git('commit', '--quiet', '--allow-empty', '--message', 'Make it a program');
  const base = repo.git('rev-parse', 'HEAD');
  repo.git('rm', '--quiet', '--force', 'tools/rules');
  repo.commit({ notes: 'a\n' });
  expect(await verifyHead(repo, { base })).toMatchObject({
    verdict: 'unverified',
    reasons: [expect.stringContaining('without the program rules')],
  });
});

test('a check waits for a server that its job starts and does not wait for', async () => {
  const files = {
    'serve.js':
      "setTimeout(() => require('node:http').createServer((_, answer) => answer.end()).listen(8123), 2000);\n",
    'ask.js': "fetch('http://localhost:8123');\n",
    [CI]: workflow({ ci: ['npm test', 'node serve.js &', { name: 'asks', run: 'node ask.js' }] }),
  };
  const evidence = await verifyChange({ ...project(), ...files }, { notes: 'a\n' });
  expect(onHead(evidence), explained(evidence)).toMatchObject({ asks: 'passed' });
});
