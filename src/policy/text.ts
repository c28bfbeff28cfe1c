import { remark } from 'remark';
import { visit } from 'unist-util-visit';

/** Characters that show as nothing. The joiners stay, since Persian, Indic scripts and emoji need them. */
const INVISIBLE = /(?!\u200c|\u200d|\ufe0f)\p{Default_Ignorable_Code_Point}/gu;

/** What a reader of rendered Markdown sees: nothing hidden in it reaches the model. Code is kept as written. */
export function visibleText(markdown: string): string {
  const text = markdown.replace(INVISIBLE, '').replaceAll('\r\n', '\n');
  if (!text.includes('<!--')) return text.trim();
  let visible = '';
  let from = 0;
  visit(remark().parse(text), 'html', ({ position }) => {
    const [start = from, end = from] = [position?.start.offset, position?.end.offset];
    visible += text.slice(from, start) + text.slice(start, end).replace(/<!--[\s\S]*?(?:-->|$)/g, '');
    from = end;
  });
  return (visible + text.slice(from)).trim();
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
