import { expect, test } from 'vitest';
import { LruMap } from '../../src/dashboard/lru-map.ts';

test('what was set longest ago is forgotten first', () => {
  const recent = new LruMap(2).set('a', 1).set('b', 2).set('a', 3).set('c', 4);
  expect(Object.fromEntries(recent)).toEqual({ a: 3, c: 4 });
});
