import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listedSubmodule } from '../../src/jobs/repository/private-submodules.ts';
import { lfsObjectPath } from '../../src/workspace/external/lfs-pointers.ts';
import { toHttpAddress } from '../../src/workspace/external/submodule-address.ts';
import { LocalRepository } from '../../src/workspace/local-repository.ts';
import { LFS_ATTRIBUTES, lfsFile } from '../support/external.ts';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { openExecutionHost } from '../verify/verifier-setup.ts';

async function checkOut(repo) {
  const local = await LocalRepository.find(repo.dir);
  const commit = await local.resolveCommit('HEAD', 'The revision');
  const workspace = await local.openWorkspace(await openExecutionHost(), new AbortController().signal);
  onTestFinished(() => workspace.close());
  const checkout = await workspace.checkout(commit);
  const read = (path) => readFileSync(join(checkout.dir, path), 'utf8');
  const tree = await workspace.repository.treeId(commit);
  return { checkout, read, tree, missing: await workspace.external.missing(commit) };
}

const submodule = (repo, ...args) => repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', ...args);

test("the clone's submodules are checked out as committed, nested ones too, and are no part of a snapshot", async () => {
  const [inner, outer, repo] = [gitRepo({ 'i.txt': 'inner' }), gitRepo({ 'o.txt': 'outer' }), gitRepo({ a: '' })];
  submodule(outer, 'add', inner.dir, 'deep');
  outer.commit({});
  submodule(repo, 'add', outer.dir, 'vendor/a library');
  submodule(repo, 'update', '--init', '--recursive');
  repo.commit({});
  writeFiles(repo.dir, { 'vendor/a library/o.txt': 'uncommitted' });

  const { checkout, read, tree, missing } = await checkOut(repo);
  expect([read('vendor/a library/o.txt'), read('vendor/a library/deep/i.txt')]).toEqual(['outer', 'inner']);
  expect(existsSync(join(checkout.dir, 'vendor/a library/.git'))).toBe(false);
  expect(missing).toEqual([]);
  expect(await checkout.snapshot()).toBe(tree);
});

test('a submodule that the clone lacks is not read from a folder that its address names', async () => {
  const [other, repo] = [gitRepo({ 'secret.txt': 'mine' }), gitRepo({ a: '' })];
  writeFiles(repo.dir, { '.gitmodules': `[submodule "lib"]\n\tpath = lib\n\turl = ${other.dir}\n` });
  repo.git('update-index', '--add', '--cacheinfo', `160000,${other.base},lib`, '.gitmodules');
  repo.git('commit', '--quiet', '--message', 'Add a submodule');

  const { checkout, missing } = await checkOut(repo);
  expect(existsSync(join(checkout.dir, 'lib/secret.txt'))).toBe(false);
  expect(missing).toEqual([{ kind: 'submodule', path: 'lib', why: expect.stringContaining('git submodule update') }]);
});

test("Git LFS files have their content, and stay pointers to the host's git and to a command's", async () => {
  const [here, absent] = [lfsFile('rows\n'), lfsFile('elsewhere')];
  const repo = gitRepo({ ...LFS_ATTRIBUTES, 'data/a.bin': here.pointer, 'b.bin': absent.pointer });
  writeFiles(join(repo.dir, '.git/lfs/objects'), { [lfsObjectPath(here.oid)]: here.content });

  const { checkout, read, tree, missing } = await checkOut(repo);
  expect([read('data/a.bin'), read('b.bin')]).toEqual(['rows\n', absent.pointer]);
  expect(missing).toMatchObject([{ kind: 'lfs', path: 'b.bin' }]);
  writeFiles(checkout.dir, { 'data/a.bin': 'rows\n' });
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  expect(execFileSync('git', ['diff', '--name-only'], { cwd: checkout.dir, env, encoding: 'utf8' })).toBe('');
  expect(await checkout.snapshot()).toBe(tree);

  writeFiles(checkout.dir, { 'data/a.bin': 'other rows\n' });
  expect(await checkout.snapshot()).not.toBe(tree);
  await checkout.restore(tree);
  expect(read('data/a.bin')).toBe('rows\n');
});

test.each([
  ['https://example.com/a/b.git', 'https://example.com/a/b.git'],
  ['https://user:secret@example.com/a/b/', 'https://example.com/a/b'],
  ['git@example.com:a/b.git', 'https://example.com/a/b.git'],
  ['ssh://git@example.com:2222/a/b', 'https://example.com/a/b'],
  ['git://example.com/a/b', 'https://example.com/a/b'],
  ['../library.git', 'https://example.com/acme/library.git'],
  ['../../other/library', 'https://example.com/other/library'],
  ['/srv/git/library', undefined],
  ['file:///srv/git/library', undefined],
  ['ext::sh -c true', undefined],
  ['--upload-pack=true', undefined],
])('the address %s is fetched from %s', (address, wanted) => {
  expect(toHttpAddress(address, 'git@example.com:acme/app.git')).toBe(wanted);
});

test.each([
  ['acme/app=acme/library', 'https://example.com/Acme/Library.git', 'library'],
  ['acme/*=acme/library', 'https://example.com/acme/library', 'library'],
  ['acme/site=acme/library', 'https://example.com/acme/library', undefined],
  ['acme/app=acme/library', 'https://example.com/acme/payroll', undefined],
  ['acme/app=acme/library', 'https://example.org/acme/library', undefined],
  ['acme/app=other/library', 'https://example.com/other/library', undefined],
])('with %s, acme/app gets a token for %s: %s', (pair, url, wanted) => {
  expect(listedSubmodule([pair], { owner: 'Acme', repo: 'App' }, 'https://example.com/Acme/App.git', url)).toBe(wanted);
});
