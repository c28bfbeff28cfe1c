import { distance } from 'fastest-levenshtein';

/** A key or a fixed word without what does not matter in it: `max_comments` is `maxComments`. */
export const foldSpelling = (word: string) =>
  word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '');

/** The one of `names` that `word` is most likely a slip for. */
export function nearest(word: string, names: string[]): string | undefined {
  const gap = (name: string) => distance(foldSpelling(name), foldSpelling(word).slice(0, 100));
  return names.filter((name) => gap(name) <= Math.min(2, name.length - 1)).sort((a, b) => gap(a) - gap(b))[0];
}
