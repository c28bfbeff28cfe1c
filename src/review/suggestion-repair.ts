import type { Finding } from './finding.ts';

const indent = (line = '') => /^[ \t]*/.exec(line)?.[0] ?? '';
const isBlank = (line: string) => line.trim() === '';
const hasWord = (line: string) => /[\p{L}\p{N}]/u.test(line);
const filled = (lines: string[]) => lines.filter((line) => !isBlank(line));
const trimmed = (lines: string[]) => lines.map((line) => line.trim()).join('\n');
const exact = (lines: string[]) => lines.map((line) => line.trimEnd()).join('\n');
const shallowest = (lines: string[]) => Math.min(...filled(lines).map((line) => indent(line).length));

/** How many more brackets these lines open than they close. */
function balance(lines: string[]): number {
  const code = lines.join('\n').replace(/(["'])(\\.|(?!\1)[^\\\n])*\1/g, '');
  return (code.match(/[([{]/g)?.length ?? 0) - (code.match(/[)\]}]/g)?.length ?? 0);
}

/**
 * A finding's suggestion as it must be for GitHub's button to do what was meant: with the indentation that it lost, and
 * without the neighbouring lines that it repeats. Nothing if what was meant is not clear.
 */
export function repairSuggestion({ line, endLine = line, suggestion }: Finding, source: string): string | undefined {
  const file = source.split(/\r?\n/);
  const given = suggestion?.replace(/\r?\n$/, '').split(/\r?\n/) ?? [];
  const [above, replaced, below] = [file.slice(0, line - 1), file.slice(line - 1, endLine), file.slice(endLine)];
  // One that only moves its lines left or right is about their indentation.
  if (given.every(isBlank) || replaced.length === 0 || trimmed(given) === trimmed(replaced)) return suggestion;

  const [lead = 0] = overlaps(
    given,
    replaced,
    (lines, size) => trimmed(lines.slice(0, size)) === trimmed(above.slice(-size)),
  );
  const context = [...(lead > 0 ? above.slice(-lead) : []), ...replaced];
  const indented = reindent(given, filled(context));
  const lines = indented && withoutRepeats(indented, above, replaced, below);
  if (!lines) return undefined;
  return exact(lines) === exact(given) ? suggestion : lines.join('\n') + (/\r?\n$/.exec(suggestion ?? '')?.[0] ?? '');
}

/** The numbers of lines, largest first, for which `repeats` holds of a suggestion but not of the lines that it replaces. */
function overlaps(given: string[], replaced: string[], repeats: (lines: string[], size: number) => boolean): number[] {
  const sizes = given.map((_, index) => given.length - index);
  return sizes.filter((size) => repeats(given, size) && !(size <= replaced.length && repeats(replaced, size)));
}

/** `context` holds the file's lines that the suggestion stands for. */
function reindent(given: string[], context: string[]): string[] | undefined {
  const [first = '', ...rest] = filled(given);
  const [has, wanted] = [indent(first), indent(context[0])];
  const isOutdented = /^\s*([)\]}]|(else|elif|except|finally)\b)/;
  if (has.startsWith(wanted) || context.includes(first)) return given;
  if (isOutdented.test(first) && !isOutdented.test(context[0] ?? '')) return given;
  if (has !== '') return undefined;

  const [next = ''] = rest;
  const isItem = (line: string) => /^\s*- /.test(line);
  const opens = rest.length > 0 && !isItem(next) && (/([:{[(]|\b(do|then))\s*$/.test(first) || isItem(first));
  if (opens && indent(next) === '' && first.trimEnd().endsWith(':')) return undefined;
  // Either the text was trimmed, which costs only its first line the indent, or all of it was written from the margin.
  const isTrimmed =
    shallowest(rest) >= Math.max(1, shallowest(context)) && !(opens && indent(next).length <= wanted.length);
  const start = given.indexOf(first);
  return given.map((line, index) => (isBlank(line) || (isTrimmed && index !== start) ? line : wanted + line));
}

/** A closing bracket may rightly equal the next line, so lines are dropped only where the brackets then add up. */
function withoutRepeats(given: string[], above: string[], replaced: string[], below: string[]): string[] | undefined {
  const leads = overlaps(given, replaced, (lines, size) => exact(lines.slice(0, size)) === exact(above.slice(-size)));
  const tails = overlaps(given, replaced, (lines, size) => exact(lines.slice(-size)) === exact(below.slice(0, size)));
  const repeated = [...given.slice(0, leads[0] ?? 0), ...given.slice(given.length - (tails[0] ?? 0))];
  if (repeated.every(isBlank)) return given;
  const cut = [...leads, 0]
    .flatMap((lead) => [...tails, 0].map((tail) => given.slice(lead, given.length - tail)))
    .sort((a, b) => a.length - b.length)
    .find((lines) => balance(lines) === balance(replaced));
  if (!cut || cut.every(isBlank)) return undefined;
  return cut.length === given.length && repeated.some(hasWord) ? undefined : cut;
}
