/** Replaces the characters from `start` up to `end` by `text`. */
export type TextEdit = [start: number, end: number, text: string];

interface Span {
  kind: 'span' | 'fence' | 'comment';
  start: number;
  end: number;
}

const LIST_MARKER = String.raw`(?:[-+*]|\d{1,9}[.)])[ \t]`;
const FENCE = String.raw`(?<lead>[ \t]*(?:${LIST_MARKER}[ \t]*){0,9})(?<fence>\x60{3,}(?![^\n]*\x60)|~{3,})`;
const TOKEN = new RegExp(
  String.raw`(?<![^\n])(?:${FENCE}|(?<html> {0,3})(?=<\/?[a-z][a-z\d-]*[\s/>]))|\\[\\\x60<]|\x60+|<!--`,
  'gi',
);
const PARAGRAPH_END = new RegExp(String.raw`\n[ \t]*(?:\n|[>|]|<[!?/a-z]|#{1,6} |${LIST_MARKER}|\x60{3}|~{3})`, 'gi');

/** Where a pattern next matches, for offsets that only grow, without reading any text twice. */
export function finder(text: string, pattern: RegExp): (from: number) => number {
  const search = new RegExp(pattern, 'gi');
  let found = -1;
  return (from) => {
    if (found < from) {
      search.lastIndex = from;
      found = search.exec(text)?.index ?? text.length;
    }
    return found;
  };
}

/** The code and the HTML comments in Markdown, in linear time: a full parser can be made to take minutes. */
export function findSpans(text: string): Span[] {
  const paragraphEnd = finder(text, PARAGRAPH_END);
  const blankLine = finder(text, /\n[ \t]*\n/);
  const commentEnd = finder(text, /-->/);
  const runs = Map.groupBy([...text.matchAll(/`+/g)].reverse(), ([run]) => run.length);
  const spans: Span[] = [];
  const tokens = new RegExp(TOKEN);
  // A block of HTML holds no code.
  let htmlEnd = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    const { 0: written, index: start, groups: { lead = '', fence, html } = {} } = token;
    const take = (kind: Span['kind'], end: number) => {
      spans.push({ kind, start, end });
      tokens.lastIndex = end;
    };
    if (html !== undefined) {
      htmlEnd = blankLine(start);
      tokens.lastIndex++;
    } else if (written === '<!--') {
      const end = commentEnd(start + 2);
      if (end < text.length) take('comment', end + 3);
      // Within a paragraph, an opener that is never closed is shown.
      else if (start < htmlEnd || startsBlock(text, start)) take('comment', end);
    } else if (start < htmlEnd) {
      if (written === '\\<') tokens.lastIndex--;
    } else if (fence) {
      take('fence', fenceEnd(text, start, lead, fence));
    } else if (written.startsWith('`')) {
      const alike = runs.get(written.length) ?? [];
      while ((alike.at(-1)?.index ?? text.length) <= start) alike.pop();
      const closer = alike.at(-1)?.index ?? text.length;
      if (closer < paragraphEnd(start)) take('span', closer + written.length);
    }
  }
  return spans;
}

const startsBlock = (text: string, at: number) => /(?:^|\n)[ \t>*+.)\d-]*$/.test(text.slice(Math.max(0, at - 40), at));

const indentWidth = (lead: string) => [...lead].reduce((width, one) => width + (one === '\t' ? 4 - (width % 4) : 1), 0);

/** Where a fenced block ends: at a matching fence that is not indented further, or with the list item that holds it. */
function fenceEnd(text: string, start: number, lead: string, fence: string): number {
  const column = indentWidth(lead);
  const least = lead.trim() ? column : column - 3;
  const lines = /\n([ \t]*)([^\n]*)/g;
  lines.lastIndex = start;
  for (let line = lines.exec(text); line; line = lines.exec(text)) {
    const [indent, content] = [indentWidth(line[1] ?? ''), line[2]?.trimEnd()];
    if (!content) continue;
    if (indent < least) return line.index;
    if (indent <= Math.max(3, least + 3) && content.startsWith(fence) && /^(?:`+|~+)$/.test(content))
      return lines.lastIndex;
  }
  return text.length;
}

/** The text at its own length, with fenced blocks made blank and code spans made of NULs. */
export function codeMasked(text: string, spans: Span[]): string {
  const masks = spans.flatMap(({ kind, start, end }): TextEdit[] =>
    kind === 'comment' ? [] : [[start, end, text.slice(start, end).replace(/[^\n]/g, kind === 'span' ? '\0' : ' ')]],
  );
  return applyTextEdits(text, masks);
}

/** The edits that remove the comments among some spans. */
export const commentCuts = (spans: Span[]) =>
  spans.flatMap(({ kind, start, end }): TextEdit[] => (kind === 'comment' ? [[start, end, '']] : []));

/** Applies edits in any order. An edit that starts within another only lengthens it. */
export function applyTextEdits(source: string, edits: TextEdit[]): string {
  let [result, from] = ['', 0];
  for (const [start, end, text] of edits.toSorted((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (start >= from) result += source.slice(from, start) + text;
    from = Math.max(from, end);
  }
  return result + source.slice(from);
}
