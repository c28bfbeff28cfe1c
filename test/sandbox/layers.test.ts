import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderOf, newPlace, opened } from './places.ts';

describe.each([
  { kind: 'confined', off: false },
  { kind: 'unconfined', off: true },
])('$kind', ({ off }) => {
  test('writes to a layer last for the place, and reach neither its source nor another place', async () => {
    const source = folderOf({ 'pkg/kept': 'cached', 'pkg/removed': '' });
    const { place, run, output } = await opened({ off });
    const other = newPlace();
    for (const { layers, dir } of [place, other]) layers.push({ source, at: join(dir, 'a b:c/deps') });

    expect((await run('cd a*/deps/pkg && printf +mine >>kept && rm removed && touch added')).exitCode).toBe(0);
    const show = 'cd a*/deps/pkg; ls; cat kept';
    expect(await output(show)).toBe('added\nkept\ncached+mine');
    expect(await output(show, { readOnly: true })).toBe('added\nkept\ncached+mine');
    expect(await output(show, { place: other })).toBe('kept\nremoved\ncached');
    expect(readdirSync(join(source, 'pkg'))).toEqual(['kept', 'removed']);
    expect(readFileSync(join(source, 'pkg/kept'), 'utf8')).toBe('cached');
  });

  test('layers can be added later: under HOME, inside another, of one file, and over existing files', async () => {
    const { place, output } = await opened({ off }, newPlace({ 'vendor/tracked': 'tracked ' }));
    place.layers.push({ source: folderOf({ a: 'home ' }), at: join(place.home, '.cache') });
    expect(await output('cat ~/.cache/a')).toBe('home');
    place.layers.push(
      { source: folderOf({ b: 'nested ' }), at: join(place.home, '.cache/x/y') },
      { source: join(folderOf({ c: 'file ' }), 'c'), at: join(place.dir, 'c') },
      { source: folderOf({ tracked: 'stale', d: 'merged' }), at: join(place.dir, 'vendor') },
    );
    expect(await output('cat ~/.cache/{a,x/y/b} c vendor/{tracked,d}')).toBe('home nested file tracked merged');
  });

  test('a layer is never placed through a link', async () => {
    const outside = folderOf({});
    const source = folderOf({ 'sub/file': '' });
    const { place, run } = await opened({ off }, newPlace({ 'vendor/tracked': '' }));
    for (const at of ['packages', 'deps', 'vendor/sub']) symlinkSync(outside, join(place.dir, at));
    for (const at of ['packages/deps', 'deps', 'vendor', 'later/deps'])
      place.layers.push({ source, at: join(place.dir, at) });
    await run('true');
    rmSync(join(place.dir, 'later'), { recursive: true });
    symlinkSync(outside, join(place.dir, 'later'));
    expect((await run('true')).exitCode).toBe(0);
    expect(readdirSync(outside)).toEqual([]);
  });
});

test('a layer outside its place is refused', async () => {
  const { place, run } = await opened({ off: true });
  place.layers.push({ source: folderOf({}), at: join(place.dir, '../elsewhere') });
  await expect(run('true')).rejects.toThrow('outside');
});

test('a read-only command leaves no trace in a layer', async () => {
  const { place, run, output } = await opened();
  place.layers.push({ source: folderOf({ a: '' }), at: join(place.dir, 'deps') });
  await run('touch deps/b; rm deps/a', { readOnly: true });
  expect(await output('ls deps')).toBe('a');
});
