import { expect, test } from 'vitest';
import { withoutByProducts } from '../../src/workspace/by-products.ts';
import { gitRepo } from '../support/git-repo.ts';

test('what the checks left on the base stays out of a change, unless the plan claims it', async () => {
  const repo = gitRepo({ 'test/a.js': '' });
  const junk = ['junit.xml', 'test/out.log', 'reports/run-2.json'];
  const work = ['data/seed.json', 'schema.json', 'scratch.js', 'test/b.js'];
  const tree = repo.commit(Object.fromEntries([...junk, ...work].map((path) => [path, path])));
  const { repository } = await repo.workspace();
  const left = ['junit.xml', 'test/out.log', 'reports/run-1.json', 'data/cache.db', 'schema.json'];
  const clean = await withoutByProducts(repository, {
    start: repo.base,
    tree,
    findLeft: async () => left,
    planned: ['test/**', 'data/', 'schema.json'],
  });
  expect((await repository.changes(repo.base, clean)).map(({ path }) => path)).toEqual(work);
});
