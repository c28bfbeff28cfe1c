import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mergeCommits, withMarkers } from '../../src/workspace/merge.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo } from '../support/git-repo.ts';

test("conflicts are listed under their exact names, and a heading's underline is not taken for a marker", async () => {
  const page = (text) => `Heading\n=======\n\n${text}\n`;
  const repository = new Repository(join(gitRepo({ 'größe plan.rst': page('old'), 'gone.txt': 'old\n' }).dir, '.git'));
  const base = await repository.resolve('HEAD');
  const edited = async (from, path, content, more = []) =>
    repository.editTree(from, [...(await repository.writeFiles([{ path, content }])), ...more]);
  const ours = await edited(base, 'größe plan.rst', page('ours'), [{ path: 'gone.txt', remove: true }]);
  const theirs = await edited(await edited(base, 'größe plan.rst', page('theirs')), 'gone.txt', 'new\n');

  const merged = await mergeCommits(
    repository,
    await repository.scratchCommit(ours, base),
    await repository.scratchCommit(theirs, base),
  );
  expect(merged.conflicts.map(({ path, ours }) => [path, ours !== undefined])).toEqual([
    ['gone.txt', false],
    ['größe plan.rst', true],
  ]);
  expect(merged.messages).toEqual([
    expect.stringContaining('modify/delete'),
    expect.stringContaining('Merge conflict in größe'),
  ]);

  const marked = async (text) =>
    withMarkers(repository, await edited(merged.tree, 'größe plan.rst', page(text)), merged.conflicts);
  expect(await withMarkers(repository, merged.tree, merged.conflicts)).toEqual(['größe plan.rst']);
  expect(await marked('ours\n=======\ntheirs')).toEqual(['größe plan.rst']);
  expect(await marked('<<<<<<<< ours:a.md\nboth')).toEqual(['größe plan.rst']);
  expect(await marked('both')).toEqual([]);
});
