/** A leaf of a syntax tree. A string is one token, followed by those of any code inside it. */
export interface Token {
  kind: 'word' | 'number' | 'string' | 'mark';
  /** For a string, its content between double quotes, however it was quoted. */
  text: string;
  line: number;
}

/** The indices of a first and a last token. */
export interface Span {
  first: number;
  last: number;
}

export const isLiteral = ({ kind, text }: Token): boolean =>
  kind === 'string' || kind === 'number' || /^([tT]rue|[fF]alse|null|nullptr|None|nil|undefined)$/.test(text);

/** The same text however a formatter lays the tokens out. */
export function fingerprint(tokens: Token[]): string {
  return tokens
    .filter(({ kind, text }) => kind !== 'mark' || !',;()\\'.includes(text))
    .map(({ kind, text }, at, all) => {
      if (kind === 'number') return text.toLowerCase().replaceAll('_', '');
      return kind === 'string' && all[at + 1]?.text === ':' ? text.slice(1, -1) : text;
    })
    .join(' ');
}

/** The same text whatever its variables and functions are called. */
export const shape = (tokens: Token[]): string =>
  fingerprint(tokens.map((token) => (token.kind === 'word' && !isLiteral(token) ? { ...token, text: '_' } : token)));
