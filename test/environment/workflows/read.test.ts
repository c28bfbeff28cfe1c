import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { isTriggered, matchesFilter } from '../../../src/environment/sources/workflows/filters.ts';
import { readWorkflows } from '../../../src/environment/sources/workflows/read.ts';
import { CI, job, treeWith, workflow, x } from './support.ts';

const read = (ci, files = {}, options = {}) => readWorkflows(treeWith({ [CI]: ci, ...files }), options);
const steps = async (...args) => (await read(...args)).jobs.flatMap(({ steps }) => steps);
const scripts = async (...args) => (await steps(...args)).map(({ script }) => script);

describe('triggers', () => {
  test.each([
    ['pull_request', true],
    [['push'], true],
    ['merge_group', true],
    [{ push: { 'branches-ignore': ['gh-pages'] } }, true],
    [{ push: { branches: ['**'], tags: ['v*'] } }, true],
    [{ pull_request: { branches: ['ma*'], types: ['opened', 'synchronize'] } }, true],
    [{ push: { branches: ['main'] } }, false],
    [{ push: { tags: ['v*'] } }, false],
    [{ pull_request: { types: ['closed'] } }, false],
    [['workflow_call', 'workflow_dispatch', 'release'], false],
    ['pull_request_target', false],
  ])('%j runs: %s', async (on, runs) => {
    expect(await scripts(workflow(['make test'], {}, { on }), {}, { branch: 'main' })).toEqual(
      runs ? ['make test'] : [],
    );
  });

  test('pull_request_target counts where it checks out the head', async () => {
    const checkout = { uses: 'actions/checkout@v4', with: { ref: x('github.event.pull_request.head.sha') } };
    expect(await scripts(workflow([checkout, 'make test'], {}, { on: 'pull_request_target' }))).toEqual(['make test']);
    checkout.with.ref = x('github.event.pull_request.base.sha');
    expect(await scripts(workflow([checkout, 'make test'], {}, { on: 'pull_request_target' }))).toEqual([]);
  });

  test('the base branch chooses among workflows, and one that has none gets them all', async () => {
    const into = (branch) => workflow([`make test-${branch}`], {}, { on: { pull_request: { branches: [branch] } } });
    const files = { '.github/workflows/old.yml': into('old') };
    expect(await scripts(into('main'), files, { branch: 'old' })).toEqual(['make test-old']);
    expect(await scripts(into('main'), files, { branch: 'topic' })).toEqual(['make test-main', 'make test-old']);
    const unfiltered = { '.github/workflows/any.yml': workflow(['make lint']) };
    expect(await scripts(into('main'), unfiltered, { branch: 'topic' })).toContain('make test-main');
  });

  test("Copilot's steps only set up", async () => {
    const tree = treeWith({
      '.github/workflows/copilot-setup-steps.yml': workflow(['npm ci'], {}, { on: 'workflow_dispatch' }),
    });
    expect((await readWorkflows(tree)).jobs).toMatchObject([{ setupOnly: true, steps: [{ script: 'npm ci' }] }]);
  });

  test.each([
    [
      { pull_request: { paths: ['api/**', '!**.md'] }, merge_group: null },
      { 'api/a.js': true, 'api/a.md': false, 'b.js': false },
    ],
    [{ pull_request: { 'paths-ignore': ['docs/**'] } }, { 'docs/a/b.md': false, 'a.js': true }],
    [{ pull_request: { paths: ['api/**'] }, push: null }, { 'b.js': true }],
  ])('the paths of %j', async (on, expected) => {
    const [{ pathFilters }] = (await read(workflow(['make test'], {}, { on }))).jobs;
    expect(Object.keys(expected).map((path) => isTriggered(pathFilters, [path]))).toEqual(Object.values(expected));
  });

  test.each([
    ['*.js', 'a.js', 'src/a.js'],
    ['**/a.js', 'a.js', 'ba.js'],
    ['**.js', 'src/a.js', 'a.jsx'],
    ['*.jsx?', 'a.js', 'a.jsxx'],
    ['v[0-9]+.x', 'v12.x', 'v.x'],
    ['docs/**/*.md', 'docs/a.md', 'a/docs/a.md'],
    [`${'*a'.repeat(30)}b`, `${'a'.repeat(60)}b`, 'a'.repeat(60)],
  ])('%s matches %s and not %s', (pattern, yes, no) => {
    expect([yes, no].map((name) => matchesFilter([pattern], name))).toEqual([true, false]);
  });
});

describe('conditions', () => {
  test.each([
    ["github.event_name == 'pull_request' && runner.os == 'Linux'", true],
    [x('!github.event.pull_request.draft'), true],
    ["github.repository == 'a/b'", true],
    ["!contains(github.event.pull_request.labels.*.name, 'skip')", true],
    ["steps.cache.outputs.cache-hit != 'true'", true],
    ["steps.filter.outputs.src == 'true'", true],
    ["steps.filter.outputs.docs != 'true'", true],
    ["hashFiles('**/*.c') != ''", true],
    ['always()', true],
    [false, false],
    ['failure()', false],
    ["github.ref == 'refs/heads/main'", false],
    ["startsWith(github.ref, 'refs/tags/') && vars.READY", false],
    ["vars.READY && github.event_name == 'schedule'", false],
    ["github.actor == 'dependabot[bot]'", false],
    ["contains(github.event.pull_request.labels.*.name, 'e2e')", false],
    ["env.TOKEN != ''", false],
    ["hashFiles('**/*.h') != ''", false],
  ])('if: %s runs: %s', async (condition, runs) => {
    const before = [
      { id: 'cache', uses: 'actions/cache@v4' },
      { id: 'filter', uses: 'dorny/paths-filter@v3' },
    ];
    const ci = workflow([...before, { if: condition, run: 'make test' }], { env: { TOKEN: x('secrets.TOKEN') } });
    expect(await scripts(ci, { 'src/a.c': '' })).toEqual(runs ? ['make test'] : []);
  });

  test('a job runs on the unknown output of another, but not after one that is skipped', async () => {
    const jobs = {
      test: job(['make test'], { needs: 'changes', if: "needs.changes.outputs.src == 'true'" }),
      changes: job([{ id: 'f', uses: 'dorny/paths-filter@v3' }], { outputs: { src: x('steps.f.outputs.src') } }),
      tag: job(['make tag'], { if: "github.event_name == 'release'" }),
      after: job(['make after'], { needs: ['test', 'tag'] }),
      anyway: job(['make anyway'], { needs: ['tag'], if: 'always()' }),
    };
    expect(await scripts({ on: 'pull_request', jobs })).toEqual(['make test', 'make anyway']);
  });
});

describe('steps', () => {
  const TEXT = `on: [push, pull_request]
env: {A: top, B: top, C: top}
defaults:
  run: {working-directory: api, shell: bash}
jobs:
  test:
    runs-on: ubuntu-latest
    env: {B: job, C: job}
    steps:
      - run: |
          cat <<END >a
          \${{ env.B }} {0}
          END
        env: {C: 3}
      - run: >
          make test
          X=\${{ env.A }}
        working-directory: \${{ github.workspace }}/web/
        shell: sh
        continue-on-error: true
`;

  test.each([
    ['as written', TEXT],
    ['with a BOM and CRLF', `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`],
  ])('%s', async (_, text) => {
    expect((await read(text)).jobs).toMatchObject([
      {
        file: CI,
        line: 6,
        steps: [
          {
            script: 'cat <<END >a\njob {0}\nEND\n',
            cwd: 'api',
            env: { A: 'top', B: 'job', C: '3' },
            shell: expect.stringContaining('pipefail'),
            continueOnError: false,
            line: 10,
          },
          { script: 'make test X=top\n', cwd: 'web', shell: 'sh -e {0}', continueOnError: true, line: 15 },
        ],
      },
    ]);
  });

  test('values are data, in variables and in whichever quotes', async () => {
    const hostile = `$(echo no) "it's" \`echo no\``;
    const script = `printf '%s|' "$A" '${x('github.workspace')}/a' "${x('runner.temp')}/b"; ls -d /`;
    const [{ script: text, env, lateEnv }] = await steps(
      workflow([{ run: script, env: { A: `${x('github.workspace')} ${hostile}`, B: hostile } }]),
    );
    const output = execFileSync('bash', ['--norc', '-c', `export A=${lateEnv.A}; ${text}`], {
      env: { PATH: process.env.PATH, GITHUB_WORKSPACE: '$(w) x', RUNNER_TEMP: '/t' },
      encoding: 'utf8',
    });
    expect(output).toBe(`$(w) x ${hostile}|$(w) x/a|/t/b|/\n`);
    expect(env).toEqual({ B: hostile });
  });

  test("an action's arguments reach no shell", async () => {
    const lint = { uses: 'golangci/golangci-lint-action@v8', with: { args: '--out "a b" $(id);x' } };
    expect(await scripts(workflow([lint]))).toEqual(["golangci-lint run --out 'a b' '$(id);x'"]);
  });

  test('what a step writes for later ones', async () => {
    const [first, second] = await steps(
      workflow(
        [
          {
            id: 'v',
            run: 'echo "MODE=fast" >> $GITHUB_ENV\necho "NOW=$(date)" >> "$GITHUB_ENV"\necho "dir=$(pwd)" >> $GITHUB_OUTPUT',
          },
          `make test ${x('env.MODE')} ${x('env.NOW')} ${x('steps.v.outputs.dir')}`,
        ],
        { env: { MODE: 'slow', NOW: 'never' } },
      ),
    );
    expect(first.outputs).toEqual({ dir: 'STEPS_V_DIR' });
    expect(second.script).toBe(`make test fast \${NOW} \${STEPS_V_DIR}`);
    expect(second.env).toEqual({ MODE: 'fast' });
  });

  const secret = { KEY: x('secrets.KEY') };
  test.each([
    [{ run: 'npm publish' }, 'deploys', false],
    [{ uses: 'peaceiris/actions-gh-pages@v4' }, 'deploys', false],
    [{ run: 'npm test', env: secret }, 'secret', true],
    [{ run: `curl -d done ${secret.KEY}` }, 'secret', false],
    [{ run: 'docker run --rm app npm test' }, 'container', true],
    [{ uses: 'someone/lint-action@v1' }, 'action', true],
    [{ uses: 'someone/setup-thing@v1' }, 'action', false],
    [{ run: `./lint --since ${x('github.event.before')}` }, 'expression', true],
    [{ run: 'make test', 'working-directory': '../..' }, 'expression', true],
    [{ run: 'cat log\nexit 1', if: "vars.DIRTY == 'true'" }, 'expression', true],
    [{ run: 'exit 1', if: "vars.DIRTY == 'true'" }, 'expression', true],
    [{ run: 'Invoke-Pester test', shell: 'pwsh' }, 'platform', true],
  ])('%j is left out', async (step, cause, looksLikeCheck) => {
    expect(await read(workflow([step]))).toMatchObject({
      jobs: [{ steps: [] }],
      leftOut: [{ cause, looksLikeCheck, file: CI, line: 7 }],
    });
  });

  test.each([
    [{ run: 'npm ci', env: secret }, 'npm ci'],
    [{ run: 'npm test', env: { GITHUB_TOKEN: x('github.token') } }, 'npm test'],
    [{ run: `npm test -- ${x("secrets.KEY || 'dummy'")}` }, 'npm test -- dummy'],
    [{ run: 'npm test\nbash <(curl -s https://codecov.io/bash)\nnpm publish' }, 'npm test\ntrue\ntrue'],
    [{ run: 'npm publish --dry-run' }, 'npm publish --dry-run'],
    [{ uses: 'nick-fields/retry@v3', with: { command: 'npm test' } }, 'npm test'],
  ])('%j runs', async (step, script) => {
    const ci = workflow([step, { uses: 'codecov/codecov-action@v5' }], { env: { OTHER: x('secrets.OTHER') } });
    expect(await read(ci)).toMatchObject({ jobs: [{ steps: [{ script, env: { OTHER: '' } }] }], leftOut: [] });
  });

  test.each([
    [
      { uses: 'actions/setup-node@v4', with: { 'node-version': 22 } },
      { name: 'node', version: '22' },
    ],
    [
      { uses: 'actions/setup-python@v5', with: { 'python-version': '3.9\n3.10\n' } },
      { name: 'python', version: '3.10' },
    ],
    [
      { uses: 'actions/setup-go@v5', with: { 'go-version-file': './api/go.mod' } },
      { name: 'go', versionFile: 'api/go.mod' },
    ],
    [{ uses: 'dtolnay/rust-toolchain@1.80' }, { name: 'rust', version: '1.80' }],
    [
      { uses: 'actions/setup-java@v4', with: { 'java-version': x('vars.JAVA') } },
      { name: 'java', computedFrom: ['vars.JAVA'] },
    ],
  ])('%j asks for a toolchain', async (step, wanted) => {
    expect((await read(workflow([step]))).jobs[0].toolchains).toEqual([{ ...wanted, file: CI, line: 7 }]);
  });

  test("pnpm's own action asks for pnpm and a runtime", async () => {
    const step = { uses: 'pnpm/setup@v1', with: { version: 11, runtime: 'node@26' } };
    expect((await read(workflow([step]))).jobs[0].toolchains).toMatchObject([
      { name: 'pnpm', version: '11' },
      { name: 'node', version: '26' },
    ]);
  });

  test("a container's image asks for its toolchain", async () => {
    const { jobs } = await read(workflow(['make'], { container: 'docker.io/library/golang:1.23-alpine' }));
    expect(jobs[0].toolchains).toMatchObject([{ name: 'go', version: '1.23' }]);
  });

  test('a checkout in a folder is still the root', async () => {
    const own = [
      { uses: 'actions/checkout@v4', with: { path: 'src' } },
      { run: 'make test', 'working-directory': 'src/api' },
    ];
    expect(await steps(workflow([], { steps: own }))).toMatchObject([{ cwd: 'api' }]);
  });
});

describe('calls', () => {
  test('`$/` is the root of the repository, wherever that is checked out', async () => {
    const action = {
      runs: { using: 'composite', steps: [{ run: 'make setup', shell: 'bash', 'working-directory': 'src' }] },
    };
    const steps = [{ uses: 'actions/checkout@v4', with: { path: 'src' } }, { uses: '$/ci/setup' }];
    const jobs = { a: { ...job([]), steps }, b: { uses: '$/.github/workflows/b.yml' } };
    const files = { '.github/workflows/b.yml': workflow(['make test'], {}, { on: 'workflow_call' }) };
    const read = await scripts({ on: 'pull_request', jobs }, { ...files, 'ci/setup/action.yml': action });
    expect(read).toEqual(['make setup', 'make test']);
  });

  test('a composite action runs with its inputs, and gives its outputs', async () => {
    const action = {
      inputs: { Node: { default: '20' }, task: { default: 'none' } },
      outputs: { done: { value: x('inputs.task') } },
      runs: {
        using: 'composite',
        steps: [
          { uses: 'actions/setup-node@v4', with: { 'node-version': x('inputs.node') } },
          { run: `${x('github.action_path')}/run ${x('inputs.task')}`, shell: 'bash' },
        ],
      },
    };
    const use = { id: 'a', uses: './ci/setup', with: { task: 'lint' }, 'continue-on-error': true };
    const ci = workflow([use, `make ${x('steps.a.outputs.done')}`], {
      defaults: { run: { 'working-directory': 'api' } },
    });
    expect((await read(ci, { 'ci/setup/action.yml': action })).jobs).toMatchObject([
      {
        toolchains: [{ name: 'node', version: '20', file: 'ci/setup/action.yml' }],
        steps: [
          { script: `\${GITHUB_WORKSPACE}/ci/setup/run lint`, cwd: '', continueOnError: true },
          { script: 'make lint', cwd: 'api', continueOnError: false },
        ],
      },
    ]);
  });

  test('a reusable workflow runs for each caller, and one from elsewhere is named', async () => {
    const inputs = { dir: { type: 'string' }, slow: { type: 'boolean' } };
    const shared = workflow(
      [
        { run: 'make test', 'working-directory': x('inputs.dir') },
        { if: 'inputs.slow', run: 'make slow' },
      ],
      {},
      { on: { workflow_call: { inputs } } },
    );
    const jobs = {
      all: {
        uses: './.github/workflows/shared.yml',
        strategy: { matrix: { dir: ['api', 'web'] } },
        with: { dir: x('matrix.dir') },
      },
      lint: { uses: 'org/ci/.github/workflows/node.yml@v1' },
    };
    expect(await read({ on: 'pull_request', jobs }, { '.github/workflows/shared.yml': shared })).toMatchObject({
      jobs: ['api', 'web'].map((cwd) => ({ id: 'all/ci', name: `all (${cwd}) / ci`, workflow: CI, steps: [{ cwd }] })),
      leftOut: [{ name: 'lint', cause: 'action', looksLikeCheck: true }],
    });
  });
});

describe('matrices', () => {
  const legs = (matrix, more = [], files = {}) => {
    const run = `make test ${x('matrix.a')}`;
    return scripts(
      workflow([run, ...more], { 'runs-on': x("matrix.os || 'ubuntu-latest'"), strategy: { matrix } }),
      files,
    );
  };

  test.each([
    [{ a: ['3.9', '3.13', '3.14-dev', 'pypy3.11', '3.10'], os: ['windows-latest', 'ubuntu-latest'] }, ['3.13']],
    [{ a: [22, 18, 20] }, ['22']],
    [{ a: ['nightly', '1.70', 'stable'] }, ['stable']],
    [{ a: [5.5, 6] }, ['6']],
    [{ a: [20, 22], include: [{ a: 24, experimental: true }] }, ['22']],
    [{ a: [20, 22], os: ['ubuntu-latest', 'macos-14'], exclude: [{ a: 22, os: 'ubuntu-latest' }] }, ['20']],
    [{ a: ['api', 'web'], node: [20, 22] }, ['api', 'web']],
    [{ a: [1, 2, 3] }, ['1', '2', '3']],
    [{ a: ['1/2', '2/2'] }, ['1/2', '2/2']],
    [{ a: ['py311', 'py312', 'lint'] }, ['py312', 'lint']],
    [
      {
        include: [
          { a: 'unit', python: '3.12' },
          { a: 'unit', python: '3.13' },
          { a: 'docs', os: 'macos-14' },
        ],
      },
      ['unit'],
    ],
    [{ a: x(`fromJSON('["api", "web"]')`) }, ['api', 'web']],
  ])('%j', async (matrix, values) => {
    expect(await legs(matrix)).toEqual(values.map((value) => `make test ${value}`));
  });

  test('folders that are named like versions are all checked', async () => {
    expect(await legs({ a: ['1.0', '2.0'] }, [], { '1.0/a': '', '2.0/a': '' })).toHaveLength(2);
  });

  test('checks that only some legs run are all taken, and the tests once', async () => {
    const more = [
      { if: 'matrix.a == 18', run: 'make lint' },
      { if: 'matrix.a == 20', run: 'make typecheck' },
    ];
    expect(await legs({ a: [18, 20, 22] }, more)).toEqual(['make test 20', 'make typecheck', 'make lint']);
  });

  test('of a matrix that only GitHub knows, the steps that do not use it run', async () => {
    const ci = workflow(['make lint', `make test ${x('matrix.a')}`], {
      strategy: { matrix: x('fromJSON(vars.MATRIX)') },
    });
    expect(await read(ci)).toMatchObject({
      jobs: [{ steps: [{ script: 'make lint' }] }],
      leftOut: [{ cause: 'expression', looksLikeCheck: true }],
    });
  });

  test('jobs that differ only in a version are one, and a job on Windows is named', async () => {
    const on = (version) => job([{ uses: 'ruby/setup-ruby@v1', with: { 'ruby-version': version } }, 'rake test']);
    const jobs = { a: on('jruby'), b: on('3.4'), c: on('3.2'), d: job(['rake test'], { 'runs-on': 'windows-latest' }) };
    expect(await read({ on: 'pull_request', jobs })).toMatchObject({
      jobs: [{ id: 'b' }],
      leftOut: [{ name: 'd', cause: 'platform', looksLikeCheck: true }],
    });
  });
});

describe('services', () => {
  test("a job's, on the ports that its steps are told", async () => {
    const services = {
      db: { image: 'postgres:16', env: { POSTGRES_PASSWORD: x('secrets.P') }, ports: ['5433:5432'] },
      off: { image: '' },
    };
    const { jobs } = await read(workflow([`make test PORT=${x('job.services.db.ports[5432]')}`], { services }));
    expect(jobs).toMatchObject([
      {
        services: [{ name: 'db', image: 'postgres:16', env: { POSTGRES_PASSWORD: '' }, line: 9 }],
        steps: [{ script: 'make test PORT=5433' }],
      },
    ]);
  });

  test.each([
    [
      'docker run -d --name db -p 5433:5432 -e POSTGRES_DB=a postgres:15 -c x=1',
      { name: 'db', image: 'postgres:15', ports: ['5433:5432'], env: { POSTGRES_DB: 'a' }, command: ['-c', 'x=1'] },
    ],
    ['sudo systemctl start mysql.service', { image: 'mysql', env: { MYSQL_ROOT_PASSWORD: 'root' } }],
    ['sudo service postgresql start', { image: 'postgres' }],
    ['redis-server --port 7000 &\nsleep 1', { image: 'redis', ports: ['7000:7000'] }],
    ['docker compose up -d cache', { name: 'cache', image: 'valkey/valkey:8', file: 'compose.yaml' }],
    [
      { uses: 'supercharge/redis-github-action@1', with: { 'redis-version': 7 } },
      { image: 'redis:7', ports: ['6379:6379'] },
    ],
  ])('%j starts one', async (step, service) => {
    const files = { 'compose.yaml': { services: { db: { image: 'mongo' }, cache: { image: 'valkey/valkey:8' } } } };
    expect(await read(workflow([step]), files)).toMatchObject({
      jobs: [{ services: [service], steps: [] }],
      leftOut: [],
    });
  });

  test('a client that ran in the container runs beside the server', async () => {
    expect(await scripts(workflow(['docker exec -i db psql -f a.sql']))).toEqual(['psql -f a.sql']);
  });
});
