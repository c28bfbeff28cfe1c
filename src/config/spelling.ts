import { distance } from 'fastest-levenshtein';

/** A word without its case, spaces, dashes and underscores, so that `max_comments` equals `maxComments`. */
export const foldSpelling = (word: string) =>
  word
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '');

/** The name that `word` is most likely a misspelling of, if any is close. */
export function nearest(word: string, names: string[]): string | undefined {
  const edits = (name: string) => distance(foldSpelling(name), foldSpelling(word).slice(0, 100));
  return names.filter((name) => edits(name) <= Math.min(2, name.length - 1)).sort((a, b) => edits(a) - edits(b))[0];
}
