import { isLiteral, type Token } from './tokens.ts';

const NUMBER_SUFFIX = /(?<=[\d.])([iuf](8|16|32|64|128|size)|[lLfFdDn])$/;

/**
 * The values that some tokens write out, each in one form: a string without its quotes, a number with its sign and
 * without separators, and `true`, `false` or `null` however the language spells them.
 */
export function literals(tokens: Token[]): string[] {
  return tokens.flatMap((token, at) => {
    if (!isLiteral(token)) return [];
    const { kind, text } = token;
    if (kind === 'string') return text.slice(1, -1);
    if (kind === 'word') return /^(true|false)$/i.test(text) ? text.toLowerCase() : 'null';
    const digits = text.replaceAll('_', '');
    const sign = tokens[at - 1]?.text === '-' && !endsOperand(tokens[at - 2]) ? '-' : '';
    return sign + (/^0x/i.test(digits) ? digits.toLowerCase() : digits.replace(NUMBER_SUFFIX, ''));
  });
}

/** A minus after such a token subtracts. */
const endsOperand = (token: Token | undefined) =>
  token !== undefined &&
  (token.kind === 'mark' ? /^[)\]]$/.test(token.text) : !/^(return|case|else|in|assert|\$\{)$/.test(token.text));

/** The names among some tokens, keywords included. */
export const words = (tokens: Token[]): string[] =>
  tokens.flatMap((token) => (token.kind === 'word' && !isLiteral(token) ? token.text : []));

/** The fields of a text that holds a list, such as a line of CSV or a JSON array. */
export const fields = (text: string): string[] =>
  text.split(/[,|[\]\n]/).flatMap((field) => field.trim().replace(/^(['"])(.*)\1$/, '$2') || []);
