import { execFile } from 'node:child_process';
import { cpSync, existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { gitRepo, tempDir, writeFiles } from '../support/git-repo.ts';

const ROOT = join(import.meta.dirname, '../..');

/** Runs a program as a user would: with the host's Node, and none of the variables of the npm that runs the tests. */
async function run(cwd, program, args, variables = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_registry)|ANTHROPIC_|VITEST|INIT_CWD$|NODE_ENV$)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), ...variables };
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

/** A clone of the project as it stands, uncommitted changes included. */
async function freshClone() {
  const repo = gitRepo();
  const listed = await run(ROOT, 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const path of listed.split('\0').filter((path) => path && existsSync(join(ROOT, path))))
    cpSync(join(ROOT, path), join(repo.dir, path));
  repo.commit({});
  return repo.dir;
}

const SOURCES = {
  'npm pack': async (clone) => join(clone, JSON.parse(await run(clone, 'npm', ['pack', '--json']))[0].filename),
  'a git URL': async (clone) => `git+file://${clone}`,
};

function fixedRepository() {
  const suite = (...cases) => `const { equal } = require('node:assert');
    const { test } = require('node:test');
    const double = require('../double.js');
    ${cases.map((n) => `test('doubles ${n}', () => equal(double(${n}), ${2 * n}));`).join('\n')}\n`;
  const repo = gitRepo({
    'package.json': JSON.stringify({ name: 'double', scripts: { test: 'node --test' } }),
    'double.js': 'module.exports = (n) => n * n;\n',
    'test/double.test.js': suite(2),
  });
  repo.commit({ 'double.js': 'module.exports = (n) => n + n;\n', 'test/double.test.js': suite(2, 3) });
  return repo;
}

test.each(Object.keys(SOURCES))('the package from %s runs demo and verify outside the checkout', async (source) => {
  const [project, clone] = [tempDir(), await freshClone()];
  writeFiles(project, { 'package.json': '{}' });
  await run(project, 'npm', ['install', '--no-audit', await SOURCES[source](clone)]);

  const filesIn = (cwd) => globSync('{src,testkit}/**/*.*', { cwd }).sort();
  const compiled = filesIn(clone).map((path) => path.replace(/\.ts$/, '.js'));
  expect(filesIn(join(project, 'node_modules/patchproof/dist'))).toEqual(compiled.sort());

  const patchproof = (cwd, ...args) =>
    run(cwd, join(project, 'node_modules/.bin/patchproof'), args, { DATA_DIR: tempDir() });
  const demo = await patchproof(tempDir(), 'demo');
  expect(demo).toMatch(/scripted/i);
  expect(demo).toMatch(/proven/i);

  const { dir, base } = fixedRepository();
  const evidence = JSON.parse(await patchproof(dir, 'verify', '--base', base, '--json'));
  expect(evidence.verdict).toBe('proven');
  expect(evidence.tests.fixed).toHaveLength(1);
});

test('npm ci in a checkout builds nothing, and leaves the tools ready', async () => {
  const clone = await freshClone();
  await run(clone, 'npm', ['ci', '--no-audit']);
  expect(existsSync(join(clone, 'dist'))).toBe(false);
  expect(await run(clone, 'npm', ['test', '--', 'test/sandbox/output.test.ts'])).toContain('passed');
});
