import type { Code } from './tokens.ts';

/**
 * Finds patterns in code written without spaces, comments or long strings: `it . skip ('a b')` reads `it.skip("")`.
 * Two words stay a space apart. Gives each match's text and the index of its first token.
 */
export function searcher(code: Code): (pattern: RegExp) => { text: string; at: number }[] {
  const starts: number[] = [];
  let flat = '';
  let afterWord = false;
  for (const { kind, text } of code.tokens) {
    const isWord = kind === 'word' || kind === 'number';
    if (isWord && afterWord) flat += ' ';
    starts.push(flat.length);
    flat += kind === 'string' && !/^"[\w:./]{1,30}"$/.test(text) ? '""' : text;
    afterWord = isWord;
  }
  return (pattern) => {
    let at = 0;
    return [...flat.matchAll(pattern)].map(({ 0: text, index }) => {
      while ((starts[at + 1] ?? Number.POSITIVE_INFINITY) <= index) at++;
      return { text, at };
    });
  };
}

/** One pattern that finds any of these. */
export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'g');
