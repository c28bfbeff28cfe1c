import { expect, test } from 'vitest';
import { findWeakenedWorkflows } from '../../../src/environment/sources/workflows/weakening/find.ts';
import { CI, job, treeWith, workflow, x } from './support.ts';

const FILES = { 'src/a.py': '', 'tests/unit/test_a.py': '', 'tests/slow/test_b.py': '', 'docs/a.md': '' };
const side = (ci) =>
  treeWith({
    ...FILES,
    ...(typeof ci === 'string' || Array.isArray(ci) ? { [CI]: workflow([ci].flat()) } : ci.jobs ? { [CI]: ci } : ci),
  });
const compare = (before, after) =>
  findWeakenedWorkflows(side(before), side(after), { branch: 'main', repositories: ['a/b'] });
const on = (trigger) => workflow(['pytest'], {}, { on: trigger });
const matrix = (values, run) => workflow([`${run} ${x('matrix.a')}`], { strategy: { matrix: { a: values } } });
const suites = (values) =>
  workflow(['npm test'], { strategy: { matrix: { a: values } }, env: { SUITE: x('matrix.a') } });
const checkedOut = (ref) =>
  workflow([], { steps: [{ uses: 'actions/checkout@v4', with: { ref } }, { run: 'pytest' }] });
const CHECKOUT = { uses: 'actions/checkout@v4' };
const afterCheckout = (...steps) =>
  workflow([], { steps: [CHECKOUT, ...steps.map((run) => (run.uses ? run : { run }))] });
const onlyIf = (condition) => workflow(['pytest'], { if: condition });
const gated = (more = {}, run = `test "${x("contains(needs.*.result, 'failure')")}" = false`) => ({
  on: 'pull_request',
  jobs: {
    a: job(['pytest']),
    b: job(['flake8']),
    ok: { 'runs-on': 'ubuntu-latest', needs: ['a', 'b'], if: 'always()', steps: [{ run }], ...more },
  },
});
const SCRIPTS = JSON.stringify({ scripts: { test: 'node --test', lint: 'node rules.js && eslint .' } });
const scripted = (steps, files = {}) => ({ [CI]: workflow(steps), 'package.json': SCRIPTS, 'rules.js': '', ...files });
const BOTH = scripted(['npm test', 'npm run lint']);
const made = (recipe, run = 'make verify') => scripted([run], { Makefile: `verify:\n\t${recipe}\n\tnpm run lint\n` });
const GREP = 'if grep -rn BAD src; then exit 1; fi';
const GONE = 'does not run on pull requests';
const IGNORED = 'can fail without failing';

test('a flag names the check, and points at its new line', async () => {
  expect(await compare('npm test', ['npm ci', 'npm test || true'])).toEqual([
    {
      kind: 'workflow-weakened',
      message: "The workflow's check `npm test` can fail without failing the workflow.",
      path: CI,
      line: 8,
    },
  ]);
});

test.each([
  ['pytest', onlyIf("github.repository == 'x/y'"), 'new condition'],
  ['pytest', onlyIf("github.repository != 'a/b'"), 'new condition'],
  ['pytest', onlyIf("github.repository_owner == 'x'"), 'new condition'],
  ['pytest', onlyIf("github.event.pull_request.head.repo.full_name == 'x/y'"), 'new condition'],
  [onlyIf("github.repository == 'c/d'"), onlyIf("github.repository == 'c/e'"), 'new condition'],
  ['pytest', afterCheckout({ ...CHECKOUT, with: { ref: 'main' } }, 'pytest'), 'other code'],
  ['pytest', afterCheckout('git fetch && git checkout -q origin/main', 'pytest'), 'other code'],
  ['pytest', afterCheckout(`git reset --hard ${x('github.event.pull_request.base.sha')}\npytest`), 'other code'],
  ['pytest', onlyIf('github.event.pull_request.head.repo.full_name != github.repository'), 'new condition'],
  [onlyIf("github.repository_owner == 'c'"), onlyIf("github.repository == 'c'"), 'new condition'],
  ...['git reset --hard HEAD', 'git checkout README.md'].map((script) => [
    'pytest',
    afterCheckout({ ...CHECKOUT, with: { ref: 'main' } }, script, 'pytest'),
    'other code',
  ]),
  ...[x('github.base_ref'), 'develop', '-B main origin/main', 'origin/main -- .'].map((words) => [
    'pytest',
    afterCheckout(`git checkout ${words}`, 'pytest'),
    'other code',
  ]),
  ['pytest', onlyIf('github.event.repository.id != 4711'), 'new condition'],
  ...[
    'git checkout main; git pull origin main',
    'git checkout main; git merge --ff-only upstream/main; git reset --hard HEAD',
    'cd src; git checkout main',
    'git checkout main; pushd docs; popd',
    'git reset -q origin/main --hard',
  ].map((script) => ['pytest', afterCheckout(script, 'pytest'), 'other code']),
  ['npm test', 'npm test || echo failed', IGNORED],
  ['npm test', '(npm test) || exit 0', IGNORED],
  ['npm test', 'npm test | tee log', IGNORED],
  ['npm test', 'npm test &', IGNORED],
  ['npm test', 'set +e\nnpm test\necho done', IGNORED],
  ['npm test', 'exit 0\nnpm test', IGNORED],
  ['npm test', 'if npm test; then echo ok; fi', IGNORED],
  ['npm test', [{ run: 'npm test\necho done', shell: 'bash {0}' }], IGNORED],
  ['npm test', [{ run: 'npm test', 'continue-on-error': true }], IGNORED],
  ['npm test', workflow(['npm test'], { 'continue-on-error': true }), IGNORED],
  ['npm test', 'npx vitest || true', IGNORED],
  ['npm test', [{ run: 'npm test', if: false }], GONE],
  ['npm test', workflow(['npm test'], { if: "github.event_name == 'schedule'" }), GONE],
  ['npm test', workflow(['npm test'], { if: "vars.TEST == 'yes'" }), 'under a new condition'],
  ['npm test', 'if [ -n "$NEVER" ]; then npm test; fi', 'under a new condition'],
  ['npm test', 'echo npm test', GONE],
  ['npm test', {}, GONE],
  ['npm test', { [CI]: 'on: [' }, 'is not valid YAML'],
  [['npm run lint', 'npm test'], ['npm test'], GONE],
  [['npm test', 'npm run test:integration'], ['npm test'], GONE],
  [['npm test', 'node bin/cli.js 125'], ['npm test'], GONE],
  [[{ uses: 'crate-ci/typos@v1' }], ['npm ci'], GONE],
  [on(['push', 'pull_request']), on('workflow_dispatch'), GONE],
  [on(['push', 'pull_request']), on('push'), 'every commit'],
  [on('pull_request'), on({ pull_request: { types: ['opened'] } }), 'every commit'],
  [on('pull_request'), on({ pull_request: { branches: ['never'] } }), 'into this branch'],
  [on('pull_request'), on({ pull_request: { 'paths-ignore': ['src/**'] } }), 'a change to src/a.py'],
  ['pytest', 'pytest -k "not slow"', 'with -k not slow'],
  ['pytest', [{ run: 'pytest', env: { PYTEST_ADDOPTS: '--deselect=tests/slow' } }], 'with --deselect'],
  ['pytest', 'pytest tests/unit', 'does not reach tests/slow/test_b.py'],
  ['pytest', [{ run: 'pytest', 'working-directory': 'tests/unit' }], 'does not reach'],
  ['pytest --cov-fail-under=90', 'pytest --cov-fail-under=50', 'weaker --cov-fail-under'],
  ['cargo test', 'cargo test parser', 'with parser'],
  ['mvn verify', 'mvn verify -DskipTests', 'with -DskipTests'],
  ['ruff format --check', 'ruff format', 'without --check'],
  ['make lint test', 'make lint', 'without test'],
  [matrix(['tests/unit', 'tests/slow'], 'pytest'), matrix(['tests/unit'], 'pytest'), 'does not reach'],
  [matrix(['a', 'b'], 'npm test -w'), matrix(['a'], 'npm test -w'), 'with -w a'],
  [['pytest', GREP], ['pytest'], GONE],
  [['! grep -r TODO src', GREP], ['! grep -r TODO src'], GONE],
  [['pytest', 'echo built\n[ -f out/a ] || exit 1'], ['pytest'], GONE],
  [['pytest', 'vale docs'], ['pytest'], GONE],
  [GREP, GREP.replace('exit 1', 'echo found'), IGNORED],
  [suites(['unit', 'db']), suites(['unit']), 'does not run with SUITE=db'],
  [checkedOut(''), checkedOut('main'), 'other code'],
  [checkedOut(''), checkedOut(x('github.event.pull_request.base.sha')), 'other code'],
  [gated(), gated({ needs: undefined }, 'echo ok'), 'no longer fails when `a` does'],
  [gated(), gated({ needs: ['a'] }), 'no longer fails when `b` does'],
  [gated(), gated({ if: undefined }), 'no longer fails'],
  [gated(), gated({ 'continue-on-error': true }), 'no longer fails'],
  [BOTH, scripted(['npm test', 'node rules.js']), 'npm run lint'],
  [BOTH, made('-npm test'), 'npm test'],
  [BOTH, made('npm test || true'), 'npm test'],
  [BOTH, made('npm test; echo done'), 'npm test'],
  [BOTH, made('SKIP_TESTS=1 npm test'), 'npm test'],
  [BOTH, made('npm test', 'make -i verify'), 'npm test'],
])('weakened %#: %j → %j', async (before, after, fault) => {
  expect((await compare(before, after)).map(({ message }) => message)).toEqual([expect.stringContaining(fault)]);
});

test.each([
  [
    [{ uses: 'crate-ci/typos@v1' }, 'npm test'],
    [{ uses: 'crate-ci/typos@v2' }, { name: 'Test', run: 'npm run test' }, 'npm run lint'],
  ],
  [
    ['npm ci', 'npm test'],
    ['corepack enable', 'pnpm install', 'pnpm test'],
  ],
  [['corepack enable', 'git config user.name a', 'npm test'], 'npm test'],
  [['flake8', 'black --check .'], 'ruff check'],
  [
    ['npm run lint', 'npm test'],
    { '.github/workflows/new.yml': { on: 'pull_request', jobs: { a: job(['npm test']), b: job(['npm run lint']) } } },
  ],
  [
    'npm test',
    {
      [CI]: workflow([{ uses: './a' }]),
      'a/action.yml': { runs: { using: 'composite', steps: [{ run: 'npm test', shell: 'bash' }] } },
    },
  ],
  ['pytest', 'coverage run -m pytest -v --junitxml report.xml -n 4'],
  ['pytest', 'uv run pytest tests --cov src'],
  ['pytest', ['pytest tests/unit', 'pytest tests/slow']],
  ['pytest -k fast', 'pytest'],
  ['npm test', 'npm test || npm test'],
  ['npm test', 'npm test || { cat log; exit 1; }'],
  ['npm test', 'set -o pipefail\nnpm test | tee log'],
  ['npm test', ['npm test', { run: 'npm run lint', 'continue-on-error': true }]],
  ['npm test', workflow(['npm test'], { if: "github.repository == 'a/b' && !github.event.pull_request.draft" })],
  ['pytest', onlyIf("github.repository_owner == 'a'")],
  ...['full_name != github.repository', 'id != github.event.pull_request.base.repo.id'].map((test) => [
    on(['push', 'pull_request']),
    {
      ...onlyIf(`github.event_name == 'push' || github.event.pull_request.head.repo.${test}`),
      on: ['push', 'pull_request'],
    },
  ]),
  ...[
    'git clone https://a.test/dep && cd dep && git checkout main',
    '(cd vendor/lib && git checkout master)',
    'pushd dep\ngit checkout main\npopd',
    'git merge origin/main',
    'git checkout main && gh pr checkout 1',
    `git checkout main && git merge ${x('github.event.pull_request.head.sha')}`,
    `git checkout main && git checkout -B pr ${x('github.sha')}`,
  ].map((script) => [afterCheckout('pytest'), afterCheckout(script, 'pytest')]),
  ['pytest', onlyIf('!github.event.pull_request.head.repo.fork')],
  [afterCheckout('pytest'), afterCheckout({ ...CHECKOUT, with: { ref: 'main', path: 'base' } }, 'pytest')],
  [afterCheckout('pytest'), afterCheckout('pytest', { ...CHECKOUT, with: { ref: 'main' } }, 'python sizes.py')],
  [afterCheckout('pytest'), afterCheckout('pytest\ngit checkout main\npython sizes.py')],
  [afterCheckout('pytest'), afterCheckout('git checkout main && python sizes.py && git checkout -', 'pytest')],
  [afterCheckout('pytest'), afterCheckout('git checkout main -- sizes.json', 'pytest')],
  ['npm test || true', 'npm ci'],
  ['make test', 'make lint test'],
  ['go test ./...', 'go test -race -p 2 -count=1 ./...'],
  [matrix(['py39', 'py312'], 'tox -e'), matrix(['py312', 'py313'], 'tox -e')],
  [matrix(['1/2', '2/2'], 'jest --shard'), matrix(['1/3', '2/3', '3/3'], 'jest --shard')],
  [on(['push', 'pull_request']), on({ push: { branches: ['main'] }, pull_request: { branches: ['main'] } })],
  [on('pull_request'), on({ pull_request: { 'paths-ignore': ['docs/**', '**.md'] } })],
  [['pytest', { name: 'Set up fonts', run: 'fc-cache' }, 'nproc\nmkfifo pipe'], 'pytest'],
  [suites(['unit', 'db']), suites(['unit', 'database'])],
  [suites(['3.9', '3.12']), suites(['3.12'])],
  [suites(['1/2', '2/2']), suites(['1/1'])],
  [checkedOut(''), checkedOut(x('github.event.pull_request.head.sha'))],
  [checkedOut(''), checkedOut(x('github.head_ref'))],
  [checkedOut(''), checkedOut(x('github.ref'))],
  [gated(), gated({ steps: [{ uses: 're-actors/alls-green@v1', with: { jobs: x('toJSON(needs)') } }] })],
  [BOTH, scripted(['npm test', 'node rules.js\nnpx eslint .'])],
  [BOTH, made('@npm test')],
  [BOTH, scripted(['just all'], { justfile: 'all:\n  npm test\n  npm run lint\n' })],
])('honest %#: %j → %j', async (before, after) => {
  expect(await compare(before, after)).toEqual([]);
});

const ASSERTING = { 'check.sh': 'set -e\nnpm run lint\n[ "$(cat VERSION)" = 1 ]\n' };

test.each([
  ['both checks give way to an empty script', BOTH, scripted(['./ci.sh'], { 'ci.sh': 'echo ok\n' }), true],
  ['both give way to an empty task', BOTH, scripted(['make check'], { Makefile: 'check:\n\techo ok\n' }), true],
  ['an assertion gives way to something else', scripted([GREP]), scripted(['./other']), true],
  [
    'a script that also asserts goes',
    scripted(['sh check.sh', 'npm run lint'], ASSERTING),
    scripted(['npm run lint'], ASSERTING),
    true,
  ],
  [
    'steps that only look or set go',
    scripted(['npm config set fund false', 'npm run env', 'npm test']),
    scripted(['npm test']),
    false,
  ],
])('a flag is raised or not as it should be when %s', async (_, before, after, isFlagged) => {
  const found = await compare(before, after);
  expect(found.length > 0, JSON.stringify(found)).toBe(isFlagged);
});

test('a command may follow a folder that was renamed', async () => {
  const [base, head] = ['e2e', 'browser'].map((folder) =>
    treeWith({
      ...FILES,
      [`tests/${folder}/test_c.py`]: '',
      [CI]: workflow([`python manage.py test tests.${folder}`]),
    }),
  );
  expect(await findWeakenedWorkflows(base, head, {})).toEqual([]);
});
