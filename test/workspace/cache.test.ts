import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { Cache } from '../../src/workspace/cache.ts';
import { tempDir } from '../support/git-repo.ts';

const SIZE = 100_000;
const fill = (dir) => writeFile(join(dir, 'data'), 'x'.repeat(SIZE));

/** Each call is another holder, as another process would be. */
function shared(entries) {
  const dir = tempDir();
  const open = () => new Cache(dir, (entries + 0.5) * SIZE);
  const briefly = async (work) => {
    const cache = open();
    const result = await work(cache);
    await cache.release();
    return result;
  };
  const put = (key) => briefly((cache) => cache.put(key, key, fill));
  const has = async (key) => Boolean(await briefly((cache) => cache.get(key, z.string())));
  return { dir, open, put, has };
}

test('the least recently used entry goes first', async () => {
  const { dir, put, has } = shared(2);
  for (const key of ['a', 'b']) utimesSync(join(dir, (await put(key)).id), 1000, 1000);
  await has('a');
  await put('c');
  expect([await has('a'), await has('b'), await has('c')]).toEqual([true, false, true]);
});

test('an entry in use outlives the limit, until its holder dies', async () => {
  const { dir, open, put } = shared(0);
  const entry = await open().put('a', 'a', fill);
  await put('b');
  expect(readdirSync(dir)).toEqual([entry.id]);
  const leases = join(dir, entry.id, 'leases');
  utimesSync(join(leases, readdirSync(leases)[0]), 1000, 1000);
  await put('c');
  expect(readdirSync(dir)).toEqual([]);
});

test('holders that race to fill, read and evict only ever see whole entries', async () => {
  const { open } = shared(1);
  const work = async (_, holder) => {
    for (let round = 0; round < 8; round++) {
      const cache = open();
      const key = String((holder + round) % 3);
      const entry = (await cache.get(key, z.string())) ?? (await cache.put(key, key, fill));
      expect([entry.value, readFileSync(join(entry.dir, 'data')).length]).toEqual([key, SIZE]);
      await cache.release();
    }
  };
  await Promise.all(Array.from({ length: 6 }, work));
});

test('an entry that could not be filled leaves nothing', async () => {
  const { dir, open } = shared(1);
  await expect(open().put('a', 'a', () => Promise.reject(new Error('Disk full.')))).rejects.toThrow('Disk full.');
  expect(readdirSync(dir)).toEqual([]);
});

test('an entry of another shape, or over a week old, is a miss', async () => {
  const { open, put, has } = shared(1);
  await put('a');
  expect(await open().get('a', z.number())).toBeUndefined();
  expect(await has('a')).toBe(true);
  vi.setSystemTime(Date.now() + 8 * 24 * 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await has('a')).toBe(false);
});
