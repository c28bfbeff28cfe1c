import * as fc from 'fast-check';
import semver from 'semver';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { mayUseServices, withPrerequisites } from '../../src/environment/parts.ts';
import { ownVersions, toolchainRequests } from '../../src/environment/requests.ts';
import { findRole } from '../../src/environment/sources/steps/roles.ts';
import { mergeRequests } from '../../src/environment/toolchains/needs.ts';
import { CI, found, workflow } from './found.ts';

const inCi = (jobs, files = {}) => found({ [CI]: workflow(jobs), ...files });

test.each(
  Object.entries({
    idle: [
      'echo done',
      'ls -la',
      'node --version',
      'git --version',
      'gcc --version || true',
      'sudo apt-get update',
      'git submodule update --init',
      'coverage xml',
      'sudo rm -rf /opt/ghc',
      'echo hi >> $GITHUB_STEP_SUMMARY',
      'if [ "success" != "success" ]; then exit 1; fi',
    ],
    system: ['sudo apt-get install -y libpq-dev', 'brew install jq'],
    install: [
      'npm ci',
      'npm install commitlint',
      'poetry add django==4.2',
      'uv add --dev pytest',
      'python -m pip install -r requirements.txt',
    ],
    download: ['curl -sL https://example.com/tool.tgz | tar xz'],
    housekeeping: [
      'cp .env.example .env',
      'echo "A=$(cat v)" >> "$GITHUB_ENV"',
      'echo dir=$(yarn cache dir) >> $GITHUB_OUTPUT',
      "sed -i 's/a/b/' version",
      'git config --global user.email ci@example.com',
    ],
    publish: [
      'npm publish',
      'npm publish --dry-run=false',
      'npm publish --dry-run && npm publish',
      'curl -d done https://example.com/hook',
      'git push',
      'gh pr comment 1 --body hi',
    ],
    container: ['docker build .', 'docker run app pytest'],
    online: ['npm audit'],
    messages: ['npx --no commitlint --from origin/main', 'pnpm commitlint --last', 'gitlint', 'uv run cz check'],
    browser: ['npx playwright install --with-deps', 'npx playwright@1.39 install'],
    measure: ['cargo bench', 'make bench ITERATIONS=1', 'bun run benchmark.ts', 'pytest -m benchmark'],
    check: [
      'git diff --exit-code',
      './rules | tee -a "$GITHUB_OUTPUT"',
      'exit $CODE',
      'test -f dist/cli.js',
      'ls -l dist/cli.js',
      '[ -z "$(gofmt -l .)" ]',
      '! grep -rn TODO src',
      'curl -f localhost:3000',
      'coverage report --fail-under=90',
      'node bin/cli.js --version',
      'ruff check src benchmarks deploy',
      'pytest | tee log.txt',
      'pytest -m "not benchmark"',
      'npm publish --dry-run',
      'pnpm -r publish --dry-run --no-git-checks',
      'cargo publish -n',
      'poetry publish --build --dry-run',
      'npx wrangler deploy --dry-run',
      'twine check dist/*',
    ],
  }).flatMap(([role, scripts]) => scripts.map((script) => [script, role])),
)('%s is for: %s', (script, role) => {
  expect(findRole(script)).toBe(role);
});

test('a script that installs and tests is taken apart, and its install is the cached one', async () => {
  const script =
    'sudo apt-get install -y libpq-dev\ncd web\nnpm install --legacy-peer-deps\nexport MODE=ci\nnpm run unit\necho done';
  const { environment, listed } = await inCi(
    { ci: [script] },
    { 'web/package.json': { scripts: { unit: 'node --test' }, dependencies: { a: '1' } } },
  );
  expect(listed).toEqual(['test: web: node --test']);
  expect(environment.checks[0]).toMatchObject({ from: { path: CI, line: 6 } });
  expect(environment.checks[0].prelude.join('\n')).toContain('export MODE=ci');
  expect(environment.projects[0].install.command).toContain('npm install --legacy-peer-deps');
  expect(toolchainRequests(environment).map(({ name }) => name)).toContain('libpq');
});

test.each([
  ['no version', {}, '>=3.9'],
  ['a lower minimum', { 'pom.xml': '<requireMavenVersion><version>3.3.1</version>' }, '>=3.3.1 >=3.9.0'],
  ['a version', { '.tool-versions': 'maven 3.8.6\n' }, '3.8.6'],
])("a workflow that calls Maven, where the repository names %s, gets that or its runner's", async (_, files, range) => {
  const { environment } = await inCi({ ci: ['mvn verify'] }, { 'pom.xml': '<project/>', ...files });
  const maven = mergeRequests(toolchainRequests(environment)).find(({ toolchain }) => toolchain.name === 'maven');
  expect(semver.validRange(maven.range)).toBe(semver.validRange(range));
});

test.each([
  ['dir=$(mktemp -d)\n./pack "$dir"\n./try "$dir"'],
  ['set +e\n./try\ntest $? = 2'],
  ['cd /\n./try\n./again'],
])('statements that share state stay together: %j', async (script) => {
  expect((await inCi({ ci: [script] })).environment.checks.map(({ command }) => command)).toEqual([script]);
});

test('an install gets the file that an earlier step writes for it', async () => {
  const steps = ['echo a > other.txt', 'echo sphinx > docs.txt', 'pip install -r docs.txt', 'pytest'];
  const { environment } = await found({ 'setup.py': '', [CI]: workflow({ ci: steps }) });
  const { script } = environment.projects[0].install;
  expect(script).toMatch(/echo sphinx > docs\.txt.*pip install -r docs\.txt/s);
  expect(script).not.toContain('other.txt');
});

test('a request to a server that Docker would have started is left out with it', async () => {
  const stack = { services: { web: { image: 'nginx' } }, steps: ['curl http://localhost:8000/health'] };
  const jobs = { stack, ci: ['pytest'] };
  const { listed, said } = await found({ 'setup.py': '', [CI]: workflow(jobs) });
  expect(listed).toEqual(['test: pytest']);
  expect(said.join()).toMatch(/Docker.*curl/);
});

test('a suite needs only what comes before it in its own job', async () => {
  const { environment } = await inCi({ a: ['make build', 'pytest', 'make docs'], b: ['./generate', 'go test ./...'] });
  const needs = (name) => withPrerequisites(environment.checks, [name]).map(({ command }) => command);
  expect(needs('pytest')).toEqual(['make build', 'pytest']);
  expect(needs('go test ./...')).toEqual(['./generate', 'go test ./...']);
});

test('a command that several jobs have runs once, and a suite again only with other variables', async () => {
  const steps = ['make build', 'pytest'];
  const { listed } = await inCi({
    a: steps,
    b: { env: { FORCE_COLOR: '1' }, steps },
    c: { env: { TZ: 'Asia/Tokyo' }, steps },
  });
  expect(listed).toEqual(['build: make build', 'test: pytest', 'test: pytest']);
});

test('a job that swaps packages or patches sources ahead of the same suite runs apart, and alters nothing', async () => {
  const { environment, said } = await inCi(
    {
      old: ['npm ci', 'npm install react@17', 'npm test'],
      patched: ['npm ci', "sed -i 's/src/dist/' a.js", 'npm test'],
      main: ['npm ci', 'npm test'],
    },
    { 'package.json': { scripts: { test: 'jest' }, dependencies: { react: '19' } }, 'package-lock.json': '{}' },
  );
  const suites = environment.checks.filter(({ kind }) => kind === 'test');
  expect(suites.map(({ job, separate }) => [job, separate])).toEqual([
    ['ci main', undefined],
    ['ci old', 'packages'],
    ['ci patched', 'build'],
  ]);
  const script = ({ projects }) => projects[0].install.script;
  expect(script(environment)).not.toContain('react@17');
  expect(script(environment.separate['ci old'])).toContain('react@17');
  expect(script(environment.separate['ci patched'])).toBe(script(environment));
  expect(said).toEqual([]);
});

const python = (version) => ({ uses: 'actions/setup-python@v5', with: { 'python-version': version } });
const MAIN = [python('3.13'), 'pip install -U pip', 'pip install -e ".[test]"', 'pytest'];

test.each([
  ['the same install', ['python -m pip install wheel ".[test]"', 'mypy src'], undefined],
  ['no install', [python('3.x'), 'python tools/sizes.py'], undefined],
  ['a linter of its own', ['pip install flake8', 'flake8'], undefined],
  ['a linter that needs no interpreter', [python('3.9'), 'pip install ruff', 'ruff check'], undefined],
  ['a linter on another interpreter', [python('3.9'), 'pip install flake8', 'flake8'], 'interpreter'],
  ['fewer extras', ['pip install -e .', 'python -c "import app"'], 'packages'],
  ['pins', ['pip install -e ".[test]" -c oldest.txt', 'pytest'], 'packages'],
  ['a group', ['uv run --group docs ./links'], 'packages'],
  ['an install behind a task', ['make oldest', 'pytest tests/compat'], 'packages'],
])('beside the main suite, a job with %s shares its install or not', async (_, other, separation) => {
  const { environment } = await inCi(
    { main: { needs: 'other', steps: MAIN }, other },
    { 'pyproject.toml': '[project]\nname = "app"\n', Makefile: 'oldest:\n\tpip install -e . attrs==20.1\n' },
  );
  expect(environment.checks.findLast(({ job }) => job === 'ci other').separate).toBe(separation);
  expect(toolchainRequests(environment).find(({ version }) => version).version).toBe('3.13');
});

const CMAKE = ['cmake -B build', 'cmake --build build'];

test.each([
  ['another generator', CMAKE, ['cmake -Bbuild -GNinja', 'ninja -C build'], 'build'],
  ['another compiler', CMAKE, CMAKE.map((run) => ({ run, env: { CXX: 'clang++' } })), 'build'],
  ['another way to name the folder', CMAKE, ['cmake -B $GITHUB_WORKSPACE/build -GNinja'], 'build'],
  ['another folder', CMAKE, ['cmake -B out -GNinja', 'ninja -C out'], undefined],
  ['the same build', CMAKE, CMAKE, undefined],
  ['other flags for make', ['make'], ['make CFLAGS=-fsanitize=address'], 'build'],
  ['another compiler for make', ['make'], ['CC=clang make'], 'build'],
  ['another mode', ['make'], ['make all DEBUG=1'], 'build'],
  ['another target', ['make'], ['make package VERSION=2'], undefined],
  ['another configuration', ['./configure', 'make'], ['./configure --without-ssl', 'make'], 'build'],
  ['another set-up of Meson', ['meson setup b'], ['meson setup b -D lto=true'], 'build'],
])('a job that builds with %s shares the checkout or not', async (_, main, other, separation) => {
  const { environment } = await inCi({ main: [...main, './tests/run-tests.sh'], other: [...other, 'ctest'] });
  expect(environment.checks.findLast(({ job }) => job === 'ci other').separate).toBe(separation);
});

test('a job that builds for another stays with it, however a third builds', async () => {
  const { listed, environment } = await inCi({
    build: ['./configure --fast', 'make'],
    test: { needs: 'build', steps: ['make test'] },
    tools: ['make tools CC=clang'],
  });
  expect(listed).toContain('test: make test');
  expect(environment.checks.filter(({ separate }) => separate).map(({ job }) => job)).toEqual(['ci tools']);
});

test.each([
  ['only runs it', ['make smoke MODE=quick'], undefined],
  ['configures another', ['make CFLAGS=-O0', 'cmake -B out', 'make smoke'], 'build'],
])('a job that waits for a tested build and %s', async (_, steps, separation) => {
  const { environment } = await inCi({
    build: ['make build', 'make test'],
    smoke: { needs: 'build', steps: [{ uses: 'actions/checkout@v4' }, ...steps] },
  });
  expect(environment.checks.findLast(({ job }) => job === 'ci smoke').separate).toBe(separation);
});

test.each([
  [[], 'packages'],
  [[{ uses: 'actions/download-artifact@v4' }], undefined],
])('a job with other packages that waits for a bare make runs, after %j, as %s', async (first, separation) => {
  const old = { needs: 'build', steps: [...first, 'pip install -e . -c min.txt', 'pytest tests/compat'] };
  const jobs = { build: ['make'], main: ['pip install -e .', 'pytest'], old };
  const { environment } = await inCi(jobs, { 'pyproject.toml': '[project]\nname = "app"\n' });
  expect(environment.checks.findLast(({ job }) => job === 'ci old').separate).toBe(separation);
});

test('a job that installs for production alone gets no development dependencies', async () => {
  const { environment } = await inCi(
    { main: ['npm ci', 'npm test'], start: ['npm ci --omit dev', 'node cli.js --help'] },
    { 'package.json': { scripts: { test: 'jest' }, devDependencies: { jest: '30' } }, 'package-lock.json': '{}' },
  );
  expect([environment, environment.separate['ci start']].map(({ projects }) => projects[0].install.command)).toEqual([
    'npm ci',
    'npm ci --omit=dev',
  ]);
});

test('jobs that pass a build on share an install, and one that asks for another is named', async () => {
  const { environment, said } = await inCi(
    { wheel: [python('3.9'), { name: 'Build', run: 'python -m build' }], main: { needs: 'wheel', steps: MAIN } },
    { 'pyproject.toml': '[project]\nname = "app"\n' },
  );
  expect(environment.checks.find(({ kind }) => kind === 'test').needs).toEqual(['Build']);
  expect(said).toEqual([expect.stringMatching(/^The job "wheel" .* asks for another interpreter/)]);
});

test('a dry run of a release is a check, and is named if it needs a secret', async () => {
  const { listed, said } = await inCi({
    ci: [
      { uses: 'actions/checkout@v4' },
      'pytest',
      { name: 'Publish', run: 'npm publish --dry-run' },
      'cargo publish -p a --dry-run --locked',
      { name: 'Release', run: 'cargo publish --dry-run', env: { TOKEN: `\${{ secrets.TOKEN }}` } },
    ],
  });
  expect(listed).toEqual(['test: pytest', 'other: npm publish --dry-run', 'other: cargo package -p a --locked']);
  expect(said).toEqual([expect.stringMatching(/needs the secret TOKEN: "Release"/)]);
});

test.each([
  ['cargo nextest run', 'cargo test --tests'],
  [
    'cargo nextest run --profile ci --all-features --cargo-profile fast',
    'cargo test --tests --all-features --profile fast',
  ],
  ['cargo +1.80 nextest run \\\n  --lib -p core --status-level=fail', 'cargo +1.80 test --lib -p core'],
  ['cargo nextest run -p core parse', 'cargo test --tests -p core parse'],
  ['cargo nextest run parse lex', 'cargo nextest run parse lex'],
  ['cargo llvm-cov --lcov --output-path lcov.info -- --test-threads 1', 'cargo test --tests -- --test-threads 1'],
  ['cargo llvm-cov nextest --workspace --no-report', 'cargo test --tests --workspace'],
  ['cargo tarpaulin --out Xml Html --exclude-files a.rs b.rs --all-features', 'cargo test --tests --all-features'],
  ['cargo tarpaulin --all-features --out Xml', 'cargo test --tests --all-features'],
  ['cargo llvm-cov --fail-under-lines 90', 'cargo llvm-cov --fail-under-lines 90'],
  ['cargo llvm-cov clean --workspace', 'cargo llvm-cov clean --workspace'],
  ['git diff --check HEAD^ HEAD', 'git diff --check origin/HEAD HEAD'],
  ['git diff --check HEAD~2', 'git diff --check HEAD~2'],
  ['mvn -P coveralls verify', 'mvn -P coveralls verify'],
  ['cargo nextest run --partition count:1/2', 'cargo nextest run --partition count:1/2'],
  ['mvn verify org.sonarsource.scanner.maven:sonar-maven-plugin:sonar -B', 'mvn verify -B'],
  ['./gradlew check sonar coveralls -x sonarqube', './gradlew check -x sonarqube'],
])('%j runs as %s', async (written, command) => {
  const { checks, projects } = (await inCi({ ci: [written] }, { 'pom.xml': '', 'build.gradle': '' })).environment;
  expect(checks[0].command).toBe(command);
  expect(projects.map(({ install }) => install?.script).join()).not.toMatch(/[ :]sonar\b/);
});

test.each([
  [{ name: 'Smoke test', run: 'python app.pyz --version' }, 'other'],
  ['dist plan --output-format=json', 'other'],
  ['./show-information', 'other'],
  ['npx sherif@latest', 'other'],
  ['./inspect', 'other'],
  [{ name: 'Test', run: 'turbo lint:js test:unit' }, 'test'],
])('the step %j is of the kind %s', async (step, kind) => {
  const { checks } = (await inCi({ ci: [step] })).environment;
  expect(checks[0].kind).toBe(kind);
});

test('GoogleMock is asked for apart from GoogleTest, which a host may have alone', async () => {
  const { environment } = await inCi({ ci: ['sudo apt-get install libgtest-dev libgmock-dev', 'ctest'] });
  const names = toolchainRequests(environment).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['googletest', 'googlemock']));
});

test.each([
  [['npm test'], ['lint', 'format']],
  [['npm test', 'npm run lint'], ['format']],
  [[`npm test \${{ github.event.pull_request.title }}`], ['format']],
  [undefined, []],
])('beside the steps %j, the checks that CI does without are %j', async (steps, kinds) => {
  const scripts = { test: 'jest', lint: 'eslint .', 'format:check': 'prettier --check .' };
  const { environment } = await found({ 'package.json': { scripts }, ...(steps && { [CI]: workflow({ ci: steps }) }) });
  expect(environment.checks.flatMap(({ kind, outsideCi }) => (outsideCi ? kind : [])).sort()).toEqual(kinds.toSorted());
});

test('a module named setup.py makes no project', async () => {
  const modules = { 'app/__init__.py': '', 'app/setup.py': '', 'logs/setup.py': 'import logging\n' };
  const { projects } = (await found({ 'go.mod': '', ...modules })).environment;
  expect(projects.map(({ name }) => name)).toEqual(['go']);
});

test('checks that cannot run here are named with their lines, and deploys are not', async () => {
  const { listed, said } = await inCi({
    ci: ['pytest', 'npm audit', 'npx playwright install', 'npx playwright test', 'npm publish'],
  });
  expect(listed).toEqual(['test: pytest']);
  expect(said).toEqual([
    `Not run, since it needs the network: "npm audit" (${CI}:7).`,
    `Not run, since it needs a browser: "npx playwright test" (${CI}:9).`,
  ]);
});

test("a workflow's variables are set only inside the sandbox, and none that leads out of it", async () => {
  const env = {
    LD_PRELOAD: '/tmp/a.so',
    PATH: '/evil',
    BASH_ENV: '/tmp/a',
    https_proxy: 'http://example.com',
    A: "'; touch x; '",
  };
  const { environment } = await inCi({ ci: { env, steps: ['pytest'] } });
  expect(environment.env).toEqual({});
  expect(environment.checks[0].prelude.filter((line) => line.startsWith('export'))).toEqual([
    expect.stringMatching(/^export LD_PRELOAD=\S+ A=''\\''; touch x; '\\'''$/),
  ]);
});

test('a job past the limits is named, and the others are taken', async () => {
  const huge = { env: { TEXT: 'a'.repeat(20_000) }, steps: Array(26).fill('./check') };
  const large = Array(6).fill('./check\n'.repeat(51));
  const { listed, said } = await inCi({ huge, large, small: ['pytest'] });
  expect(listed).toEqual(['test: pytest']);
  expect(said).toEqual([expect.stringMatching(/1000 steps.*"huge"/), expect.stringMatching(/300 commands.*"large"/)]);
});

test('any script gives checks inside the checkout, each with a name of its own and after what it needs', async () => {
  const piece = fc.constantFrom(
    ...'cd .. / a npm ci test pytest sudo export A=1 set +e git diff curl -d sleep $( ) ` " \' { } && || ; & | < > << \\ # if then fi'.split(
      ' ',
    ),
    '\n',
  );
  const steps = fc.array(
    fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(' ')),
    { maxLength: 3 },
  );
  const holds = async (a, b) => {
    const { checks } = (await inCi({ a, b }, { 'a/package.json': { scripts: { test: 'npm test && jest' } } }))
      .environment;
    const names = checks.map(({ name }) => name);
    expect(new Set(names).size).toBe(names.length);
    for (const [index, { cwd, needs = [] }] of checks.entries()) {
      expect(cwd).not.toMatch(/^\/|(^|\/)\.\.(\/|$)/);
      expect(names.slice(0, index)).toEqual(expect.arrayContaining(needs));
    }
  };
  await fc.assert(fc.asyncProperty(steps, steps, holds), { seed: 1, numRuns: 60 });
});

test('a job gets its own version of a toolchain, but for the interpreter of the shared install', async () => {
  const using = (node, version) => [{ uses: 'actions/setup-node@v4', with: { 'node-version': node } }, python(version)];
  const { environment } = await inCi({
    lint: [...using('18', '3.10'), 'eslint .'],
    test: [...using('22', '3.13'), 'pytest'],
  });
  const own = environment.checks.map((check) => ownVersions(check, toolchainRequests(environment)));
  expect(own).toMatchObject([[], [{ name: 'node', version: '18' }]]);
});

test("a suite whose job names no version does not get another job's", async () => {
  const oldest = { uses: 'jwlawson/actions-setup-cmake@v2', with: { 'cmake-version': '3.15' } };
  const { environment } = await inCi({ oldest: [oldest, 'cmake -B old'], test: ['ctest --test-dir build'] });
  const requests = toolchainRequests(environment);
  expect(requests.filter(({ version }) => version)).toEqual([]);
  expect(environment.checks.map((check) => ownVersions(check, requests))).toMatchObject([[], [{ version: '3.15' }]]);
});

const checkout = { uses: 'actions/checkout@v4' };
const node = { uses: 'actions/setup-node@v4', with: { 'node-version': `\${{ matrix.node }}` } };
const matrix = (legs, steps, env = {}) => ({ ci: { strategy: { matrix: legs }, env, steps: [checkout, ...steps] } });

test.each([
  ['a variable in the script', { a: ['TZ=UTC npm test'], b: ['TZ=Asia/Tokyo npm test'] }, ['jest', 'jest']],
  [
    'a variable for a build',
    matrix({ mode: ['esm', 'cjs'] }, ['make build', 'npm test'], { MODE: `\${{ matrix.mode }}` }),
    ['make build', 'jest', 'make build', 'jest'],
  ],
  [
    "a suite's own variable, which its linter has no use for",
    { a: { env: { DATABASE_URL: 'x' }, steps: ['eslint .', 'npm test'] }, b: ['eslint .'] },
    ['eslint .', 'jest'],
  ],
  [
    'a task for each version',
    matrix(
      {
        include: [
          { node: 20, task: 'lint:js' },
          { node: 22, task: 'test' },
        ],
      },
      [node, `npm run \${{ matrix.task }}`],
    ),
    ['jest', 'eslint .'],
  ],
  [
    'a step for one version',
    matrix({ node: [20, 22] }, [node, 'npm test', { if: 'matrix.node == 20', run: 'node sizes.js' }]),
    ['jest', 'node sizes.js'],
  ],
  [
    'a suite for each version',
    matrix({ node: [20, 22] }, [
      node,
      { if: 'matrix.node == 22', run: 'npm test' },
      { if: 'matrix.node == 20', run: 'mocha' },
    ]),
    ['jest', 'mocha'],
  ],
  [
    'a loop that retries',
    { a: ['npm test', 'for i in 1 2; do ./try && break; sleep 1; done'] },
    ['jest', expect.stringContaining('./try')],
  ],
  [
    'a build after a step that removes it',
    { a: ['rm -rf dist', 'make build', 'npm test'], b: ['rm -rf dist', 'make build', './dist/cli'] },
    ['rm -rf dist', 'make build', 'jest', 'rm -rf dist', 'make build', './dist/cli'],
  ],
  [
    'one leg of versions that differ in options',
    matrix({ include: [{ node: 22 }, { node: 20, flags: '--no-cache' }] }, [node, `jest \${{ matrix.flags }}`]),
    ['jest'],
  ],
  [
    "a wait for the repository's own server",
    { a: ['npm test', './serve &\nsleep 1\nuntil curl -f localhost; do sleep 1; done'] },
    ['jest', 'until curl -f localhost; do sleep 1; done'],
  ],
  ['a loop that waits', { a: ['until pg_isready; do sleep 1; done', 'npm test'] }, ['jest']],
  [
    'an output after a check',
    { a: ['npm test', 'v=$(cat V)\n./try $v\necho v=$v >> $GITHUB_OUTPUT'] },
    ['jest', expect.stringContaining('./try')],
  ],
  ['Docker after a check', { a: ['npm test\n./try && docker build .'] }, ['jest', './try']],
  ['a deploy by a script', { a: ['npm test', 'npm run deploy', 'node scripts/deploy.js'] }, ['jest']],
  ['a job with an environment', { a: ['npm test'], b: { environment: 'ci', steps: ['./check'] } }, ['jest', './check']],
  [
    "a job that takes another's artifact",
    { a: ['npm test'], b: { needs: 'a', steps: [{ uses: 'actions/download-artifact@v4' }, './dist/cli'] } },
    ['jest', './dist/cli'],
  ],
  [
    'a job that gets the code in a way of its own',
    { a: ['npm test'], b: { needs: 'a', steps: [{ uses: 'acme/setup@v1' }, 'npx tsc'] } },
    ['jest', 'npx tsc'],
  ],
  [
    'no job of the published pages',
    { a: ['npm test'], b: [{ ...checkout, with: { ref: 'gh-pages' } }, './generate'] },
    ['jest'],
  ],
  ["the runner's own path", { a: ['jest -c /__w/shop/shop/a.js'] }, [`jest -c \${GITHUB_WORKSPACE}/a.js`]],
  ['scripts side by side', { a: ['run-p --aggregate-output lint:* test'] }, ['eslint .', 'jest']],
  [
    'scripts at the same time',
    { a: ['concurrently --prefix none -g "npm:l*" "npm run test -- --ci" "pnpm:test --bail"'] },
    ['eslint .', 'jest --ci', 'jest --bail'],
  ],
  [
    'a server beside a suite',
    { a: ['concurrently -k npm:lint:js npm:test'] },
    ['concurrently -k npm:lint:js npm:test'],
  ],
  [
    "a toolchain by its action's output",
    { a: [{ id: 'rust', uses: 'dtolnay/rust-toolchain@1.80' }, `cargo +\${{ steps.rust.outputs.name }} test`] },
    ['cargo test'],
  ],
  [
    'a folder that two jobs make',
    { a: ['mkdir data', 'npm test'], b: ['mkdir data', './try'] },
    ['mkdir data', 'jest', 'mkdir data || true', './try'],
  ],
  [
    'a link that two jobs make',
    { a: ['ln -s a b', 'npm test'], b: ['ln -s a b', './try'] },
    ['ln -s a b', 'jest', 'ln -s a b || true', './try'],
  ],
  ["another folder's script", { a: ['concurrently "npm run test -w web"'] }, ['concurrently "npm run test -w web"']],
  [
    'no target that needs a browser',
    { a: ['npm test', 'npx playwright install', 'make e2e', 'node check-browser-bundle.js'] },
    ['jest', 'node check-browser-bundle.js'],
  ],
  [
    "a program that goes into the system's folder, and no copy from there",
    { a: ['cp /usr/local/bin/a dist/a', 'sudo mv b /usr/bin/', 'npm test'] },
    ['mv b ~/.runner/$GITHUB_JOB/bin/', 'jest'],
  ],
])('what CI runs is run: %s', async (_, jobs, commands) => {
  const scripts = { test: 'jest', 'lint:js': 'eslint .', deploy: 'node up.js' };
  const { checks } = (await inCi(jobs, { 'package.json': { scripts } })).environment;
  expect(checks.flatMap(({ job, command }) => (job ? command : []))).toEqual(commands);
});

test.each([
  ['a job in an environment', { environment: 'ci', steps: [{ name: 'Lint', run: './rules' }] }, './rules'],
  ['what comes ahead of a deploy', ['./rules\naws s3 sync . s3://site'], './rules'],
  [
    'a step that goes into the checkout',
    [{ uses: 'actions/checkout@v4', with: { path: 'app' } }, 'cd app && ./rules'],
    './rules',
  ],
])('%s runs', async (_, job, command) => {
  expect((await inCi({ ci: job })).environment.checks).toMatchObject([{ command, cwd: '' }]);
});

test.each([
  [{ 'runs-on': 'macos-latest', steps: ['npm run bundle'] }, true],
  [{ uses: 'acme/shared/.github/workflows/node.yml@v1' }, true],
  [{ uses: 'acme/shared/.github/workflows/release.yml@v1' }, false],
  [
    {
      steps: [
        { uses: 'actions/checkout@v4' },
        { uses: 'actions/github-script@v7', with: { script: 'core.setFailed("no")' } },
      ],
    },
    true,
  ],
  [
    {
      steps: [
        { uses: 'actions/checkout@v4' },
        { uses: 'actions/github-script@v7', with: { script: 'core.info("hi")' } },
      ],
    },
    false,
  ],
])('the job %j cannot run here, and is named: %s', async (job, isNamed) => {
  const text = stringify({
    on: 'pull_request',
    jobs: {
      other: job.uses
        ? job
        : { 'runs-on': 'ubuntu-latest', ...job, steps: job.steps.map((run) => (run.uses ? run : { run })) },
    },
  });
  expect((await found({ [CI]: text })).said).toHaveLength(isNamed ? 1 : 0);
});

test.each([
  [['main', 'feature/**'], ['other: ./rules']],
  [['main', 'release/**'], []],
])('a workflow for pushes to %j gives %j', async (branches, listed) => {
  expect((await found({ [CI]: workflow({ ci: ['./rules'] }, { push: { branches } }) })).listed).toEqual(listed);
});

test('a step that is left out is named whatever it is called, unless it is a chore', async () => {
  const env = { KEY: `\${{ secrets.KEY }}` };
  const steps = [
    { run: './contract', env },
    { name: 'Notify the team', run: './chat', env },
    './try\ndocker build .',
    { uses: 'acme/links-action@v1' },
    { name: 'Schema', run: 'v=$(cat V)\ncurl -O https://example.com/$v\n./validate $v' },
    { uses: 'acme/add-label@v1' },
    { ...checkout, name: 'Samples', with: { repository: 'acme/samples' } },
  ];
  const { leftOut } = (await inCi({ ci: [checkout, ...steps] })).environment;
  expect(leftOut.flatMap(({ name, isCheck }) => (isCheck ? name : []))).toEqual([
    './contract',
    'the rest of ./try',
    'acme/links-action',
    'Samples',
    'Schema',
  ]);
});

test('a suite runs in every setting of its matrix, however large it is', async () => {
  const databases = ['sqlite', 'postgres', 'mysql', 'memory'];
  const start = { if: "matrix.db == 'postgres'", run: 'sudo service postgresql start\nsudo -u postgres createuser me' };
  const { environment, said } = await inCi(
    matrix({ db: databases }, [start, 'pytest'], { DB: `\${{ matrix.db }}` }),
    Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`tests/test_${index}.py`, ''])),
  );
  expect(environment.checks.flatMap(({ housekeeping, env }) => (housekeeping ? [] : env.DB))).toEqual(databases);
  expect(said).toEqual([]);
});

test("a job's build has its database, and is not taken from a job with another", async () => {
  const job = (image) => ({
    services: { db: { image } },
    steps: [{ name: 'Build the schema', run: './migrate' }, 'eslint .', 'pytest'],
  });
  const { checks } = (await inCi({ a: job('postgres'), b: job('mysql') })).environment;
  expect(checks.filter(mayUseServices).map(({ command, services }) => `${command} ${services[0].image}`)).toEqual([
    './migrate postgres',
    'pytest postgres',
    './migrate mysql',
    'pytest mysql',
  ]);
});

test('a check is not named for the install that its step starts with', async () => {
  const { environment } = await inCi({ ci: ['npm ci\nnpm test'] }, { 'package.json': { scripts: { test: 'jest' } } });
  expect(environment.checks.map(({ name }) => name)).toEqual(['jest']);
});

test("a tool that a script launches is fetched, though it is of another language than the project's", async () => {
  const files = { 'requirements.txt': 'pytest', 'test_a.py': '', 'api.sh': 'npx newman run api.json' };
  const { environment } = await inCi({ ci: ['pytest', './api.sh'] }, files);
  expect(environment.projects.map(({ install }) => install.script).join()).toContain('newman');
});
