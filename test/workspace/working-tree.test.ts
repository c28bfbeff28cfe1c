import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findDefaultBranch } from '../../src/workspace/default-branch.ts';
import { LocalRepository } from '../../src/workspace/local-repository.ts';
import { commitWorkingTree, findUncommitted } from '../../src/workspace/working-tree.ts';
import { gitRepo, writeFiles } from '../support/git-repo.ts';

test('the working tree is committed as `git add --all` would, and nothing is written to the repository', async () => {
  const repo = gitRepo({ '.gitignore': '*.log\n', kept: '1', edited: '1', gone: '1', moved: '1', 'was/folder': '1' });
  writeFiles(repo.dir, { staged: '1', 'forced.log': '1', '.git/info/exclude': 'mine\n' });
  repo.git('add', '--force', 'staged', 'forced.log');
  repo.git('mv', 'moved', 'renamed');
  writeFiles(repo.dir, { was: null, gone: null });
  writeFiles(repo.dir, { was: 'file', staged: '2', edited: '2', 'new/ü x': '1', 'a.log': '', mine: '' });
  const state = () => [
    readdirSync(join(repo.dir, '.git'), { recursive: true }),
    readFileSync(join(repo.dir, '.git/index')),
  ];
  const { repository } = await repo.workspace();
  const before = state();

  const commit = await commitWorkingTree(repo.dir, repo.base, await findUncommitted(repo.dir), repository);
  expect(state()).toEqual(before);
  repo.git('add', '--all');
  expect(await repository.treeId(commit)).toBe(repo.git('write-tree'));
});

test("the default branch is the remote's, a usual one, or the only other one", async () => {
  const repo = gitRepo({ a: '' });
  const afterwards = (...args) => {
    repo.git(...args);
    return findDefaultBranch(repo.dir);
  };
  expect(await afterwards('branch', '--move', 'stable')).toBe('stable');
  expect(await afterwards('switch', '--create', 'topic')).toBe('stable');
  await expect(afterwards('branch', 'other')).rejects.toThrow('which branch is the default');
  expect(await afterwards('branch', 'master')).toBe('master');
  expect(await afterwards('update-ref', 'refs/remotes/origin/master', 'HEAD')).toBe('origin/master');
  repo.git('update-ref', 'refs/remotes/origin/next', 'HEAD');
  expect(await afterwards('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/next')).toBe('origin/next');
});

test.each([
  ['an edit', { 'vendor/a lib/a': '2' }, true],
  ['a new file', { 'vendor/a lib/b': '' }, true],
  ['an ignored file', { 'vendor/a lib/a.log': '' }, false],
])('%s in a submodule is said to be left out, or not', async (_, files, isNamed) => {
  const [inner, repo] = [gitRepo({ a: '1', '.gitignore': '*.log' }), gitRepo({ a: '1' })];
  repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', inner.dir, 'vendor/a lib');
  repo.commit({});
  writeFiles(repo.dir, files);
  const local = await LocalRepository.find(repo.dir);
  const said = expect.stringContaining('changes in the submodule vendor/a lib are left out');
  await expect(local.range({})).rejects.toMatchObject({
    remedy: isNamed ? said : expect.stringContaining('Nothing is uncommitted'),
  });
  writeFiles(repo.dir, { a: '2' });
  expect(await local.range({})).toMatchObject({ uncommitted: ['a'], leftOut: isNamed ? [said] : [] });
});
