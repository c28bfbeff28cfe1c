import { expect, test } from 'vitest';
import { findBranchName } from '../../src/workspace/default-branch.ts';
import { gitRepo } from '../support/git-repo.ts';

test("a revision names one of GitHub's branches if a remote has it, or if it is main", async () => {
  const repo = gitRepo({ a: 'a' });
  repo.git('update-ref', 'refs/remotes/origin/release/1', 'HEAD');
  repo.git('branch', 'mine');
  const names = (...revisions) => Promise.all(revisions.map((revision) => findBranchName(repo.dir, revision)));
  expect(await names('origin/release/1', 'release/1', 'main')).toEqual(['release/1', 'release/1', 'main']);
  expect(await names('mine', 'HEAD', 'HEAD~1')).toEqual([undefined, undefined, undefined]);
});
