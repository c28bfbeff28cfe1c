import { parse, walk } from '../../../syntax/parser.ts';
import { quote } from '../../../text/quote.ts';

/**
 * What stands in a text for a value that the reader does not have:
 * - `late`: a variable of the shell holds it when the step runs.
 * - `secret`: it is empty, as on a pull request from a fork.
 * - `ordinary`: a title, a branch or an author. It equals nothing that a workflow compares it with.
 * - `unknown`: it could be anything.
 */
type Kind = 'late' | 'secret' | 'ordinary' | 'unknown';

/** No script or variable can hold a NUL, so no real text looks like this. */
const PLACEHOLDER = /\0(?:(late):([A-Za-z_]\w*)|(secret|ordinary|unknown):([^\0]*))\0/g;

export const placeholder = (kind: Kind, name: string): string => `\0${kind}:${name.replaceAll('\0', '')}\0`;

export const WORKSPACE = placeholder('late', 'GITHUB_WORKSPACE');

/** The names in a text's placeholders of these kinds. */
export function namesIn(text: string, ...kinds: Kind[]): string[] {
  return [...text.matchAll(PLACEHOLDER)].flatMap(([, late, variable, kind = late, name = variable]) =>
    name !== undefined && kinds.some((wanted) => wanted === kind) ? name : [],
  );
}

export const isKnown = (text: string): boolean => !text.includes('\0');

/** A text with its secrets empty, and its other placeholders as they were. */
export const withoutSecrets = (text: string): string =>
  text.replace(PLACEHOLDER, (whole, _late, _variable, kind) => (kind === 'secret' ? '' : whole));

/** A text as people should see it, with a `…` for each placeholder. */
export const forDisplay = (text: string): string => text.replace(PLACEHOLDER, '…').replaceAll('\0', '');

/** A script that reads each late value from its variable. Other placeholders are dropped. */
export function toScript(text: string, isInQuotes = singleQuoted(text)): string {
  const expand = (_whole: string, _late: string, variable: string | undefined, _k: string, _n: string, at: number) => {
    if (!variable) return '';
    return isInQuotes(at) ? `'"\${${variable}}"'` : `\${${variable}}`;
  };
  return text.replace(PLACEHOLDER, expand).replaceAll('\0', '');
}

/** A text as one word of shell, in which only the late values are expanded. */
export const toWord = (text: string): string => toScript(quote(text), () => true);

function singleQuoted(script: string): (offset: number) => boolean {
  const masked = script.replace(PLACEHOLDER, (whole) => 'x'.repeat(whole.length));
  const root = isKnown(script) ? undefined : parse('bash', masked)?.root;
  const isQuoted = new Uint8Array(root ? script.length : 0);
  for (const { type, start, end } of root ? walk(root) : []) if (type === 'raw_string') isQuoted.fill(1, start, end);
  return (offset) => isQuoted[offset] === 1;
}
