import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { searchTool } from '../../src/agent/tools/search.ts';
import { Git, GitStalled } from '../../src/workspace/git.ts';
import { withMemoryLimit } from '../../src/workspace/special-files.ts';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { silentServer } from '../support/silent-server.ts';

test('an aborted git ends together with the helper that holds its connection', async () => {
  const [server, stop] = [await silentServer(), new AbortController()];
  const fetching = new Git(gitRepo().dir).text(['fetch', server.url], { signal: stop.signal });
  await server.asked;
  stop.abort(new Error('Cancelled.'));
  await expect(fetching).rejects.toThrow('Cancelled.');
  await server.hungUp;
});

test('a transfer that stands still is given up, as a fault that may pass', async () => {
  const [server, git] = [await silentServer(), new Git(gitRepo().dir)];
  expect(await git.text(['config', 'http.lowSpeedTime'])).toBe('60');
  const error = await git.text(['fetch', server.url], { config: { 'http.lowSpeedTime': '1' } }).catch((error) => error);
  expect(error).toBeInstanceOf(GitStalled);
  expect(error.status).toBe(503);
});

/** A checkout in which a command has edited a file, added one, and left named pipes. */
async function withPipes(pipes, files = {}) {
  const repo = gitRepo({ 'src/old.txt': 'old\n' });
  const workspace = await repo.workspace();
  const checkout = await workspace.checkout(repo.base);
  writeFiles(checkout.dir, { 'src/old.txt': 'edited\n', 'src/new.txt': 'new\n', ...files });
  if (pipes.length > 0) execFileSync('mkfifo', pipes, { cwd: checkout.dir });
  const changed = async () =>
    (await workspace.repository.changes(repo.base, await checkout.snapshot())).map(({ path }) => path);
  return { repo, checkout, changed };
}

test.each([
  [['.gitignore', 'src/.gitignore']],
  [['.gitattributes']],
  [['nested/.git/HEAD'], { 'nested/.git/objects/x': '', 'nested/.git/refs/x': '' }],
])('a snapshot gets past the named pipes %j', async (pipes, files) => {
  expect(await (await withPipes(pipes, files)).changed()).toEqual(['src/new.txt', 'src/old.txt']);
});

test('a snapshot gets past a pipe in a read-only folder', async () => {
  const { checkout, changed } = await withPipes(['src/.gitignore']);
  chmodSync(join(checkout.dir, 'src'), 0o555);
  expect(await changed()).toEqual(['src/new.txt', 'src/old.txt']);
});

test('restoring a checkout gets past a pipe, and leaves the index unlocked', async () => {
  const { repo, checkout, changed } = await withPipes(['.gitattributes']);
  await checkout.restore(repo.base);
  expect(await changed()).toEqual(['src/new.txt']);
});

test('a search gets past pipes', async () => {
  const { checkout } = await withPipes(['.gitignore', 'src/.ignore']);
  expect(await searchTool({ checkout }).prepare({ pattern: 'edited' }).run()).toBe('src/old.txt:1:edited');
});

test('a search gets past an ignore file that links to an endless device', async () => {
  const { checkout } = await withPipes([]);
  symlinkSync('/dev/zero', join(checkout.dir, 'src/.ignore'));
  expect(await searchTool({ checkout }).prepare({ pattern: 'edited' }).run()).toBe('src/old.txt:1:edited');
});

const NESTED = { 'nested/.git/objects/x': '', 'nested/.git/refs/x': '', 'nested/.git/HEAD': 'ref: refs/heads/main\n' };

test.each([
  ['an endless device', () => '/dev/zero'],
  [
    'a pipe outside the checkout',
    () => {
      const pipe = join(gitRepo().dir, 'pipe');
      execFileSync('mkfifo', [pipe]);
      return pipe;
    },
  ],
])("a snapshot gets past a nested repository's link to %s, and spares harmless links", async (_, target) => {
  const { checkout, changed } = await withPipes([], NESTED);
  symlinkSync(target(), join(checkout.dir, 'nested/.git/commondir'));
  symlinkSync('new.txt', join(checkout.dir, 'src/.ignore'));
  expect(await changed()).toEqual(['src/.ignore', 'src/new.txt', 'src/old.txt']);
});

test('a snapshot gets past an ignore file that is larger than memory', async () => {
  const { checkout, changed } = await withPipes([], { 'src/.gitignore': '' });
  truncateSync(join(checkout.dir, 'src/.gitignore'), 2 ** 36);
  expect(await changed()).toEqual(['src/new.txt', 'src/old.txt']);
  expect(existsSync(join(checkout.dir, 'src/.gitignore'))).toBe(false);
});

test('a program that reads a checkout has a limit on its memory', () => {
  expect(execFileSync(...withMemoryLimit('sh', ['-c', 'ulimit -d']), { encoding: 'utf8' })).toBe('1048576\n');
});
