import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LocalRepository } from '../../src/workspace/local-repository.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';

test("the user's repository is found from a folder in it, with their identity", async () => {
  const { dir } = gitRepo({ 'src/a.txt': '' });
  const local = await LocalRepository.find(join(dir, 'src'));
  expect(local.root).toBe(realpathSync(dir));
  expect(await local.identity()).toEqual({ name: 'maintainer', email: 'maintainer@example.com' });
});

test("a folder that is in no repository is refused with git's reason", async () => {
  await expect(LocalRepository.find(tempDir())).rejects.toThrow(/used here: fatal: not a git repository/);
});
