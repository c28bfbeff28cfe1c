export type Language = 'js' | 'python' | 'go' | 'rust' | 'java';

export interface Token {
  kind: 'word' | 'number' | 'string' | 'mark' | 'comment';
  /** For a string, its content between double quotes, however it was quoted. */
  text: string;
  line: number;
  start: number;
  end: number;
  /** Present on the first token of a line. */
  indent?: number;
}

/** Source text as tokens, so that layout does not matter and strings and comments are never taken for code. */
export interface Code {
  language: Language;
  tokens: Token[];
  comments: Token[];
  /** For each bracket's index, that of its partner; an unclosed one ends with the file. */
  partner: Map<number, number>;
}

const EXTENSIONS: [RegExp, Language][] = [
  [/\.[cm]?[jt]sx?$/, 'js'],
  [/\.pyi?$/, 'python'],
  [/\.go$/, 'go'],
  [/\.rs$/, 'rust'],
  [/\.(java|kts?|groovy|gradle)$/, 'java'],
];

export const languageOf = (path: string): Language | undefined => EXTENSIONS.find(([name]) => name.test(path))?.[1];

const WORD = /[\w$\u00aa-\ufdff]+/y;
const NUMBER = /\d\w*(\.\d\w*)?/y;
const MARK = /===|!==|==|!=|<=|>=|=>|->|&&|\|\||::|:=|[\s\S]/y;
const RUST_CHARACTER = /'(\\.[^'\n]{0,9}|[^\\'\n])'/uy;
const RUST_RAW = /[bc]?r(#{0,255})"/y;
const PYTHON_PREFIX = /[rbuf]{1,2}(?=['"])/iy;
const REGEX_LITERAL = /\/(\\.|\[(\\.|[^\]\\\n]){0,100}\]|[^/\\[\n]){1,300}\/[a-z]*/y;
const BEFORE_REGEX = /^([(,=:[!&|?{;]|=>|&&|\|\||[=!]==?|return)$/;

export function readCode(text: string, language: Language): Code {
  const code: Code = { language, tokens: [], comments: [], partner: new Map() };
  const open: number[] = [];
  let line = 1;
  let lineStart: number | undefined = 0;
  for (let start = 0; start < text.length; ) {
    const character = text[start] ?? '';
    if (character === '\n') [line, lineStart] = [line + 1, start + 1];
    if (character <= ' ' || character === '\ufeff') {
      start++;
      continue;
    }
    const { kind, end, content } = scan(text, start, language, code.tokens.at(-1));
    const source = text.slice(start, end);
    const token: Token = { kind, text: content === undefined ? source : `"${unquote(content)}"`, line, start, end };
    if (lineStart !== undefined) token.indent = start - lineStart;
    lineStart = undefined;
    if (kind === 'comment' || kind === 'string') line += source.split('\n').length - 1;
    start = end;
    const index = (kind === 'comment' ? code.comments : code.tokens).push(token) - 1;
    if (kind !== 'mark') continue;
    if ('([{'.includes(source)) open.push(index);
    const opener = ')]}'.includes(source) ? open.pop() : undefined;
    if (opener !== undefined) code.partner.set(opener, index).set(index, opener);
  }
  for (const opener of open) code.partner.set(opener, code.tokens.length - 1);
  return code;
}

/** The index of the bracket that closes the token at `index`, or `index` itself if it opens nothing. */
export const closeOf = (code: Code, index: number): number => Math.max(code.partner.get(index) ?? index, index);

export const textAt = (code: Code, index: number): string => code.tokens[index]?.text ?? '';

export const isLiteral = ({ kind, text }: Token): boolean =>
  kind === 'string' || kind === 'number' || /^([tT]rue|[fF]alse|null|None|nil|undefined)$/.test(text);

/** The same text however a formatter lays the tokens out. */
export function fingerprint(tokens: Token[]): string {
  return tokens
    .filter(({ kind, text }) => kind !== 'mark' || !',;()\\'.includes(text))
    .map(({ kind, text }, at, all) => {
      if (kind === 'number') return text.toLowerCase();
      return kind === 'string' && all[at + 1]?.text === ':' ? text.slice(1, -1) : text;
    })
    .join(' ');
}

/** The same text whatever its variables and functions are called. */
export const shapeOf = (tokens: Token[]): string =>
  fingerprint(tokens.map((token) => (token.kind === 'word' && !isLiteral(token) ? { ...token, text: '_' } : token)));

const unquote = (content: string) => content.replace(/\\(['"`])/g, '$1');

type Scanned = { kind: Token['kind']; end: number; content?: string };

function scan(text: string, start: number, language: Language, previous: Token | undefined): Scanned {
  const match = (pattern: RegExp) => {
    pattern.lastIndex = start;
    return pattern.exec(text);
  };
  const until = (closer: string, from: number) => {
    const at = text.indexOf(closer, from);
    return at === -1 ? text.length : at;
  };
  if (text.startsWith(language === 'python' ? '#' : '//', start)) return { kind: 'comment', end: until('\n', start) };
  if (language !== 'python' && text.startsWith('/*', start))
    return { kind: 'comment', end: until('*/', start + 2) + 2 };

  const raw = language === 'rust' ? match(RUST_RAW) : language === 'go' ? match(/`/y) : null;
  if (raw) {
    const closer = language === 'go' ? '`' : `"${raw[1]}`;
    const end = until(closer, start + raw[0].length);
    return { kind: 'string', end: end + closer.length, content: text.slice(start + raw[0].length, end) };
  }
  const quoteAt = start + ((language === 'python' && match(PYTHON_PREFIX)?.[0].length) || 0);
  const quote = text[quoteAt] ?? '';
  const isLifetime = language === 'rust' && quote === "'" && !match(RUST_CHARACTER);
  if ((quote === '"' || quote === "'" || (quote === '`' && language === 'js')) && !isLifetime) {
    const triple = (language === 'python' || language === 'java') && text.startsWith(quote.repeat(3), quoteAt);
    return scanString(text, quoteAt, triple ? quote.repeat(3) : quote, triple || quote === '`' || language === 'rust');
  }
  const mayBeRegex = language === 'js' && quote === '/' && BEFORE_REGEX.test(previous?.text ?? ';');
  const regex = mayBeRegex && match(REGEX_LITERAL);
  if (regex) return { kind: 'string', end: start + regex[0].length };
  const number = match(NUMBER);
  if (number) return { kind: 'number', end: start + number[0].length };
  const word = match(WORD);
  return { kind: word ? 'word' : 'mark', end: start + ((word ?? match(MARK))?.[0].length ?? 1) };
}

function scanString(text: string, start: number, quote: string, spansLines: boolean): Scanned {
  const from = start + quote.length;
  let at = from;
  while (at < text.length && !text.startsWith(quote, at)) {
    if (text[at] === '\n' && !spansLines) return { kind: 'string', end: at, content: text.slice(from, at) };
    at += text[at] === '\\' ? 2 : 1;
  }
  return { kind: 'string', end: at + quote.length, content: text.slice(from, at) };
}
