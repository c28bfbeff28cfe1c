import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CI, workflow } from '../environment/found.ts';
import { gitRepo } from '../support/git-repo.ts';
import { need } from './programs.ts';
import { explained, names, openExecutionHost, verifyHead } from './verifier-setup.ts';

const read = (repo, path) => readFileSync(join(repo.dir, path), 'utf8');
const replacing = (repo, path, from, to) => ({ [path]: read(repo, path).replace(from, to) });
const networked = ({ started }) =>
  started.filter(({ name, command }) => name === 'setup' && !command.includes('--no-deps'));

/** Fills the cache with a change that breaks the code, so that anything stale in it would show. */
async function warmCache(repo, breakage) {
  const executionHost = await openExecutionHost({});
  repo.commit(breakage);
  const broken = await verifyHead(repo, { executionHost });
  expect(broken.verdict, explained(broken)).toBe('failed');
  repo.git('reset', '--hard', repo.base);
  return executionHost;
}

function expectProven(evidence, fixed, before = 'assertion') {
  expect(evidence.verdict, explained(evidence)).toBe('proven');
  expect(evidence.tests.fixed).toMatchObject([{ name: expect.stringContaining(fixed), before }]);
}

test("with a warm cache, a Python src layout runs each state's own code", async () => {
  const repo = gitRepo({}, { fixture: 'python-src' });
  const source = 'src/greeting/__init__.py';
  const executionHost = await warmCache(repo, replacing(repo, source, 'Hello', 'Bye'));
  const trims = 'from greeting import greet\n\n\ndef test_trims():\n    assert greet(" a ") == "Hello, a"\n';
  repo.commit({ 'tests/test_trim.py': trims });
  const early = await verifyHead(repo, { executionHost, claim: { failFast: true } });
  expect([early.verdict, names(early.tests.broken)]).toEqual(['failed', ['test_trims']]);
  expect(early.runs.at(-1).tests).toEqual({ passed: 0, failed: 1, skipped: 0 });

  repo.commit(replacing(repo, source, 'str(name)', 'str(name).strip()'));
  const evidence = await verifyHead(repo, { executionHost, claim: { failFast: true } });
  expectProven(evidence, 'test_trims');
  expect([networked(evidence), evidence.started.filter(({ state }) => state === 'base')]).toEqual([[], []]);
});

test("with a warm cache, a pnpm workspace tests each state's own build of another package", async () => {
  const repo = gitRepo({}, { fixture: 'pnpm-workspace' });
  const source = 'packages/words/src/index.js';
  const executionHost = await warmCache(repo, replacing(repo, source, '!isNumber', 'isNumber'));
  const splits = "\ntest('splits at tabs', () => {\n  assert.deepEqual(words('a\\tb'), ['a', 'b']);\n});\n";
  repo.commit({
    ...replacing(repo, source, "' '", '/\\s/'),
    ...replacing(repo, 'packages/banner/test/words.test.js', /$/, splits),
  });
  const evidence = await verifyHead(repo, { executionHost });
  expectProven(evidence, 'splits at tabs');
  expect(networked(evidence)).toEqual([]);
});

/** Set-up installs a dependency, and the base's test then runs offline. */
async function expectRuns(files) {
  const repo = gitRepo(files);
  const evidence = await verifyHead(repo, { executionHost: await openExecutionHost({}) });
  expect(evidence.verdict, explained(evidence)).toBe('passed');
  expect(evidence.runs.findLast(({ kind }) => kind === 'test').tests).toMatchObject({ passed: 1 });
}

const nodeTest = { 'a.test.js': "require('node:test')('loads', () => void require('is-number'));\n" };
const manifest = (more) => ({
  'package.json': JSON.stringify({
    name: 'a',
    scripts: { test: 'node --test' },
    dependencies: { 'is-number': '7.0.0' },
    ...more,
  }),
});

test.each(['yarn@1.22.22', 'yarn@4.9.2'])('%s is fetched and installs the dependencies', (packageManager) =>
  expectRuns({ ...nodeTest, ...manifest({ packageManager }), 'yarn.lock': '' }),
);

test('bun installs the dependencies and runs its own tests', async () => {
  need('bun');
  await expectRuns({
    ...manifest({ packageManager: 'bun@1.2.0', scripts: {} }),
    'a.test.js': "import { test } from 'bun:test';\ntest('loads', () => void require('is-number'));\n",
  });
});

const pythonPackage = { 'src/a/__init__.py': 'import six\n', 'tests/test_a.py': 'def test_loads():\n    import a\n' };

test('uv is fetched and installs the dependencies', () =>
  expectRuns({
    ...pythonPackage,
    'uv.lock': 'version = 1\nrequires-python = ">=3.9"\n',
    'pyproject.toml': `[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["six"]
[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n`,
  }));

test('a project is built with a newer setuptools than a virtual environment comes with', () =>
  expectRuns({
    ...pythonPackage,
    'pyproject.toml': '[project]\nname = "a"\nversion = "1"\nlicense = "MIT"\ndependencies = ["six"]\n',
  }));

test('Poetry is fetched and installs the dependencies', () =>
  expectRuns({
    ...pythonPackage,
    'pyproject.toml': `[tool.poetry]\nname = "a"\nversion = "1"\npackages = [{ include = "a", from = "src" }]
[tool.poetry.dependencies]\npython = "^3.9"\nsix = "*"
[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"\n`,
  }));

test('a Go test that does not compile without the change is marked so, and its neighbours prove nothing', async () => {
  need('go');
  const old = 'package a\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {\n\tt.Log(1)\n}\n';
  const repo = gitRepo({ 'go.mod': 'module example.com/a\n\ngo 1.21\n', 'a.go': 'package a\n', 'a_test.go': old });
  repo.commit({
    'a.go': 'package a\n\nconst Answer = 42\n',
    'a_test.go': `${old}\nfunc TestNew(t *testing.T) {\n\tif Answer != 42 {\n\t\tt.Fatal(Answer)\n\t}\n}\n`,
  });
  expectProven(await verifyHead(repo, { executionHost: await openExecutionHost({}) }), 'TestNew', 'did not load');
});

test('a test inside a Rust source file proves a fix, with a new dependency and a toolchain that is not installed', async () => {
  need('cargo', 'rust');
  const cargo = '[package]\nname = "a"\nversion = "1.0.0"\nedition = "2021"\n';
  const library = (body, tests) =>
    `pub fn show(n: u8) -> String {\n    ${body}\n}\n\n#[cfg(test)]\nmod tests {\n${tests}}\n`;
  const shows = (n) => `    #[test]\n    fn shows_${n}() {\n        assert_eq!(super::show(${n}), "${n}");\n    }\n`;
  const repo = gitRepo({
    'Cargo.toml': cargo,
    'rust-toolchain': '1.31.0\n',
    'src/lib.rs': library('(n % 2).to_string()', shows(1)),
  });
  repo.commit({
    'Cargo.toml': `${cargo}\n[dependencies]\nitoa = "1"\n`,
    'src/lib.rs': library('itoa::Buffer::new().format(n).into()', shows(1) + shows(2)),
  });
  const evidence = await verifyHead(repo, { executionHost: await openExecutionHost({}) });
  expectProven(evidence, 'shows_2');
  expect(evidence.notVerified.join()).toContain('asks for 1.31.0');
});

const javaTest = { 'src/test/java/ATest.java': 'public class ATest {\n  @org.junit.Test public void loads() {}\n}\n' };

test('Maven fetches what its tests need, then runs them offline', async () => {
  need('mvn', 'maven');
  await expectRuns({
    ...javaTest,
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
  });
});

test.each(['6.10.0.202406032230-r', '7.3.0.202506031305-r'])('JGit %s reads the checkout', async (version) => {
  need('mvn', 'maven');
  const dependency = (group, name, release) =>
    `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${release}</version></dependency>`;
  await expectRuns({
    [CI]: workflow({ ci: ['mvn test'] }),
    'src/test/java/ATest.java': `import static org.junit.Assert.*;
public class ATest {
  @org.junit.Test public void reads() throws Exception {
    var git = new org.eclipse.jgit.api.Git(new org.eclipse.jgit.storage.file.FileRepositoryBuilder().findGitDir().build());
    assertNotNull(git.getRepository().resolve("origin/main"));
    assertTrue(git.log().call().iterator().hasNext());
    assertEquals(new java.io.File("").getAbsoluteFile(), git.getRepository().getWorkTree());
    assertEquals(java.util.Set.of(), git.status().call().getMissing());
  }
}\n`,
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies>${dependency('junit', 'junit', '4.13.2')}${dependency('org.eclipse.jgit', 'org.eclipse.jgit', version)}</dependencies></project>`,
  });
});

test('a Maven module that cannot be fetched for stops only a change that lies in it', async () => {
  need('mvn', 'maven');
  const dependsOn = (group, name, version) =>
    `<dependencies><dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></dependency></dependencies>`;
  const module = (name, more) =>
    `<project><modelVersion>4.0.0</modelVersion><parent><groupId>example</groupId><artifactId>all</artifactId><version>1</version></parent><artifactId>${name}</artifactId>${more}</project>`;
  const half = (body) => `public class Half {\n  static double of(int n) { return ${body}; }\n}\n`;
  const halves = (n) =>
    `  @org.junit.Test public void halves${n}() { org.junit.Assert.assertEquals(${n / 2}, Half.of(${n}), 0); }\n`;
  const tests = (...numbers) => `public class HalfTest {\n${numbers.map(halves).join('')}}\n`;
  const repo = gitRepo({
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>all</artifactId><version>1</version><packaging>pom</packaging>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<modules><module>core</module><module>plugin</module></modules></project>`,
    'core/pom.xml': module('core', dependsOn('junit', 'junit', '4.13.2')),
    'core/src/main/java/Half.java': half('n / 2'),
    'core/src/test/java/HalfTest.java': tests(2),
    'plugin/pom.xml': module('editor-plugin', dependsOn('junit', 'junit', '0.0.404')),
    'plugin/src/main/java/Plugin.java': 'public class Plugin {}\n',
  });
  const executionHost = await openExecutionHost({});
  repo.commit({ 'core/src/main/java/Half.java': half('n / 2.0'), 'core/src/test/java/HalfTest.java': tests(2, 3) });
  const outside = await verifyHead(repo, { executionHost });
  expectProven(outside, 'halves3');
  expect(outside.notVerified.join()).toContain('plugin (did not load)');

  repo.commit({ 'plugin/src/main/java/Plugin.java': 'public class Plugin { int a; }\n' });
  const inside = await verifyHead(repo, { executionHost });
  expect([inside.verdict, inside.reasons[0]]).toEqual(['unverified', expect.stringContaining('alters plugin')]);
});

test('Gradle fetches what its tests need, then runs them offline', async () => {
  need('gradle');
  await expectRuns({
    ...javaTest,
    'build.gradle':
      "plugins { id 'java' }\nrepositories { mavenCentral() }\ndependencies { testImplementation 'junit:junit:4.13.2' }\n",
  });
});

test('a suite gets a real PostgreSQL of its own in each state', async () => {
  need('initdb', 'postgresql');
  const query = (name, sql, expected) =>
    `test('${name}', () => {\n  assert.equal(psql('${sql}'), '${expected}');\n});\n`;
  const header = `const { test } = require('node:test');\nconst assert = require('assert');
const psql = (sql) => String(require('child_process').execFileSync('psql', [process.env.DATABASE_URL, '-Atc', sql])).trim();
require('child_process').execFileSync('psql', [process.env.DATABASE_URL, '-v', 'ON_ERROR_STOP=1', '-f', 'schema.sql']);\n`;
  const schema = (body) => `create function twice(n int) returns int return ${body};\n`;
  const old = header + query('doubles two', 'select twice(2)', '4');
  const repo = gitRepo({ ...manifest({ dependencies: {} }), 'schema.sql': schema('n + 2'), 'a.test.js': old });
  repo.commit({ 'schema.sql': schema('n * 2'), 'a.test.js': old + query('doubles three', 'select twice(3)', '6') });
  const config = {
    env: { DATABASE_URL: 'postgres://postgres@127.0.0.1/postgres' },
    services: [
      {
        name: 'postgres',
        run: 'initdb --no-sync -U postgres /tmp/db && postgres -D /tmp/db -k /tmp',
        ready: 'pg_isready -h 127.0.0.1',
      },
    ],
  };
  expectProven(await verifyHead(repo, { executionHost: await openExecutionHost({}), config }), 'doubles three');
});
