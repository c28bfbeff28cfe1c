import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tree } from '../../src/ecosystems/shared/tree.ts';
import {
  MAX_VERSION_FILE_LENGTH,
  programsIn,
  readVersionFile,
  readVersionFiles,
  systemPackages,
  VERSION_FILES,
} from '../../src/environment/sources/version-files.ts';
import { satisfies } from '../../src/environment/toolchains/choose.ts';
import { mergeRequests, unreadableRequests } from '../../src/environment/toolchains/needs.ts';

function treeWith(files, links = []) {
  const entries = Object.keys(files).map((path) => ({
    path,
    mode: links.includes(path) ? '120000' : '100644',
    oid: path,
  }));
  return new Tree(entries, new Map(Object.entries(files).filter(([path]) => VERSION_FILES.test(path))));
}

function needFor(name, files, root = '') {
  const needs = mergeRequests([...readVersionFiles(treeWith(files), [root]), { name }]);
  return needs.find(({ toolchain }) => toolchain.name === name);
}

const json = (value) => JSON.stringify(value, undefined, 2);
const pom = (body) => `<project>\n<!-- <java.version>25</java.version> -->\n${body}\n</project>\n`;

/** A file, its text, the toolchain, a version that fits, one that does not, and the line that says so. */
const STATED = [
  ['.nvmrc', '# ours\nv18 # for now\n', 'node', '18.20.5', '20.1.0', 2],
  ['.nvmrc', 'lts/iron\n', 'node', '20.5.1', '22.1.0', 1],
  ['.nvmrc', 'lts/*\n', 'node', '24.1.0', '20.1.0', 1],
  ['.nvmrc', 'lts/-1\n', 'node', '22.1.0', '24.1.0', 1],
  ['CMakeLists.txt', 'cmake_minimum_required(VERSION 3.1)\n', 'cmake', '3.25.1', '4.0.0', 1],
  ['.node-version', '22.11.0\n', 'node', '22.11.0', '22.12.0', 1],
  ['package.json', json({ engines: { node: '^18 || >=22' } }), 'node', '24.0.0', '20.0.0', 3],
  ['package.json', json({ engines: { node: '<=20' } }), 'node', '20.9.0', '22.0.0', 3],
  ['package.json', json({ engines: { node: '>=16' }, volta: { node: '18.1.0' } }), 'node', '18.1.0', '20.0.0', 6],
  [
    'package.json',
    json({ devEngines: { runtime: [{ name: 'node', version: '^22' }] } }),
    'node',
    '22.1.0',
    '24.0.0',
    5,
  ],
  ['package.json', json({ packageManager: 'pnpm@11.1.0+sha512.ab' }), 'node', '22.13.0', '20.20.0', 2],
  ['package.json', json({ packageManager: 'bun@1.2.3' }), 'bun', '1.2.3', '1.3.0', 2],
  ['.bun-version', '1.3\n', 'bun', '1.3.11', '1.2.0', 1],
  ['.dvmrc', '2.x\n', 'deno', '2.8.0', '1.46.0', 1],
  ['.python-version', '3.10\n3.12\n', 'python', '3.10.4', '3.1.0', 1],
  ['pyproject.toml', '[project]\nrequires-python = ">=3.9, !=3.9.1, <3.12"\n', 'python', '3.11.2', '3.12.0', 2],
  ['pyproject.toml', '[project]\nrequires-python = "~=3.10"\n', 'python', '3.13.0', '3.9.0', 2],
  ['pyproject.toml', '[project]\nrequires-python = "==3.12.*"\n', 'python', '3.12.4', '3.13.0', 2],
  ['pyproject.toml', '[tool.poetry.dependencies]\npython = "^3.12"\n', 'python', '3.13.0', '3.11.0', 2],
  ['setup.cfg', '[options]\npython_requires = >=3.12\n', 'python', '3.12.0', '3.11.0', 2],
  ['setup.py', 'setup(\n  python_requires=">=3.12",\n)\n', 'python', '3.12.0', '3.11.0', 2],
  ['.tool-versions', '# tools\nnodejs 18.19.0 20.1.0\n', 'node', '18.19.0', '20.1.0', 2],
  ['.tool-versions', 'java temurin-21.0.2+13.0.LTS\n', 'java', '21.0.10', '17.0.0', 1],
  ['mise.toml', '[env]\nA = "1"\n[tools]\npython = ["3.13", "3.9"]\n', 'python', '3.13.1', '3.9.0', 4],
  ['.config/mise.toml', '[tools]\ngo = { version = "1.22" }\n', 'go', '1.22.3', '1.23.0', 2],
  ['go.mod', 'module a\n\ngo 1.22 // least\n\ntoolchain go1.24.3\n', 'go', '1.25.0', '1.24.2', 5],
  ['rust-toolchain', '1.80.1\n', 'rust', '1.80.1', '1.81.0', 1],
  ['rust-toolchain.toml', '[toolchain]\nchannel = "1.80" # pinned\n', 'rust', '1.80.1', '1.81.0', 2],
  ['Cargo.toml', '[package]\nrust-version = "1.70"\nedition = "2024"\n', 'rust', '1.85.0', '1.84.0', 2],
  ['.ruby-version', 'ruby-3.3.1\n', 'ruby', '3.3.1', '3.1.2', 1],
  ['Gemfile', "source 'x'\nruby '~> 3.2'\n", 'ruby', '3.4.0', '3.1.2', 2],
  ['.java-version', '1.8\n', 'java', '8.0', '17.0.1', 1],
  ['.sdkmanrc', '# sdk\njava=21.0.2-tem\n', 'java', '21.0.9', '17.0.1', 2],
  ['pom.xml', pom('<maven.compiler.release>21</maven.compiler.release>'), 'java', '21.0.1', '17.0.1', 3],
  ['pom.xml', pom('<requireJavaVersion>\n<version>[1.8,12)</version>'), 'java', '11.0.1', '17.0.1', 3],
  ['pom.xml', pom('<requireMavenVersion><version>3.9</version>'), 'maven', '3.9.9', '3.8.7', 3],
  [
    '.mvn/wrapper/maven-wrapper.properties',
    'distributionUrl=x/apache-maven-3.9.6-bin.zip\n',
    'maven',
    '3.9.6',
    '3.8.7',
    1,
  ],
  [
    'gradle/wrapper/gradle-wrapper.properties',
    'distributionUrl=x/gradle-8.10-bin.zip\n',
    'gradle',
    '8.10.0',
    '9.0.0',
    1,
  ],
  ['gradle/wrapper/gradle-wrapper.properties', 'distributionUrl=x/gradle-6.9-all.zip\n', 'java', '11.0.1', '17.0.1', 1],
  ['build.gradle.kts', 'kotlin {\n  jvmToolchain(21)\n}\n', 'java', '21.0.1', '25.0.1', 2],
  ['CMakeLists.txt', '# top\nCMAKE_MINIMUM_REQUIRED(VERSION 3.28...3.31)\n', 'cmake', '4.0.0', '3.25.1', 2],
];

test.each(STATED)('%s with %j', (path, text, name, fitting, unfit, line) => {
  for (const saved of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
    const { range, constraints } = needFor(name, { [path]: saved });
    expect([satisfies(fitting, range), satisfies(unfit, range), constraints[0].from]).toEqual([
      true,
      false,
      { path, line },
    ]);
  }
});

test("a project's own pin comes first, then one above it, and then its range", () => {
  const files = { '.nvmrc': '22', 'a/.nvmrc': '18', 'b/package.json': json({ engines: { node: '>=16' } }) };
  const decided = (root) => needFor('node', files, root).constraints[0].from.path;
  expect(['a', 'b', ''].map(decided)).toEqual(['a/.nvmrc', '.nvmrc', '.nvmrc']);
});

test('a version file alone fetches nothing, and a link is not read as a version', () => {
  expect(mergeRequests(readVersionFiles(treeWith({ '.tool-versions': 'ruby 3.3.0' }), ['']))).toEqual([]);
  expect(readVersionFiles(treeWith({ '.nvmrc': '.node-version' }, ['.nvmrc']), [''])).toEqual([]);
});

test('a named file gives only the toolchain that is asked about', () => {
  const tree = treeWith({ 'ci/.tool-versions': 'ruby 3.3.0\nnodejs 18' });
  expect(mergeRequests(readVersionFile(tree, 'node', 'ci/.tool-versions'))).toMatchObject([
    { toolchain: { name: 'node' }, constraints: [{ written: '18' }] },
  ]);
});

test.each([
  ['requirements-dev.txt', 'mysqlclient==2.2\n# pycurl\npsycopg2-binary\nlxml\n', ['libmysqlclient']],
  ['pyproject.toml', 'dependencies = ["psycopg2>=2", "python-ldap"]\n', ['libpq', 'libldap']],
  ['Gemfile', "gem 'pg'\ngem 'pg_search'\n", ['libpq']],
  ['CMakeLists.txt', 'find_package(GTest REQUIRED)\nfind_package(CURL)\n', ['googletest']],
])('%s asks for the C libraries that it builds against', (path, text, libraries) => {
  const needs = mergeRequests(readVersionFiles(treeWith({ [path]: text }), ['']));
  expect(needs.map(({ toolchain }) => toolchain.name)).toEqual(['pkg-config', ...libraries]);
});

test("Debian's packages and a script's programs stand for their toolchains", () => {
  const names = (requests) => requests.map(({ name }) => name).sort();
  expect(names(systemPackages(['libcurl4-openssl-dev', 'ninja-build=1.11', 'cowsay']))).toEqual(['libcurl', 'ninja']);
  expect(names(programsIn('A=1 uv run x | jq .\necho just\n./gradlew test'))).toEqual(['java', 'jq', 'uv']);
});

test.each(['--channel=other', 'other::nodejs', 'https://example.test/a', '../../bin', '$(touch x)', '18; id', '`id`'])(
  '%s is no version, and is not repeated',
  (text) => {
    const requests = [...readVersionFiles(treeWith({ '.nvmrc': text }), ['']), { name: 'node' }];
    expect(mergeRequests(requests)).toMatchObject([{ range: '*', constraints: [] }]);
    expect(unreadableRequests(requests)).toEqual([
      'What .nvmrc:1 gives for node is not a version, so it was passed over.',
    ]);
  },
);

test('a file past the limit is named, and not read', () => {
  const requests = readVersionFiles(treeWith({ '.nvmrc': '18'.padEnd(MAX_VERSION_FILE_LENGTH + 1) }), ['']);
  expect(unreadableRequests(requests)).toEqual([expect.stringContaining('.nvmrc is over the limit of 512 KB')]);
});

function readAll(path, text, name) {
  for (const { range, constraints } of mergeRequests([
    ...readVersionFiles(treeWith({ [path]: text }), ['']),
    { name },
  ])) {
    expect(range).toMatch(/^[\w.<>=*| +-]+$/);
    for (const { written } of constraints) expect(written).not.toMatch(/^-|[:;$`'"\\\n]|\.\.\//);
  }
}

test('no damage to a file crashes its reader or gets anything but a range through', () => {
  const noise = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('9'.repeat(30), '||', '"', '[', '*', '-', '.', '$(a)', '__proto__'),
  );
  fc.assert(
    fc.property(fc.constantFrom(...STATED), fc.nat(), fc.nat(4), noise, ([path, text, name], at, cut, added) => {
      const start = at % text.length;
      readAll(path, text.slice(0, start) + added + text.slice(start + cut), name);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

test('no file of the largest size hangs its reader', () => {
  const files = new Map(STATED.map(([path, text, name]) => [path, { text, name }]));
  for (const [path, { text, name }] of files) {
    for (const unit of [' ', '[', '<!--', text.slice(0, -3)])
      readAll(path, unit.repeat(Math.floor(MAX_VERSION_FILE_LENGTH / unit.length)), name);
  }
});
