import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderOf, newFolders, opened } from './sandbox-setup.ts';

describe.each([
  { kind: 'confined', off: false },
  { kind: 'unconfined', off: true },
])('$kind', ({ off }) => {
  test('writes to a layer are kept, and reach neither its source nor another checkout', async () => {
    const source = folderOf({ 'pkg/kept': 'cached', 'pkg/removed': '' });
    const { folders, run, output } = await opened({ off });
    const other = newFolders();
    for (const { layers, dir } of [folders, other]) layers.push({ source, at: join(dir, 'a b:c/deps') });

    expect((await run('cd a*/deps/pkg && printf +mine >>kept && rm removed && touch added')).exitCode).toBe(0);
    const show = 'cd a*/deps/pkg; ls; cat kept';
    expect(await output(show)).toBe('added\nkept\ncached+mine');
    expect(await output(show, { readOnly: true })).toBe('added\nkept\ncached+mine');
    expect(await output(show, { folders: other })).toBe('kept\nremoved\ncached');
    expect(readdirSync(join(source, 'pkg'))).toEqual(['kept', 'removed']);
    expect(readFileSync(join(source, 'pkg/kept'), 'utf8')).toBe('cached');
  });

  test('layers can be added later: under HOME, inside another, of one file, and over existing files', async () => {
    const { folders, output } = await opened({ off }, newFolders({ 'vendor/tracked': 'tracked ' }));
    folders.layers.push({ source: folderOf({ a: 'home ' }), at: join(folders.home, '.cache') });
    expect(await output('cat ~/.cache/a')).toBe('home');
    folders.layers.push(
      { source: folderOf({ b: 'nested ' }), at: join(folders.home, '.cache/x/y') },
      { source: join(folderOf({ c: 'file ' }), 'c'), at: join(folders.dir, 'c') },
      { source: folderOf({ tracked: 'stale', d: 'merged' }), at: join(folders.dir, 'vendor') },
    );
    expect(await output('cat ~/.cache/{a,x/y/b} c vendor/{tracked,d}')).toBe('home nested file tracked merged');
  });

  test('a layer is never placed through a link', async () => {
    const outside = folderOf({});
    const source = folderOf({ 'sub/file': '' });
    const { folders, run } = await opened({ off }, newFolders({ 'vendor/tracked': '' }));
    for (const at of ['packages', 'deps', 'vendor/sub']) symlinkSync(outside, join(folders.dir, at));
    for (const at of ['packages/deps', 'deps', 'vendor', 'later/deps'])
      folders.layers.push({ source, at: join(folders.dir, at) });
    await run('true');
    rmSync(join(folders.dir, 'later'), { recursive: true });
    symlinkSync(outside, join(folders.dir, 'later'));
    expect((await run('true')).exitCode).toBe(0);
    expect(readdirSync(outside)).toEqual([]);
  });
});

test('a layer outside the checkout and home is refused', async () => {
  const { folders, run } = await opened({ off: true });
  folders.layers.push({ source: folderOf({}), at: join(folders.dir, '../elsewhere') });
  await expect(run('true')).rejects.toThrow('outside');
});

test('a read-only command leaves no trace in a layer', async () => {
  const { folders, run, output } = await opened();
  folders.layers.push({ source: folderOf({ a: '' }), at: join(folders.dir, 'deps') });
  await run('touch deps/b; rm deps/a', { readOnly: true });
  expect(await output('ls deps')).toBe('a');
});
