import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WorkingCopy } from '../../../src/pipelines/solve/working-copy.ts';
import { gitRepo, writeFiles } from '../../support/git-repo.ts';

test('the patches of edits and of commands, in any order, rebuild the checkout', async () => {
  const repo = gitRepo({ 'a.txt': 'one\n', 'b.txt': 'one\n', '.gitignore': 'ignored.txt\n*.log\n' });
  const patches = [];
  const open = async () => {
    const workspace = await repo.workspace();
    const { repository } = workspace;
    const pipeline = {
      workspace,
      repository,
      journal: { patches: async () => patches },
      verifier: { prepare: async () => undefined },
      inBackground: (work) => work,
    };
    const workingCopy = await WorkingCopy.open(pipeline, 'coder', { start: repo.base });
    await workingCopy.installed;
    return { workingCopy, repository };
  };
  const { workingCopy, repository } = await open();
  const { checkout } = workingCopy;
  const keep = (patch) => patch && patches.push(patch);
  const edit = async (path, text) => {
    writeFiles(checkout.dir, { [path]: text });
    keep(await workingCopy.takePatch());
  };

  await edit('a.txt', 'two\n');
  await edit('a.txt', 'three\n');
  writeFiles(checkout.dir, { 'a.txt': 'one\n', 'c.txt': 'one\n', 'ignored.txt': 'one\n' });
  keep(await workingCopy.takePatch());
  await edit('ignored.txt', 'two\n');
  await checkout.restore(await repository.editTree(workingCopy.tree, [{ path: 'b.txt', remove: true }]));
  await edit('a.txt', 'four\n');
  await edit('c.txt', 'two\n');
  const expectRebuilt = async () => {
    const tree = await checkout.snapshot();
    expect(workingCopy.tree).toBe(tree);
    expect(await (await open()).workingCopy.checkout.snapshot()).toBe(tree);
  };
  await expectRebuilt();

  await workingCopy.keepPlanned(['planned.log', '../outside', '/absolute']);
  writeFiles(checkout.dir, { 'planned.log': 'one\n' });
  keep(await workingCopy.takePatch());
  await edit('planned.log', 'two\n');
  await expectRebuilt();
  expect(String(await repository.read(workingCopy.tree, 'planned.log'))).toBe('two\n');

  // A command after an edit: one that changes nothing, the edited file, or only its mode.
  const commands = [() => {}, (path) => writeFileSync(path, 'other\n'), (path) => chmodSync(path, 0o755)];
  for (const [index, command] of commands.entries()) {
    await edit('a.txt', `edit ${index}\n`);
    command(join(checkout.dir, 'a.txt'));
    expect(Boolean(keep(await workingCopy.takePatch()))).toBe(index > 0);
    await expectRebuilt();
  }
});
