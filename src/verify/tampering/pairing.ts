/**
 * Pairs old items with new ones, by each key in turn, so that the surest likeness is used first. An item whose key is
 * undefined is not paired in that round.
 */
export function pairUp<T>(old: T[], fresh: T[], keys: ((item: T) => string | undefined)[]) {
  const pairs = new Map<T, T>();
  const taken = new Set<T>();
  for (const toKey of keys) {
    const waiting = Map.groupBy(fresh.filter((item) => !taken.has(item)).reverse(), toKey);
    waiting.delete(undefined);
    for (const item of old.filter((candidate) => !pairs.has(candidate))) {
      const match = waiting.get(toKey(item))?.pop();
      if (match === undefined) continue;
      pairs.set(item, match);
      taken.add(match);
    }
  }
  return { pairs, lost: old.filter((item) => !pairs.has(item)), gained: fresh.filter((item) => !taken.has(item)) };
}
