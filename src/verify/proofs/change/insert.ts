import type { Insertion } from '../../../ecosystems/shared/edits.ts';

/** Makes insertions, which are given outermost first. At one offset, what is open closes before anything else begins. */
export function insert(text: string, insertions: Insertion[]): string {
  const closers = insertions.flatMap(({ close }) => close ?? []).reverse();
  let [result, from] = ['', 0];
  for (const piece of [...closers, ...insertions].sort((a, b) => a.at - b.at)) {
    result += text.slice(from, piece.at) + piece.text;
    from = piece.at;
  }
  return result + text.slice(from);
}
