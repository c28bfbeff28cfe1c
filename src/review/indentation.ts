/**
 * Reads the indentation of a suggestion, in any language. In YAML or Python a line at the wrong depth can still parse
 * and mean something else, so a parser would not find these mistakes.
 */

/** The lines of a file above a suggestion, those that it replaces, and those below it. */
export interface Surroundings {
  above: string[];
  replaced: string[];
  below: string[];
}

/** A line that ends a block or starts its next branch, and so stands left of the lines before it. */
const CLOSES = /^\s*([)\]}]|<\/|(else|elif|elsif|except|finally|rescue|ensure|when|case|end|fi|done|esac)\b)/;
/** A line that goes on with the expression above it. */
const CONTINUES = /^\s*([.?:+*/|&<>=]|(and|or|if|for|extends|implements|throws|where)\b.*[^:{]$)/;
/** A line that the next one may be nested in, by its first word or by its end. */
const OPENS =
  /^\s*([-*#]|\d+\.|\/\/|(if|unless|for|foreach|while|until|def|class|module|function|macro|begin|case|when|else|elseif|elsif|rescue|ensure)\b(?!:\s+\S))|([^\p{L}\p{N}_"')\]};\s]|\b(do|then|in|else))\s*((#|\/\/).*)?$|:\s+([&!]\S+|[|>]\d)$/u;
/** Strings and comments of several lines, in which indentation follows no rule. */
const FREE_TEXT = /("""|'''|`)[\s\S]*?\1|(?<=^|\s)\/\*[\s\S]*?\*\/|<<[-~]?['"]?([A-Z]+)[\s\S]*?\n\s*\2\b/g;

export const isBlank = (line: string) => line.trim() === '';
const indent = (line = '') => /^[ \t]*/.exec(line)?.[0] ?? '';
const depth = (line = '') => indent(line).length;
const nonBlank = (lines: string[]) => lines.filter((line) => !isBlank(line));
const minDepth = (lines: string[]) => Math.min(...nonBlank(lines).map((line) => depth(line)));
const isListItem = (line: string) => /^\s*- /.test(line);
const mayOpen = (line: string) => OPENS.test(line) || bracketBalance([line]) > 0;
const withoutFreeText = (lines: string[]) => lines.join('\n').replace(FREE_TEXT, '""').split('\n');
/** What a line names or calls. Two lines with the same key are taken for two versions of one line. */
const key = (line = '') => line.trim().split(/\s*[:=(]/)[0];

/** How many more brackets these lines open than they close. */
export function bracketBalance(lines: string[]): number {
  const code = lines.join('\n').replace(/(["'])(\\.|(?!\1)[^\\\n])*\1/g, '');
  return (code.match(/[([{]/g)?.length ?? 0) - (code.match(/[)\]}]/g)?.length ?? 0);
}

/** Shifts a suggestion so that it starts at the depth of the lines that it replaces. Undefined if its depth is unclear. */
export function reindent(lines: string[], { above, replaced }: Surroundings): string[] | undefined {
  const [first = '', old] = [nonBlank(lines)[0], nonBlank(replaced)[0]];
  if (old === undefined || indent(first) === indent(old)) return lines;
  return indent(first).startsWith(indent(old))
    ? shiftLeft(lines, nonBlank(replaced), nonBlank(above).at(-1) ?? '')
    : shiftRight(lines, nonBlank(replaced));
}

/** For a suggestion that starts deeper than the lines that it replaces. `previous` is the line above them. */
function shiftLeft(lines: string[], replaced: string[], previous: string): string[] | undefined {
  const [first = '', ...rest] = nonBlank(lines);
  const [old = ''] = replaced;
  if ((CLOSES.test(old) && !CLOSES.test(first)) || (CONTINUES.test(first) && !CONTINUES.test(old))) return lines;
  if (depth(previous) >= depth(first) || (mayOpen(previous) && depth(previous) >= depth(old))) {
    // It would join the block above. That is plainly meant only if it keeps a line or returns to the old depth.
    const returns = key(first) !== key(old) && rest.some((line) => depth(line) === depth(old));
    return returns || replaced.includes(first) ? lines : undefined;
  }
  const excess = indent(first).slice(depth(old));
  if (!rest.every((line) => line.startsWith(excess))) return undefined;
  return lines.map((line) => (isBlank(line) ? line : line.slice(excess.length)));
}

/** For a suggestion that starts less deep than the lines that it replaces. */
function shiftRight(lines: string[], replaced: string[]): string[] | undefined {
  const [first = '', ...rest] = nonBlank(lines);
  const [old = ''] = replaced;
  if (replaced.includes(first) || (CLOSES.test(first) && !CLOSES.test(old))) return lines;
  if (depth(first) > 0) return undefined;

  const [next = ''] = rest;
  const opens = rest.length > 0 && !isListItem(next) && (/([:{[(]|\b(do|then))\s*$/.test(first) || isListItem(first));
  if (opens && depth(next) === 0 && first.trimEnd().endsWith(':')) return undefined;
  // Either the text was trimmed, which costs only its first line the indent, or all of it was written from the margin.
  const wasTrimmed = minDepth(rest) >= Math.max(1, minDepth(replaced)) && !(opens && depth(next) <= depth(old));
  const start = lines.indexOf(first);
  return lines.map((line, index) => (isBlank(line) || (wasTrimmed && index !== start) ? line : indent(old) + line));
}

/** Whether every line of a suggestion stands at a depth that its author can have meant. */
export function isWellIndented(suggestion: string[], { above, replaced, below }: Surroundings): boolean {
  const [lines, old] = [withoutFreeText(suggestion), nonBlank(withoutFreeText(replaced))];
  const inFile = (middle: string[]) => [...nonBlank(above).slice(-1), ...middle, ...nonBlank(below).slice(0, 1)];
  return (
    !movesLines(nonBlank(lines), old) &&
    !leavesBlock(lines, old, above) &&
    countBadSteps(inFile(nonBlank(lines))) <= countBadSteps(inFile(old))
  );
}

/** Whether a suggestion rewrites its lines one for one, and yet puts one of them at another depth. */
function movesLines(lines: string[], old: string[]): boolean {
  const isOneForOne = lines.length === old.length && lines.every((line, index) => key(line) === key(old[index]));
  return isOneForOne && lines.some((line, index) => indent(line) !== indent(old[index]));
}

/** Whether a line stands left of all the replaced lines, although it neither closes a block nor starts a new section. */
function leavesBlock(lines: string[], old: string[], above: string[]): boolean {
  let floor = old.length > 0 ? minDepth(old) : 0;
  for (const [index, line] of lines.entries()) {
    // Preprocessor lines stand at the margin wherever they are.
    if (isBlank(line) || depth(line) >= floor || /^#[a-z]/.test(line)) continue;
    const before = lines.slice(0, index);
    const opener = nonBlank([...above, ...before]).findLast((other) => depth(other) <= depth(line)) ?? '';
    const hasNoBranch = /^\s*(async def|def|class)\b/.test(opener) && line.trimEnd().endsWith(':');
    const closes = CLOSES.test(line) && !hasNoBranch && bracketBalance(before) <= 0;
    const startsSection =
      index > 0 && isBlank(lines[index - 1] ?? '') && !old.some((other) => key(other) === key(line));
    if (depth(opener) !== depth(line) || !(closes || startsSection)) return true;
    floor = depth(line);
  }
  return false;
}

/** Counts the lines that are nested in a line which opens nothing, or are not nested in a line which needs a body. */
function countBadSteps(lines: string[]): number {
  return lines.slice(1).filter((line, index) => {
    const previous = lines[index] ?? '';
    if (depth(line) <= depth(previous))
      return /^\s*(if|elif|else|for|while|try|except|with|def)\b.*:\s*$/.test(previous);
    const isMakeRule = /^\S.*:/.test(previous) && line.startsWith('\t');
    return !mayOpen(previous) && !CONTINUES.test(line) && !isMakeRule && !/^#[a-z]/.test(previous);
  }).length;
}
