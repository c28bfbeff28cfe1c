import { withoutInvisible } from './hidden.ts';

/** At most about `limit` characters, cut in the middle, where logs and long texts say least. */
export function keepEnds(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [head, tail] = [takeStart(text, limit / 3), takeEnd(text, (limit * 2) / 3)];
  const omitted = text.length - head.length - tail.length;
  return omitted > 0 ? `${head}\n[… ${omitted} characters left out …]\n${tail}`.toWellFormed() : text;
}

/** One line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const line = text.replace(/(?:\\\n|[\s\p{Cc}])+/gu, ' ').trim();
  return (line.length <= limit ? line : `${takeStart(line, limit - 1)}…`).toWellFormed();
}

/** Whether two names differ in nothing but letter case, spacing and width, as `Agent` and `ａｇｅｎｔ` do. */
export function sameName(one: string, other: string): boolean {
  const bare = (name: string) =>
    withoutInvisible(name)
      .normalize('NFKC')
      .replace(/\s|\ufe0f/g, '')
      .toUpperCase()
      .toLowerCase();
  return bare(one) === bare(other);
}

/** An amount with its noun, such as "1 file" or "1,200 files". */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString('en')} ${amount === 1 ? noun : plural}`;
}

/** Marks a log whose start was cut off. */
export const EARLIER_OUTPUT = '[… earlier output left out …]';

const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });
/**
 * How far back a character's start is looked for. It is longer than any that people write, and segmenting a whole log
 * would be slow.
 */
const REACH = 32;

/** The start of the character at `index`, so that a cut parts no surrogate pair, accent or emoji. */
function boundary(text: string, index: number): number {
  if (index <= 0 || index >= text.length) return Math.min(Math.max(index, 0), text.length);
  const from = Math.max(0, index - REACH);
  const start = graphemes.segment(text.slice(from, index + 2)).containing(index - from)?.index ?? 0;
  return start > 0 || from === 0 ? from + start : index - Number((text.codePointAt(index - 1) ?? 0) > 0xffff);
}

/** The first `length` code units or a few less. */
export const takeStart = (text: string, length: number) => text.slice(0, boundary(text, Math.floor(length)));

/** The last `length` code units or a few more. */
export const takeEnd = (text: string, length: number) => text.slice(boundary(text, text.length - Math.ceil(length)));
