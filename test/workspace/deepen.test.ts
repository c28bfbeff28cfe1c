import { expect, onTestFinished, test, vi } from 'vitest';
import { LocalRepository } from '../../src/workspace/local-repository.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';

/** A topic cut from main 60 commits ago, as GitHub's checkout action leaves it: one commit, and no branch. */
function inCi() {
  const repo = gitRepo({ a: '' });
  repo.git('tag', 'v1');
  repo.git('switch', '--quiet', '--create', 'topic');
  const parent = repo.commit({ b: '' });
  const head = repo.commit({ c: '' });
  repo.git('switch', '--quiet', 'main');
  for (let count = 0; count < 60; count++) repo.git('commit', '--quiet', '--allow-empty', '--message', 'Move on');
  repo.git('update-ref', 'refs/pull/1/head', head);
  repo.git('branch', '--delete', '--force', 'topic');
  const clone = () => {
    const { dir, git } = gitRepo();
    git('remote', 'add', 'origin', `file://${repo.dir}`);
    git('fetch', '--quiet', '--no-tags', '--depth=1', 'origin', `${head}:refs/remotes/pull/1/head`);
    git('checkout', '--quiet', '--detach', head);
    return { dir, git };
  };
  return { clone, head, parent, first: repo.base, tip: repo.git('rev-parse', 'main') };
}

test('a base that a shallow clone lacks is fetched, however it is named, and no local branch is made', async () => {
  const { clone, head, parent, first, tip } = inCi();
  const bases = [
    ['origin/main', first, tip],
    ['main', first, tip],
    [tip, first, tip],
    ['v1', first, first],
    ['HEAD~1', parent, parent],
  ];
  for (const [name, base, target] of bases) {
    const { dir, git } = clone();
    const local = await LocalRepository.find(dir);
    expect(await local.range({ base: name, head: 'HEAD' }), name).toMatchObject({ base, head, target });
    expect(git('for-each-ref', 'refs/heads')).toBe('');
  }

  const local = await LocalRepository.find(clone().dir);
  await expect(local.range({ base: 'mian', head: 'HEAD' })).rejects.toThrow('--base mian names no commit');
});

test('a common commit is not taken for the merge base while a later one may be cut off', async () => {
  const repo = gitRepo({ a: '' });
  const later = repo.commit({ b: '' });
  repo.git('switch', '--quiet', '--create', 'old', repo.base);
  repo.git('switch', '--quiet', '--create', 'topic', later);
  for (const name of ['c', 'd', 'e', 'f']) repo.commit({ [name]: '' });
  repo.git('switch', '--quiet', 'old');
  repo.commit({ g: '' });
  repo.git('switch', '--quiet', 'topic');
  repo.git('merge', '--quiet', '--no-edit', 'old');
  const clone = tempDir();
  repo.git('clone', '--quiet', '--depth=3', '--no-single-branch', '--branch=topic', `file://${repo.dir}`, clone);
  expect(repo.git('-C', clone, 'merge-base', 'origin/main', 'HEAD')).toBe(repo.base);

  const local = await LocalRepository.find(clone);
  expect((await local.range({ base: 'origin/main', head: 'HEAD' })).base).toBe(later);
});

test("with no revision, a pull request's workflow is judged against the branch that it goes into", async () => {
  const { clone, head, first, tip } = inCi();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('GITHUB_BASE_REF', 'main');
  const local = await LocalRepository.find(clone().dir);
  expect(await local.range({})).toMatchObject({ name: 'origin/main', base: first, head, target: tip });

  const unrelated = gitRepo({ a: '' });
  unrelated.git('switch', '--quiet', '--create', 'topic');
  unrelated.commit({ b: '' });
  expect((await (await LocalRepository.find(unrelated.dir)).range({})).name).toBe('main');
});
