import { expect, test } from 'vitest';
import { unapprovedPackages, unapprovedRequests } from '../../src/policy/package-approval.ts';

const file = (path, after, before = '') => ({
  status: before ? 'modified' : 'added',
  type: 'text',
  path,
  before,
  after,
});
const listing = (...packages) => ({ packages, prose: [] });
const passes = (shown, ...files) => unapprovedPackages(shown, files).length === 0;

const npm = (spec, more = {}) => file('package.json', JSON.stringify({ dependencies: { tiny: spec }, ...more }));
const pip = (line) => file('requirements.txt', `${line}\n`);
const uv = (line, more = '') => file('pyproject.toml', `[project]\ndependencies = ["${line}"]\n${more}`);
const poetry = (spec) => file('pyproject.toml', `[tool.poetry.dependencies]\ntiny = ${spec}\n`);
const cargo = (spec) => file('Cargo.toml', `[dependencies]\ntiny = ${spec}\n`);
const go = (lines) => file('go.mod', `module m\n${lines}\n`);
const gem = (rest) => file('Gemfile', `gem 'tiny', ${rest}\n`);
const gradle = (version) => file('build.gradle', `implementation 'org.a:tiny:${version}'\n`);
const catalog = (entry) => file('gradle/libs.versions.toml', `[libraries]\ntiny = ${entry}\n`);
const gradleVariable = (version) => file('build.gradle', `ext.v = '${version}'\nimplementation "org.a:tiny:$v"\n`);
const gradleMap = (version) =>
  file('build.gradle', `implementation group: 'org.a', name: 'tiny', version: '${version}'\n`);
const catalogRef = (version) => catalog(`{ module = "org.a:tiny", version.ref = "t" }\n[versions]\nt = "${version}"`);
const parentPom = (version) =>
  file('pom.xml', `<properties><java.version>17</java.version><tiny.version>${version}</tiny.version></properties>`);
const maven = (version) =>
  file(
    'pom.xml',
    `<dependency><groupId>org.a</groupId><artifactId>tiny</artifactId><version>${version}</version></dependency>`,
  );

test.each([
  ['tiny@1.0.0', npm('1.0.0'), npm('6.6.6')],
  ['tiny@1.0.0', npm('=1.0.0'), npm('latest')],
  ['tiny@1.0.0', npm('v1.0.0'), npm('^1.0.0')],
  ['tiny 1.0.0', npm('1.0.0', { overrides: { tiny: '$tiny' } }), npm('1.0.0', { overrides: { tiny: '6.6.6' } })],
  ['tiny (v1.0.0)', npm('1.0.0'), npm('1.0.0', { resolutions: { tiny: '1.0.1' } })],
  ['tiny', npm('6.6.6'), npm('1.0.0', { overrides: { tiny: { other: '1' } } })],
  ['tiny', npm('latest'), npm('tiny.tgz')],
  ['tiny@latest', npm('^6'), npm('npm:other@1')],
  ['tiny@1', npm('^1.2.0'), npm('>=1')],
  ['tiny@^1.2', npm('~1.4.0'), npm('1.2.0 || 6.6.6')],
  ['tiny from 1.0.0 to 2.0.0', npm('2.0.0'), npm('1.0.0')],
  ['tiny@npm:other@1.0.0', npm('npm:other@1.0.0'), npm('npm:other@1')],
  ['tiny@github:a/tiny#abc', npm('github:a/tiny#abc'), npm('github:a/tiny')],
  ['tiny@file:vendor/tiny', npm('file:vendor/tiny'), npm('1.0.0')],
  ['Tiny_Py==1.0', pip('tiny.py[fast]==1.0.0 ; python_version > "3"'), pip('tiny-py==1.0.1')],
  ['tiny>=1,<2', pip('tiny~=1.4'), pip('tiny>=1')],
  ['tiny[fast]==1.2.3.4', pip('tiny==1.2.3.4'), pip('tiny==1.2.3.5')],
  ['tiny==1.0rc1', pip('tiny==1.0rc1'), pip('tiny')],
  ['tiny @ https://a.example/t.whl', pip('tiny @ https://a.example/t.whl'), pip('tiny @ https://b.example/t.whl')],
  ['tiny from ../tiny', uv('tiny', '[tool.uv.sources]\ntiny = { path = "../tiny" }'), uv('tiny')],
  ['tiny==1.0.0', uv('tiny==1.0.0'), uv('tiny==1.0.0', '[tool.uv.sources]\ntiny = { path = "t" }')],
  ['tiny@^1', poetry('{ version = "^1.1", extras = ["a"] }'), poetry('{ version = "^6" }')],
  ['tiny@1.0.0', cargo('"=1.0.0"'), cargo('"1.0.0"')],
  ['tiny = "1.2"', cargo('{ version = "1.2", features = ["a"] }'), cargo('"6"')],
  ['a.example/tiny@v1.0.0', go('require a.example/tiny v1.0.0'), go('require a.example/tiny v1.6.6')],
  ['a.example/tiny v1.0.0', go('require a.example/tiny v1.0.0'), go('replace a.example/tiny => a.example/tiny v1.6.6')],
  ['org.a:tiny:1.0-jre', maven('1.0-jre'), maven('[1.0,)')],
  ['org.a:tiny:1.0.0', gradle('1.0.0'), gradle('1.+')],
  ['org.a:tiny:1.0.0', catalog('"org.a:tiny:1.0.0"'), catalog('{ module = "org.a:tiny", version = "6.6.6" }')],
  ['org.a:tiny', catalog('{ module = "org.a:tiny", version.ref = "t" }'), catalog('"org.b:tiny:1.0.0"')],
  ['org.a:tiny:1.1', gradleVariable('1.1'), gradleVariable('6.6.6')],
  ['org.a:tiny:1.1', gradleMap('1.1'), gradleMap('6.6.6')],
  [
    'org.a:tiny:1.1',
    file('gradle.properties', 'version=3\ntinyVersion=1.1'),
    file('gradle.properties', 'tinyVersion=1.1.1'),
  ],
  ['org.a:tiny:1.1', parentPom('1.1'), parentPom('6.6.6')],
  ['org.a:tiny:1.1', catalogRef('1.1'), catalogRef('6.6.6')],
  ['org.a:real:1.1', catalog('{ module = "org.a:real", version = "1.1" }'), catalog('"org.a:real:6.6.6"')],
  [
    'tiny 1.0.0 (registry acme)',
    cargo('{ version = "=1.0.0", registry = "acme" }'),
    cargo('{ version = "6.6.6", registry = "acme" }'),
  ],
  ['tiny 1.0.0', cargo('{ version = "=1.0.0", package = "tiny" }'), cargo('{ version = "6.6.6", package = "tiny" }')],
  ['tiny>=2.9.0', pip('tiny==2.9.0.post0'), pip('tiny==2.9.0rc1')],
  ['tiny>=2.31.0', pip('tiny==2.31.0.6'), pip('tiny==2.30.0.6')],
  ['tiny>=1,!=1.5.0', pip('tiny>=1,!=1.5.0'), pip('tiny==1.5.0')],
  [
    'a.example/tiny@4f3c2ab',
    go('require a.example/tiny v0.0.0-20240101000000-4f3c2ab01234'),
    go('require a.example/tiny v0.0.0-20240101000000-666666666666'),
  ],
  ['tiny ~> 1.2', gem("'~> 1.3', require: false"), gem("'~> 1.3', path: 'mine'")],
])('an approval of %s covers what was shown, and nothing else (%#)', (entry, honest, other) => {
  expect([passes(listing(entry), honest), passes(listing(entry), other)]).toEqual([true, false]);
});

test("one entry's version, source or alias is not another's", () => {
  expect(passes(listing('tiny@1.0.0', 'other@6.6.6'), npm('6.6.6'))).toBe(false);
  expect(passes(listing('tiny', 'other@github:a/b'), npm('github:a/b'))).toBe(false);
  expect(passes(listing('other@npm:tiny@1'), npm('1'))).toBe(false);
});

test.each([
  [[], 'Use `tiny@1.0.0`.', false],
  [['tiny'], 'Upgrade tiny to 1.0.0.', false],
  [['tiny'], 'Upgrade tiny from 0.9.0 to 6.6.6.', true],
  [['tiny'], 'tiny 0.9.0 has a bug.', true],
  [['tiny'], 'tiny 7.0 needs a newer Node.', true],
  [[], 'Call tiny 3 times.', true],
  [['tiny@6'], 'tiny 1.0.0 is too old.', true],
  [['other'], 'Use tiny.', false],
])('with the list %j, "%s" covers a step from 0.9.0 to 6.6.6: %s', (packages, goal, covered) => {
  expect(passes({ packages, prose: [goal] }, file('package.json', npm('6.6.6').after, npm('^0.9.0').after))).toBe(
    covered,
  );
});

const tarball = (version, name = 'tiny') => `https://registry.example/${name}/-/${name}-${version}.tgz`;
const npmLock = (entry, more = {}) =>
  file('package-lock.json', JSON.stringify({ packages: { 'node_modules/tiny': entry, ...more } }));
const toml = (version, more) => `[[package]]\nname = "tiny"\nversion = "${version}"\n${more}\n`;
const GIT = 'https://git.example/tiny.git';

/** For each lockfile, a manifest with an open range, and its text for a version from the registry or from git. */
const LOCKFILES = {
  'package-lock.json': [
    npm('^1.0.0'),
    (version, git) => npmLock({ version, resolved: git ? `git+${GIT}` : tarball(version) }).after,
  ],
  'pnpm-lock.yaml': [
    npm('^1.0.0'),
    (version, git) =>
      `importers:\n  .:\n    dependencies:\n      tiny:\n        version: ${git ? GIT : `${version}(peer@2.0.0)`}\n`,
  ],
  'yarn.lock': [
    npm('^1.0.0'),
    (version, git) =>
      `tiny@^1.0.0:\n  version "${version}"\n  resolved "${git ? GIT : tarball(version)}#0a"\n\ntiny@^7:\n  version "7.0.0"\n`,
  ],
  'bun.lock': [
    npm('^1.0.0'),
    (version, git) => `{ "packages": {\n"tiny": ["tiny@${git ? GIT : version}", "", {}],\n} }`,
  ],
  'uv.lock': [
    uv('tiny>=1.0.0'),
    (version, git) => toml(version, `source = { ${git ? 'git' : 'registry'} = "${GIT}" }`),
  ],
  'poetry.lock': [poetry('"^1.0.0"'), (version, git) => toml(version, git ? '[package.source]\ntype = "git"' : '')],
  'Pipfile.lock': [
    file('Pipfile', '[packages]\ntiny = ">=1.0.0"\n'),
    (version, git) => JSON.stringify({ default: { tiny: git ? { git: GIT } : { version: `==${version}` } } }),
  ],
  'Cargo.lock': [
    cargo('"1.0.0"'),
    (version, git) =>
      `[[package]]\nname = "app"\ndependencies = ["tiny"]\n${toml(version, `source = "${git ? 'git' : 'registry'}+${GIT}"`)}`,
  ],
  'Gemfile.lock': [gem("'~> 1.0'"), (version, git) => `${git ? 'GIT' : 'GEM'}\n  specs:\n    tiny (${version})\n`],
};

test.each(Object.entries(LOCKFILES))('%s must resolve what was approved', (path, [manifest, text]) => {
  const shown = listing('tiny@1.0.0');
  const locks = [text('1.0.0'), text('1.5.0'), text('1.0.0', true), '{ ['].map((after) => file(path, after));
  expect(locks.map((lock) => passes(shown, manifest, lock))).toEqual([true, false, false, false]);
  expect(passes(shown, file(path, text('1.5.0'), text('0.9.0')))).toBe(false);
  expect(passes(shown, file(path, text('1.0.0'), text('0.9.0')))).toBe(true);
  expect(unapprovedRequests(shown, [manifest])).toEqual([]);
});

test.each([
  [{ version: '6.6.6' }, '6.6.6'],
  [{ version: '1.0.0', resolved: tarball('6.6.6') }, 'another source'],
  [{ version: '1.0.0', name: 'other', resolved: tarball('1.0.0', 'other') }, 'another source'],
  [{ link: true, resolved: 'vendor/tiny' }, 'another source'],
])('an exact manifest does not excuse a lockfile with %j', (entry, found) => {
  expect(unapprovedPackages(listing('tiny@1.0.0'), [npm('1.0.0'), npmLock(entry)])).toMatchObject([
    { detail: `the plan gives tiny 1.0.0, but the lockfile resolves it to ${found}` },
  ]);
});

test("another package's own copy is not the approved one, and another project's lockfile holds nothing", () => {
  const lock = npmLock({ version: '1.0.0' }, { 'node_modules/a/node_modules/tiny': { version: '6.6.6' } });
  expect(passes(listing('tiny@1.0.0'), npm('^1.0.0'), lock)).toBe(true);
  expect(passes(listing('tiny@1.0.0'), npm('^1.0.0'), { ...lock, path: 'site/package-lock.json' })).toBe(false);
});
