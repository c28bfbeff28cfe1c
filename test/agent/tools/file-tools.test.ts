import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editorTool } from '../../../src/agent/tools/editor.ts';
import { searchTool } from '../../../src/agent/tools/search.ts';
import { tempDir, writeFiles } from '../../support/git-repo.ts';

function toolsOn(files, writable = true) {
  const dir = tempDir();
  writeFiles(dir, files);
  const worktree = {
    checkout: { dir, submoduleAbove: async (path) => (path.startsWith('vendor/lib/') ? 'vendor/lib' : undefined) },
    sandbox: { inside: () => ({ dir: '/inside/repo' }) },
    writable,
    signal: new AbortController().signal,
    installed: async () => undefined,
    instructionsFor: async () => '',
  };
  const use = (tool) => async (input) => tool(worktree).prepare(input).run(1000);
  return { dir, edit: use(editorTool), search: use(searchTool) };
}

test('an edit through a link inside the worktree keeps the link and the mode, and leaves no temporary file', async () => {
  const { dir, edit } = toolsOn({ 'docs/guide.md': 'old\n' });
  symlinkSync('docs/guide.md', join(dir, 'GUIDE.md'));
  chmodSync(join(dir, 'docs/guide.md'), 0o755);
  expect(
    await edit({ command: 'str_replace', path: '/inside/repo/GUIDE.md', old_str: 'old', new_str: 'new' }),
  ).toContain('1\tnew');
  expect(lstatSync(join(dir, 'GUIDE.md')).isSymbolicLink()).toBe(true);
  expect(lstatSync(join(dir, 'docs/guide.md')).mode & 0o777).toBe(0o755);
  expect(readFileSync(join(dir, 'docs/guide.md'), 'utf8')).toBe('new\n');
  expect(readdirSync(join(dir, 'docs'))).toEqual(['guide.md']);
});

test('a rewrite through a chain of links, and a new file in a linked folder, leave the links as they are', async () => {
  const { dir, edit } = toolsOn({ 'docs/guide.md': 'old\n' });
  const links = { manual: 'docs', 'GUIDE.md': 'manual/guide.md', 'README.md': 'GUIDE.md' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, name));
  await edit({ command: 'create', path: 'README.md', file_text: 'new\n' });
  await edit({ command: 'create', path: 'manual/more/added.md', file_text: 'added\n' });
  expect(Object.keys(links).filter((name) => !lstatSync(join(dir, name)).isSymbolicLink())).toEqual([]);
  expect(readFileSync(join(dir, 'docs/guide.md'), 'utf8')).toBe('new\n');
  expect(readFileSync(join(dir, 'docs/more/added.md'), 'utf8')).toBe('added\n');
});

test('paths that leave the worktree, dangle, or lead to metadata or a pipe are refused', async () => {
  const { dir, edit } = toolsOn({
    '.git': 'gitdir: elsewhere',
    'file.txt': '',
    '.github/workflows/ci.yml': 'on: push',
  });
  const outside = tempDir();
  symlinkSync(outside, join(dir, 'out'));
  symlinkSync(join(outside, 'missing'), join(dir, 'dangling'));
  symlinkSync('.github/workflows', join(dir, 'disguise'));
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  const refusals = {
    '../x': /outside/,
    '/inside/repo-2/x': /outside/,
    'out/x': /outside/,
    dangling: /leads nowhere/,
    '.git': /metadata/,
    'sub/.GIT/config': /metadata/,
    'disguise/new.yml': /`workflows` permission/,
    pipe: /not a regular file/,
    'file.txt/under': /^file\.txt\/under cannot be used: E/,
  };
  for (const [path, message] of Object.entries(refusals)) {
    await expect(edit({ command: 'create', path, file_text: 'x' })).rejects.toThrow(message);
  }
  expect(readdirSync(outside)).toEqual([]);
});

test('a read-only role can view but not write', async () => {
  const { edit } = toolsOn({ 'a/b.txt': 'one\ntwo\nthree\n' }, false);
  expect(await edit({ command: 'view', path: '.' })).toBe('a/');
  expect(await edit({ command: 'view', path: 'a/b.txt', view_range: [2, -1] })).toBe('2\ttwo\n3\tthree');
  await expect(edit({ command: 'create', path: 'c', file_text: '' })).rejects.toThrow('read-only');
});

test('a view is capped by size as well as by lines, and says how to go on', async () => {
  const { edit } = toolsOn({ 'one-line.json': 'x'.repeat(5e6), 'long.txt': 'line\n'.repeat(50_000) });
  expect((await edit({ command: 'view', path: 'one-line.json' })).length).toBeLessThan(2100);
  expect(await edit({ command: 'view', path: 'long.txt' })).toMatch(
    /50000 lines\. Go on with view_range \[\d{4}, -1\]\.\]$/,
  );
});

test('search keeps to the repository, honours its ignore file, and caps its answer', async () => {
  const { dir, search } = toolsOn({
    '.gitignore': 'dist',
    'dist/a.js': '--x',
    'a.js': '--x',
    '.ci/b.ts': '--x',
    many: 'y\n'.repeat(500),
  });
  const outside = tempDir();
  writeFiles(outside, { secret: '--x' });
  symlinkSync(outside, join(dir, 'out'));
  expect(await search({ pattern: '--x' })).toBe('.ci/b.ts:1:--x\na.js:1:--x');
  expect(await search({ pattern: '--x', glob: '*.ts' })).toBe('.ci/b.ts:1:--x');
  expect(await search({ pattern: '--x', glob: '.ci/**/*.ts' })).toBe('.ci/b.ts:1:--x');
  expect(await search({ pattern: 'absent' })).toBe('No matches.');
  expect((await search({ pattern: '^y' })).split('\n')).toHaveLength(101);
  await expect(search({ pattern: '(' })).rejects.toThrow('unclosed group');
});

test('a file in a submodule is refused, since it would never be committed', async () => {
  const { dir, edit } = toolsOn({});
  await expect(edit({ command: 'create', path: 'vendor/lib/a.js', file_text: '' })).rejects.toThrow(
    'vendor/lib is a submodule',
  );
  expect(readdirSync(dir)).toEqual([]);
});
