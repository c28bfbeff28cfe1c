import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lostCommits, replayPatch } from '../../src/workspace/history.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo } from '../support/git-repo.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const IMAGE = Buffer.from([0, 1, 2, 3]);
const DROPPED = { 'keys.txt': 'key = swordfish-of-the-north\nassert.strictEqual(a, b);\n', 'scan.png': IMAGE };

/** A change that was made on a commit which has been dropped, with `rewritten` in its place. */
async function replayed(change, rewritten = { 'other.txt': 'other\n' }) {
  const local = gitRepo({ 'a.txt': LINES, 'a.test.js': 'assert.strictEqual(a, b);\n' });
  const repository = new Repository(join(local.dir, '.git'));
  const from = local.commit(DROPPED);
  const patch = await repository.exactPatch(from, local.commit(change));
  local.git('reset', '--hard', local.base);
  const onto = local.commit(rewritten);
  const tree = await replayPatch(repository, patch, from, onto);
  return tree && (await repository.changes(onto, tree)).map(({ path }) => path);
}

test.each([
  ['is moved without what was dropped', { 'a.txt': `${LINES}six\n` }, undefined, ['a.txt']],
  ['is merged with an edit nearby', { 'a.txt': `${LINES}six\n` }, { 'a.txt': LINES.replace('three', '3') }, ['a.txt']],
  ['may use a line that the base still has', { 'b.test.js': 'assert.strictEqual(a, b);\n' }, undefined, ['b.test.js']],
  ['is not moved over a conflict', { 'a.txt': 'mine\n' }, { 'a.txt': 'theirs\n' }, undefined],
  ['is not moved if it edits a dropped file', { 'keys.txt': `${DROPPED['keys.txt']}more\n` }, undefined, undefined],
  ['is not moved if it copies a dropped word', { 'b.js': "login('swordfish-of-the-north');\n" }, undefined, undefined],
  ['is not moved if it copies a dropped binary file', { 'copy.png': IMAGE }, undefined, undefined],
])('a change %s', async (_, change, rewritten, paths) => {
  expect(await replayed(change, rewritten)).toEqual(paths);
});

test('a commit that its base dropped is lost, and one that was only reworded is not', async () => {
  const local = gitRepo({ 'a.txt': LINES });
  const repository = new Repository(join(local.dir, '.git'));
  const oldBase = local.commit(DROPPED);
  const head = local.commit({ 'b.txt': 'b\n' });
  local.git('reset', '--hard', oldBase);
  local.git('commit', '--amend', '-m', 'Reworded');
  expect(await lostCommits(repository, head, oldBase, local.git('rev-parse', 'HEAD'))).toEqual([]);
  expect(await lostCommits(repository, head, oldBase, local.base)).toEqual([oldBase]);
});
