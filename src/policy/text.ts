import { remark } from 'remark';
import { visit } from 'unist-util-visit';

/** Characters that show as nothing. The joiners stay, since Persian, Indic scripts and emoji need them. */
const INVISIBLE = /(?!\u200c|\u200d|\ufe0f)\p{Default_Ignorable_Code_Point}/gu;

const COMMENT = /<!--[\s\S]*?(?:-->|$)/g;
const MARKUP = /[*_~`[<>\n]|[-+.)] /g;
const MOST_MARKUP = 1500;

/** The Markdown parser's time grows with the square of the markup, so text with very much of it is not parsed. */
export function isCheapToParse(markdown: string): boolean {
  return (markdown.match(MARKUP)?.length ?? 0) <= MOST_MARKUP;
}

const plain = (markdown: string) => markdown.replace(INVISIBLE, '').replaceAll('\r\n', '\n');

/** Without invisible characters and HTML comments, even those in code. */
export function withoutHidden(markdown: string): string {
  return trimmed(plain(markdown).replace(COMMENT, ''));
}

/** What a reader of rendered Markdown sees: nothing hidden in it reaches the model. Code is kept as written. */
export function visibleText(markdown: string): string {
  const text = plain(markdown);
  if (!text.includes('<!--') || !isCheapToParse(text)) return withoutHidden(text);
  let visible = '';
  let from = 0;
  visit(remark().parse(text), 'html', ({ position }) => {
    const [start = from, end = from] = [position?.start.offset, position?.end.offset];
    visible += text.slice(from, start) + text.slice(start, end).replace(COMMENT, '');
    from = end;
  });
  return trimmed(visible + text.slice(from));
}

/** The first line keeps its indent, which can make it code. */
function trimmed(markdown: string): string {
  return markdown.replace(/^\s*\n/, '').trimEnd();
}

/** At most about `limit` characters, cut in the middle, where logs and long texts say least. */
export function keepEnds(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const head = Math.floor(limit / 3);
  const cut = `\n[… ${text.length - limit} characters left out …]\n`;
  return (text.slice(0, head) + cut + text.slice(head - limit)).toWellFormed();
}

/** One line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length <= limit ? line : `${line.slice(0, limit - 1).toWellFormed()}…`;
}
