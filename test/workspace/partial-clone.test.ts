import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LocalRepository } from '../../src/workspace/local-repository.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';
import { openExecutionHost } from '../verify/verifier-setup.ts';

async function checkOutBase(dir) {
  const local = await LocalRepository.find(dir);
  const { base } = await local.range({ base: 'HEAD~1', head: 'HEAD' });
  const workspace = await local.openWorkspace(await openExecutionHost(), new AbortController().signal);
  onTestFinished(() => workspace.close());
  return { workspace, checkout: await workspace.checkout(base), missing: await workspace.external.missing(base) };
}

function without(name) {
  const repo = gitRepo({ 'a.txt': 'old', 'big [1].bin': 'large' });
  repo.commit({ 'a.txt': 'new' });
  const oid = repo.git('rev-parse', name);
  rmSync(join(repo.dir, '.git/objects', oid.slice(0, 2), oid.slice(2)));
  return repo.dir;
}

test('a file whose content the clone lacks is left out and named, and stays in every tree', async () => {
  const { workspace, checkout, missing } = await checkOutBase(without('HEAD:big [1].bin'));
  expect(readdirSync(checkout.dir).sort()).toEqual(['.git', 'a.txt']);
  expect(missing).toMatchObject([{ kind: 'file', path: 'big [1].bin' }]);

  writeFileSync(join(checkout.dir, 'a.txt'), 'edited');
  const { repository } = workspace;
  const edited = await repository.editTree(
    await checkout.snapshot(),
    await repository.writeFiles([{ path: 'b.txt', content: 'b' }]),
  );
  await checkout.restore(edited);
  expect((await repository.changes(checkout.commit, edited)).map(({ path }) => path)).toEqual(['a.txt', 'b.txt']);
});

test('a change to a file whose content the clone lacks is refused', async () => {
  await expect(checkOutBase(without('HEAD~1:a.txt'))).rejects.toThrow('The change touches a.txt');
});

test.each(['blob:none', 'tree:0'])('a clone made with --filter=%s gets the files of the base', async (filter) => {
  const repo = gitRepo({ 'src/a.txt': 'old' });
  repo.commit({ 'src/a.txt': 'new' });
  repo.git('config', 'uploadpack.allowFilter', 'true');
  const dir = tempDir();
  repo.git('clone', '--quiet', `--filter=${filter}`, `file://${repo.dir}`, dir);

  const { checkout, missing } = await checkOutBase(dir);
  expect(readFileSync(join(checkout.dir, 'src/a.txt'), 'utf8')).toBe('old');
  expect(missing).toEqual([]);
});
