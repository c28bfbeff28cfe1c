import { expect, test } from 'vitest';
import { gitRepo } from '../support/git-repo.ts';
import { explained, openExecutionHost, verifyHead } from '../verify/verifier-setup.ts';

const C_CALL = 'package main\n// int one() { return 1; }\nimport "C"\nfunc main() { println(C.one()) }\n';

// The versions are ones that a host seldom has, so that they come from conda-forge.
test.each([
  [
    "node, which has an addon's headers",
    { '.nvmrc': 'lts/hydrogen', 'addon.c': '#include <node_api.h>\n#include <uv.h>\n' },
    'node --version | grep ^v18 && cc -E -MM -I"$npm_config_nodedir/include/node" addon.c | grep node/uv.h',
  ],
  ['go, which can call C', { '.go-version': '1.22', 'main.go': C_CALL }, 'go version | grep go1.22 && go run main.go'],
  [
    "python, which can build against MySQL's library",
    { 'requirements.txt': 'mysqlclient\n' },
    'python -c "import ssl, MySQLdb"',
  ],
  [
    'bun, which has SQLite',
    { 'a.ts': 'import { Database } from "bun:sqlite";\nconsole.log(new Database().query("select 42").get());\n' },
    'bun a.ts | grep 42',
  ],
  [
    'task, protoc and gettext',
    {
      'Taskfile.yml': 'version: "3"\ntasks: { default: { cmds: ["true"] } }\n',
      'a.proto': 'syntax = "proto3";\n',
      'a.po': '',
    },
    'task && protoc -o /dev/null a.proto && msgfmt -o /dev/null a.po',
  ],
])('checks run with a fetched %s', async (_, files, run) => {
  const repo = gitRepo({ ...files, 'notes.txt': '1' });
  repo.commit({ 'notes.txt': '2' });
  const executionHost = { ...(await openExecutionHost()), fetchesToolchains: true };
  const evidence = await verifyHead(repo, { executionHost, config: { checks: [{ name: 'test', run }] } });
  const outcomes = evidence.runs.filter(({ kind }) => kind !== 'setup').map(({ outcome }) => outcome);
  expect(new Set(outcomes), explained(evidence)).toEqual(new Set(['passed']));
});

test('a raised version is tried although the manifest still admits the old one', async () => {
  const repo = gitRepo({
    '.nvmrc': '18\n',
    'package.json': JSON.stringify({ engines: { node: '>=18' }, scripts: { test: 'node --test' } }),
    'a.test.js': "require('node:test')('has a cipher', () => require('assert').ok(require('crypto').createCipher));\n",
  });
  repo.commit({ '.nvmrc': '22\n' });
  const evidence = await verifyHead(repo, {
    executionHost: { ...(await openExecutionHost()), fetchesToolchains: true },
  });
  expect([evidence.verdict, ...evidence.reasons]).toEqual([
    'failed',
    'The check "test" with node 22 fails on head: has a cipher.',
  ]);
});

test('each project is installed and tested with the version that it pins', async () => {
  const python = (dir, minor) => ({
    [`${dir}/.python-version`]: `3.${minor}\n`,
    [`${dir}/requirements.txt`]: 'six\n',
    [`${dir}/test_a.py`]: `import six, sys\n\ndef test_version():\n    assert sys.version_info[1] == ${minor}\n`,
  });
  const node = (dir, major) => ({
    [`${dir}/.nvmrc`]: `${major}\n`,
    [`${dir}/package.json`]: JSON.stringify({ scripts: { test: 'node --test' } }),
    [`${dir}/a.test.js`]: `require('node:test')('version', () => require('assert').match(process.version, /^v${major}/));\n`,
  });
  const repo = gitRepo({
    ...python('a', 12),
    ...python('b', 10),
    ...node('c', 22),
    ...node('d', 18),
    'shared.json': '1',
  });
  repo.commit({ 'shared.json': '2' });
  const evidence = await verifyHead(repo, {
    executionHost: { ...(await openExecutionHost()), fetchesToolchains: true },
  });
  const onHead = evidence.runs.filter(({ state, kind }) => state === 'head' && kind === 'test');
  expect(
    onHead.map(({ tests }) => tests?.passed),
    explained(evidence),
  ).toEqual([1, 1, 1, 1]);
});

test('code that needs a raised version is not proven while the manifest admits the old one', async () => {
  const suite = (body) => `require('node:test')('groups', () => ${body});\n`;
  const repo = gitRepo({
    '.nvmrc': '18\n',
    'package.json': JSON.stringify({ engines: { node: '>=18' }, scripts: { test: 'node --test' } }),
    'a.js': 'exports.group = () => ({});\n',
    'a.test.js': suite('{}'),
  });
  repo.commit({
    '.nvmrc': '22\n',
    'a.js': 'exports.group = (all) => Object.groupBy(all, String);\n',
    'b.test.js': suite("require('assert').ok(require('./a.js').group([1])[1])"),
  });
  const evidence = await verifyHead(repo, {
    executionHost: { ...(await openExecutionHost()), fetchesToolchains: true },
  });
  expect([evidence.verdict, evidence.reasons[0]]).toEqual(['unverified', expect.stringContaining('still names >=18')]);
});
