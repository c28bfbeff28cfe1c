import { spawnSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findProjects, isInstall, withoutInstalls } from '../../src/ecosystems/projects.ts';
import { commandRole, isTestCommand, kindsIn } from '../../src/environment/commands.ts';
import { step, treeWith, under } from './tree.ts';

const NODE = { 'package.json': '{"devDependencies":{"eslint":"9"}}', 'package-lock.json': '{}' };
const PYTHON = { 'pyproject.toml': '[project]\nname = "a"\n', 'requirements.txt': 'six' };
const UV = { ...PYTHON, 'uv.lock': '' };
const projectsFor = (files, ...commands) =>
  findProjects(treeWith(files), { steps: commands.map((one) => step(one)) }).projects;

test.each([
  'npm ci --legacy-peer-deps',
  'CI=1 pnpm i --frozen-lockfile',
  'yarn',
  'cd web && bun install',
  'sudo npm i -g pnpm@9',
  'corepack enable',
  'npx npm@7 ci',
  'corepack yarn install --immutable',
  'npx playwright install --with-deps chromium',
  'python3 -m pip install -r x.txt -e .[test]',
  'python -m venv .venv\n. .venv/bin/activate\nif [ -f r.txt ]; then pip install -r r.txt; fi',
  'uv pip install --system -r requirements/dev.txt',
  'uv sync --locked --group dev',
  'pipx install poetry',
  'poetry install --with dev',
  'go mod download',
  'go install honnef.co/go/tools/cmd/staticcheck@latest',
  'cargo install --locked cargo-nextest',
  'rustup component add clippy',
  'bundle install --jobs 4',
  './mvnw -B dependency:go-offline',
  'deno install',
])('%j is an install', (command) => expect(isInstall(command)).toBe(true));

test.each([
  'npm ci && npm test',
  'npm i -g .',
  'npm install ./a-1.0.0.tgz',
  'yarn --version',
  'yarn test',
  'npx pnpm@9 test',
  'pip install .',
  'pip install dist/*.whl',
  'uv run pytest',
  'go install ./cmd/a',
  'cargo install --path .',
  'gem install a-1.0.gem',
  'mvn install',
  'echo "a=b" > .npmrc; npm ci',
])('%j is more than an install', (command) => expect(isInstall(command)).toBe(false));

test('the installs in a script are taken out, and the rest stays as written', () => {
  expect(withoutInstalls('npm ci\nif true; then pip install "a b"; fi && npm test')).toBe(
    ':\nif true; then :; fi && npm test',
  );
});

test('only a step that a project installs for is covered', () => {
  const steps = [step('npm ci'), step('npm test'), step('go mod download')];
  expect(findProjects(treeWith(NODE), { steps }).covered).toEqual([steps[0]]);
});

test('a task is covered if it only installs', () => {
  const Makefile = 'deps:\n\t@echo installing\n\tuv sync --group a\nall: deps\n\tcp a b\n';
  const steps = [step('make deps'), step('make all'), step('make unknown')];
  const { covered, projects } = findProjects(treeWith({ ...UV, Makefile }), { steps });
  expect([covered, projects[0].install.command]).toEqual([[steps[0]], 'uv sync --inexact --group a']);
});

test.each([
  [NODE, ['npm install --legacy-peer-deps --omit dev'], 'npm ci --legacy-peer-deps'],
  [NODE, ['npx -y npm@7 ci --force'], 'npm ci --force'],
  [under('web', NODE), ['npm --prefix web ci --force'], 'cd web && npm ci --force'],
  [{ 'package.json': NODE['package.json'] }, ['pnpm i'], 'pnpm install --no-frozen-lockfile'],
  [{ 'package.json': NODE['package.json'], 'pnpm-lock.yaml': '' }, ['npm install'], 'npm install'],
  [NODE, ['yarn', 'npm ci'], 'npm ci'],
  [PYTHON, ['pip3 install --user -r x.txt'], 'pip install -r x.txt'],
  [PYTHON, ['pip install ruff==0.5'], 'pip install pytest -e . -r requirements.txt && pip install ruff==0.5'],
  [PYTHON, ['uv pip install --system -e .'], 'uv pip install -e .'],
  [UV, ['uv sync --locked --python 3.12 --extra a'], 'uv sync --inexact --extra a'],
  [UV, ['uv run --group b --with c pytest --extra d'], 'uv sync --inexact --group b && pip install c'],
  [{ ...crate(), 'Cargo.lock': '' }, ['cargo test --all-features'], 'cargo fetch --locked'],
])('the install follows the steps: %#', (files, commands, install) => {
  expect(projectsFor(files, ...commands)[0].install.command).toBe(install);
});

function crate() {
  return { 'Cargo.toml': '[package]\n[dependencies]' };
}

test.each([
  ['npx', NODE, 'npx --yes prettier@3 --check .', 'npm install --prefix . prettier@3'],
  ['a script', { ...NODE, 'ci/lint.sh': 'pnpm dlx knip' }, './ci/lint.sh', 'npm install --prefix . knip'],
  [
    'a recipe',
    { ...UV, Makefile: 'RUN = uv run\nall: unit\nunit:\n\t@$(RUN) --extra a pytest\n' },
    'make',
    'uv sync --inexact --extra a',
  ],
  [
    "just's recipe",
    { ...UV, justfile: 'run := "uv run"\nci: unit\nunit *args:\n  @{{run}} --extra a pytest {{args}}\n' },
    'just ci',
    'uv sync --inexact --extra a',
  ],
  [
    "Task's task",
    { ...UV, 'Taskfile.yml': 'tasks:\n  ci: { deps: [unit] }\n  unit: uv run --extra a pytest {{.CLI_ARGS}}\n' },
    'task ci',
    'uv sync --inexact --extra a',
  ],
  [
    "Poe's task",
    {
      'pyproject.toml': `${PYTHON['pyproject.toml']}[tool.poe.tasks]\ntest = ["unit"]\nunit = [{ cmd = "tox -e py" }]`,
    },
    'poetry run poe test',
    'tox -e py --notest',
  ],
  ['tox', PYTHON, 'python -m tox -e py -- -x', 'tox -e py --notest'],
  ...[
    'commands_pre = pip install -r {toxinidir}/a.txt',
    'commands =\r\n  py39: {envpython} -m pip install -r \\\r\n ./a.txt',
  ].map((ini) => [
    "an install among tox's commands",
    { ...PYTHON, 'tox.ini': `[testenv]\n${ini}\n` },
    'tox',
    'site-packages -r ./a.txt',
  ]),
  ['uv lock', UV, 'pip install -e . && uv lock', 'uv lock --check'],
  ['nox', PYTHON, 'pipx run nox -s tests', 'pipx run nox -s tests --install-only'],
  ['a Hatch script', PYTHON, 'hatch run +py=3.12 lint:all --fast', 'hatch run +py=3.12 lint:python -V'],
  ['a Hatch environment', PYTHON, 'hatch -e lint run all', 'hatch -e lint run python -V'],
  ["Hatch's tests", PYTHON, 'hatch test --cover -py 3.12 -- -x tests', 'hatch test -py 3.12 -- --help'],
  ['a build', PYTHON, 'python -m build', 'pip wheel'],
  ['a tool with no project', {}, 'uvx ruff@0.5.0 check', 'ruff==0.5.0'],
  ['a tool whose version is read', { 'go.mod': '' }, 'go install a.test/b@$(cat v)', 'go install a.test/b@$(cat v))'],
  ['go run', { 'go.mod': '' }, 'go run a.test/b@v1 ./...', 'go install a.test/b@v1'],
  [
    'a build of other modules',
    { 'go.mod': '', 'examples/a/go.mod': '' },
    './examples/build-all',
    'cd ./examples/a && go mod download',
  ],
  ['a Maven wrapper', { 'pom.xml': '' }, './mvnw -Pit verify', './mvnw -Pit verify --batch-mode'],
  ['a Gradle wrapper', { 'build.gradle': '' }, './gradlew check', './gradlew check --no-daemon'],
])('what %s would download is fetched ahead', (_, files, command, fetch) => {
  const { script } = projectsFor(files, command)[0].install;
  expect(script).toContain(fetch);
  expect(spawnSync('bash', ['-n'], { input: script, encoding: 'utf8' }).stderr).toBe('');
});

test("a launcher's program is not fetched if the project has it, nor a crate that no step starts", () => {
  expect(projectsFor(NODE, 'npx eslint .')[0].install).toEqual(projectsFor(NODE)[0].install);
  const { script } = projectsFor(
    crate(),
    'cargo install cargo-audit',
    'cargo install cargo-hack',
    'cargo hack check',
  )[0].install;
  expect(script.match(/cargo install [\w-]+/g)).toEqual(['cargo install cargo-hack']);
});

test('a login that the settings take from a variable is empty, and no other variable is touched', () => {
  const [{ env }] = projectsFor({ ...NODE, '.npmrc': `//a.test/:_authToken=\${NPM_TOKEN}\ncache=\${CACHE}` });
  expect([env.NPM_TOKEN, env.CACHE]).toEqual(['', undefined]);
});

test("pre-commit's hooks come from the folder that a step starts it in", () => {
  const files = { 'api/.pre-commit-config.yaml': 'repos: [{ repo: local, hooks: [{ id: a }] }]' };
  const hooks = (command) => projectsFor(files, command).find(({ kind }) => kind === 'pre-commit')?.from.path;
  expect([hooks('cd api && poetry run pre-commit run -a'), hooks('cd api && pytest')]).toEqual([
    'api/.pre-commit-config.yaml',
    undefined,
  ]);
});

test('Black names the files that it would change, so that a red base hides no new one', () => {
  expect(projectsFor({ 'pyproject.toml': '[tool.black]' })[0].checks.at(-1).run).toBe('black --check .');
});

test("tox's pins give way to a requirements file", () => {
  const files = { 'requirements-dev.txt': 'Pytest>=2\n', 'tox.ini': '[testenv]\ndeps =\n  pytest<=3\n  mock\n' };
  expect(projectsFor(files)[0].install.command).toBe('pip install pytest -r requirements-dev.txt && pip install mock');
});

test("tox's linters are checks, but not those that rewrite files or only start pre-commit", () => {
  const ini =
    '[testenv:mypy]\ncommands = mypy\n[testenv:ruff]\ncommands = ruff check --fix\n[testenv:lint]\ncommands = pre-commit run\n';
  expect(projectsFor({ 'tox.ini': ini })[0].checks).toEqual([{ name: 'tox mypy', kind: 'types', run: 'tox -e mypy' }]);
});

test.each([
  ['npx semantic-release', 'publishes', ['node']],
  ['./mvnw -B deploy', 'publishes', ['maven']],
  ['uv run coverage xml', 'reports', ['python']],
  ['coverage report --fail-under=90', undefined, ['python']],
  ['cargo audit', 'online', ['cargo']],
  ['pre-commit run -a', undefined, ['pre-commit']],
  ['prek run -a', undefined, ['pre-commit']],
])('the role of %j is %s', (command, role, kinds) => {
  expect([commandRole(command), kindsIn(command)]).toEqual([role, kinds]);
});

test.each([
  ['tox -e py,lint', true],
  ['tox run -e style,typing', false],
  ['nox -s docs', false],
  ['hatch run test:cov', true],
  ['hatch run test:python -m pip install redis', false],
])('%j runs tests: %s', (command, runs) => expect(isTestCommand(command)).toBe(runs));

test('no command or file crashes detection', () => {
  const words =
    'npm npx pip uv uvx run install make -C -r .. / constructor __proto__ tox hatch go cargo mvn deno task cd " $( && a@1 -m python a.sh'.split(
      ' ',
    );
  const text = fc.array(fc.constantFrom(...words), { maxLength: 7 }).map((some) => some.join(' '));
  const names = [
    'package.json',
    'pyproject.toml',
    'a/pom.xml',
    'deno.json',
    'a.sh',
    'justfile',
    'Taskfile.yml',
    '.pre-commit-config.yaml',
    'go.mod',
  ];
  fc.assert(
    fc.property(text, text, (command, content) => {
      const files = {
        ...Object.fromEntries(names.map((name) => [name, content])),
        Makefile: `A = $(A)$(A)\nall: all\n\tmake $(A)\n\t${content}\n`,
      };
      expect(projectsFor(files, command).length).toBeGreaterThan(3);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("the manifests' install does without the version of Poetry that a workflow pins", () => {
  const [{ install }] = projectsFor({ 'pyproject.toml': '[tool.poetry]' }, 'pip install poetry==1.1 && poetry install');
  expect([install.script, install.fallback.script].map((script) => script.includes('poetry==1.1'))).toEqual([
    true,
    false,
  ]);
});
