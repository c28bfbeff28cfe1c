export const EARLIER_OUTPUT = '[… earlier output left out …]';

const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });
/** Longer than any character that people write. Segmenting a whole log would be slow. */
const REACH = 32;

/** The start of the character at `index`, so that a cut parts no surrogate pair, accent or emoji. */
function boundary(text: string, index: number): number {
  if (index <= 0 || index >= text.length) return Math.min(Math.max(index, 0), text.length);
  const from = Math.max(0, index - REACH);
  const start = graphemes.segment(text.slice(from, index + 2)).containing(index - from)?.index ?? 0;
  return start > 0 || from === 0 ? from + start : index - Number((text.codePointAt(index - 1) ?? 0) > 0xffff);
}

/** The first `length` code units or a few less. */
export const startOf = (text: string, length: number) => text.slice(0, boundary(text, Math.floor(length)));

/** The last `length` code units or a few more. */
export const endOf = (text: string, length: number) => text.slice(boundary(text, text.length - Math.ceil(length)));
