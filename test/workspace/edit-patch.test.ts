import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { patchOfEdit } from '../../src/workspace/edit-patch.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo } from '../support/git-repo.ts';

async function tracked(content) {
  const repo = gitRepo({ 'src/a.txt': content });
  const repository = new Repository(join(repo.dir, '.git'));
  return { repo, repository, entry: (await repository.entries(repo.base))[0] };
}

test('git applies any run of such patches, and gets the very file that was written', async () => {
  const { repo, repository, entry: first } = await tracked('a\n');
  // Few kinds of line, so that a hunk could be mistaken for another place.
  const piece = fc.constantFrom('a\n', 'a\n', 'a\n', 'b\n', '\n', 'a', '-- \n', '\\ \xff\n');
  const edits = await fc.sample(fc.tuple(fc.nat(), fc.nat(6), fc.array(piece, { maxLength: 4 })), {
    seed: 1,
    numRuns: 300,
  });
  let [entry, before, tree] = [first, Buffer.from('a\n'), repo.base];
  let patches = [];
  for (const [at, cut, added] of edits) {
    const start = at % (before.length + 1);
    const after = Buffer.concat([
      before.subarray(0, start),
      Buffer.from(added.join(''), 'latin1'),
      before.subarray(start + cut),
    ]);
    if (after.length === 0 || after.equals(before)) continue;
    const made = patchOfEdit(entry, { path: entry.path, before, after });
    [entry, before] = [made.entry, after];
    if (patches.push(made.patch) < 20) continue;
    tree = await repository.applyPatch(tree, Buffer.concat(patches));
    expect(await repository.entries(tree)).toEqual([entry]);
    patches = [];
  }
  expect(tree).not.toBe(repo.base);
});

test.each([
  ['a file that is not the stored one', 'other\n', 'b\n', {}],
  ['line endings that attributes may convert', 'a\n', 'b\r\n', {}],
  ['an emptied file', 'a\n', '', {}],
  ['a name that needs quotes', 'a\n', 'b\n', { path: 'a "b".txt' }],
])('%s is left to git', async (_, before, after, changes) => {
  const entry = { ...(await tracked('a\n')).entry, ...changes };
  expect(
    patchOfEdit(entry, { path: entry.path, before: Buffer.from(before), after: Buffer.from(after) }),
  ).toBeUndefined();
});
