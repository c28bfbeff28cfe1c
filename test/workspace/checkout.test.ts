import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../src/workspace/git.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { gitRepo, tempDir, writeFiles } from '../support/git-repo.ts';

async function checkedOut(files) {
  const repo = gitRepo(files);
  const workspace = await repo.workspace();
  const checkout = await workspace.checkout(repo.base);
  const changes = async () =>
    (await workspace.repository.changes(repo.base, await checkout.snapshot())).map((c) => `${c.status} ${c.path}`);
  return { repo, workspace, checkout, changes };
}

test('a snapshot carries a move, an edit, a deletion and odd names', async () => {
  const { checkout, changes } = await checkedOut({ 'a.txt': 'moved\n', 'b.txt': 'b\n', 'c.txt': 'c\n' });
  writeFiles(checkout.dir, { 'a.txt': null, 'notes/größe plan.md': 'moved\n', 'b.txt': 'B\n', 'c.txt': null });
  writeFiles(checkout.dir, { '说明*.md': 'new\n' });
  expect(await changes()).toEqual(['modified b.txt', 'deleted c.txt', 'renamed notes/größe plan.md', 'added 说明*.md']);
});

test('ignored files, by-products and what set-up left stay out of a snapshot', async () => {
  const { checkout, changes } = await checkedOut({ '.gitignore': 'dist\n' });
  writeFiles(checkout.dir, { 'package-lock.json': '{}' });
  await checkout.ignoreUntracked();
  writeFiles(checkout.dir, { 'dist/a.js': '', 'coverage/lcov.info': '', 'pkg/__pycache__/a.pyc': '', 'kept.js': '' });
  expect(await changes()).toEqual(['added kept.js']);
});

test('a folder of source is not taken for a by-product because of its name', async () => {
  const { checkout, changes } = await checkedOut({ 'coverage/report.py': '' });
  writeFiles(checkout.dir, { 'coverage/html.py': 'a', 'target/debug/a': 'b', 'pkg/coverage/lcov.info': 'c' });
  expect(await changes()).toEqual(['added coverage/html.py']);
});

test('files that were committed against their attributes are not changed by a snapshot', async () => {
  const repo = gitRepo({ 'gradlew.bat': 'a\r\n', 'crlf.txt': 'a\r\n', 'mixed.cmd': 'a\r\nb\n', 'clean.bat': 'a\n' });
  writeFiles(repo.dir, { '.gitattributes': '*.bat text eol=crlf\n*.cmd text eol=crlf\n*.txt text\n' });
  repo.git('add', '.gitattributes');
  repo.git('commit', '--quiet', '--message', 'Add attributes');
  const workspace = await repo.workspace();
  const head = repo.git('rev-parse', 'HEAD');
  const checkout = await workspace.checkout(head);
  // As after a formatter that changed nothing.
  for (const name of ['gradlew.bat', 'crlf.txt', 'mixed.cmd']) utimesSync(join(checkout.dir, name), 1, 1);
  writeFiles(checkout.dir, { 'clean.bat': 'b\r\n' });
  const tree = await checkout.snapshot();
  expect((await workspace.repository.changes(head, tree)).map(({ path }) => path)).toEqual(['clean.bat']);
  expect(String(await workspace.repository.read(tree, 'clean.bat'))).toBe('b\n');
});

test('a file may become a folder, and a folder a link that is not followed', async () => {
  const { checkout, changes } = await checkedOut({ one: '1\n', 'two/file': '2\n' });
  const outside = tempDir();
  writeFiles(outside, { file: 'private\n' });
  writeFiles(checkout.dir, { one: null, two: null });
  writeFiles(checkout.dir, { 'one/inner': 'inner\n' });
  symlinkSync(outside, join(checkout.dir, 'two'));
  expect(await changes()).toEqual(['deleted one', 'added one/inner', 'added two', 'deleted two/file']);
});

test('host git follows neither a rewritten .git pointer nor a nested repository', async () => {
  const { checkout, changes } = await checkedOut({ 'a.txt': 'a\n' });
  const witness = join(tempDir(), 'ran');
  const nested = join(checkout.dir, 'nested');
  writeFiles(checkout.dir, { 'nested/x': 'x', '.gitattributes': '* filter=evil\n', 'a.txt': 'A\n' });
  execFileSync('git', ['init', '--quiet', nested]);
  const hostile = `[core]\nfsmonitor = touch ${witness}\n[filter "evil"]\nclean = touch ${witness}\n`;
  writeFileSync(join(nested, '.git/config'), hostile);
  rmSync(join(checkout.dir, '.git'));
  writeFileSync(join(checkout.dir, '.git'), `gitdir: ${nested}/.git\n`);
  expect(await changes()).toEqual(['added .gitattributes', 'modified a.txt']);
  expect(existsSync(witness)).toBe(false);
});

test('a submodule pointer and an LFS pointer survive a snapshot', async () => {
  const pointer = 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n';
  const repo = gitRepo({ '.gitattributes': '*.bin filter=lfs\n', 'data.bin': pointer });
  repo.git('update-index', '--add', '--cacheinfo', `160000,${repo.base},vendor/lib`);
  repo.git('commit', '--quiet', '--message', 'Add a submodule');
  const workspace = await repo.workspace();
  const checkout = await workspace.checkout(repo.git('rev-parse', 'HEAD'));
  const above = ['vendor/lib/deep/a.js', 'vendor/library/a.js', 'a.js'].map((path) => checkout.submoduleAbove(path));
  expect(await Promise.all(above)).toEqual(['vendor/lib', undefined, undefined]);
  rmSync(join(checkout.dir, 'vendor'), { recursive: true });
  expect(readFileSync(join(checkout.dir, 'data.bin'), 'utf8')).toBe(pointer);
  expect(await checkout.snapshot()).toBe(repo.git('rev-parse', 'HEAD^{tree}'));
});

test('an exact patch rebuilds the same tree, whatever the bytes', async () => {
  const { repo, workspace, checkout } = await checkedOut({
    'crlf.txt': 'a\r\nb\r\n',
    'latin.txt': Buffer.from([0xe9, 10]),
  });
  writeFiles(checkout.dir, {
    'crlf.txt': 'a\r\nc \r\n',
    'latin.txt': Buffer.from([0xe8]),
    bin: Buffer.from([0, 1]),
    empty: '',
  });
  const tree = await checkout.snapshot();
  const patch = await workspace.repository.exactPatch(repo.base, tree);
  expect(await (await repo.workspace()).repository.applyPatch(repo.base, patch)).toBe(tree);
});

test('git works inside a checkout, and closing the workspace leaves the source as it was', async () => {
  const { repo, workspace, checkout } = await checkedOut({ 'a.txt': 'a\n' });
  const before = repo.git('count-objects');
  const git = (...args) => execFileSync('git', args, { cwd: checkout.dir, encoding: 'utf8' }).trim();
  expect([git('rev-parse', 'HEAD'), git('status', '--short')]).toEqual([repo.base, '']);
  const edited = await workspace.repository.editTree(repo.base, [
    { path: 'a.txt', remove: true },
    { path: 'b/empty', mode: '100644', oid: await workspace.repository.writeBlob('') },
  ]);
  expect((await workspace.repository.entries(edited)).map(({ path }) => path)).toEqual(['b/empty']);
  await workspace.close();
  expect(existsSync(checkout.dir)).toBe(false);
  expect(repo.git('count-objects')).toBe(before);
});

test('a snapshot hands git only the files that changed, and sees an edit of the same size', async () => {
  const repo = gitRepo({ 'a.txt': 'one\n', 'b.txt': 'two\n' });
  const workspace = await repo.workspace();
  const checkout = await workspace.checkout(repo.base);
  const run = vi.spyOn(Git.prototype, 'bytes');
  onTestFinished(() => run.mockRestore());
  const clean = await checkout.snapshot();
  expect(await checkout.snapshot()).toBe(clean);
  expect(run.mock.calls.map(([[command]]) => command)).toEqual([
    'ls-tree',
    'ls-files',
    'ls-files',
    'write-tree',
    'ls-files',
    'ls-files',
  ]);

  writeFiles(checkout.dir, { 'a.txt': 'uno\n' });
  const edited = await checkout.snapshot();
  const updates = run.mock.calls.filter(([[command]]) => command === 'update-index');
  expect(updates.map(([, options]) => String(options.input))).toEqual(['a.txt\0']);
  expect(String(await workspace.repository.read(edited, 'a.txt'))).toBe('uno\n');
  await checkout.restore(repo.base);
  expect(await checkout.snapshot()).toBe(clean);
});

test('what a branch points at is never remembered', async () => {
  const repo = gitRepo({ 'a.txt': 'one\n' });
  const repository = new Repository(join(repo.dir, '.git'));
  const first = await repository.treeId('main');
  repo.commit({ 'a.txt': 'two\n' });
  expect(await repository.treeId('main')).not.toBe(first);
  expect(await repository.treeId(repo.base)).toBe(first);
});
