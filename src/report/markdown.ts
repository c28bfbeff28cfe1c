import { stripVTControlCharacters } from 'node:util';
import type { Nodes, Parents } from 'mdast';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';
import { redact } from '../policy/redact.ts';
import { isCheapToParse, keepEnds, oneLine, visibleText } from '../policy/text.ts';

/** GitHub takes 65,536 characters in a comment and 65,535, perhaps bytes, in a check run. */
const BODY_BYTES = 60_000;
const ZERO_WIDTH_SPACE = '\u200b';
const ISSUE_URL = /\/(?:issues|pull)\/(?=\d)/g;

const markdown = remark().use(remarkGfm).data('settings', { bullet: '-', rule: '-' });

/** Keeps GitHub from reading a mention or an issue reference, without changing how the text looks. */
function defuse(text: string): string {
  return text
    .replace(/@(?=[\w-])|#(?=\d)|\bGH-(?=\d)/gi, `$&${ZERO_WIDTH_SPACE}`)
    .replace(ISSUE_URL, `$&${ZERO_WIDTH_SPACE}`);
}

/**
 * Markdown that a person or the model wrote, made safe to post: it pings nobody, closes nothing, loads no image,
 * holds no HTML and leaves no fence open. Code stays exact.
 */
export function prose(text: string, limit = 4000): string {
  const source = keepEnds(visibleText(redact(text)), limit);
  if (!isCheapToParse(source)) return fenced(source);
  const tree = markdown.parse(source);
  visit(tree, (node: Nodes, index: number | undefined, parent: Parents | undefined) => {
    const become = (value: string) => {
      const plain = { type: 'text', value: defuse(value) } as const;
      const inFlow = ['root', 'blockquote', 'listItem', 'footnoteDefinition'].includes(parent?.type ?? '');
      if (index !== undefined)
        parent?.children.splice(index, 1, inFlow ? { type: 'paragraph', children: [plain] } : plain);
      return 'skip' as const;
    };
    if (node.type === 'html' || node.type === 'text') return become(node.value);
    if (node.type === 'image' || node.type === 'imageReference') return become(`[image: ${node.alt ?? ''}]`);
    if ((node.type === 'link' || node.type === 'definition') && node.url.search(ISSUE_URL) >= 0)
      return become(node.url);
    // Only the runtime may offer a change that one click commits.
    if (node.type === 'code' && node.lang?.toLowerCase().startsWith('suggestion')) node.lang = null;
    return undefined;
  });
  return markdown.stringify(tree).trim();
}

/** Text for use inside a line of ours. Code spans are kept; nothing else in it is markup. */
export function inline(text: string, limit = 400): string {
  return oneLine(visibleText(redact(text)), limit)
    .split(/(?<!`)`([^`]+)`(?!`)/)
    .map((part, index) => (index % 2 ? code(part, limit) : defuse(part).replace(/[\\`*_[\]<>|~&$]|^[#+-]/g, '\\$&')))
    .join('');
}

function longestRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, { length }) => Math.max(longest, length), 0);
}

export function code(text: string, limit = 200): string {
  const line = oneLine(redact(text), limit) || ' ';
  const ticks = '`'.repeat(longestRun(line) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

export function fenced(text: string, language = ''): string {
  const ticks = '`'.repeat(Math.max(3, longestRun(text) + 1));
  return `${ticks}${language}\n${text === '' ? '' : `${redact(text).replace(/\n$/, '')}\n`}${ticks}`;
}

/** Text with something redacted is no longer the text that was tried, so it gets no button. */
export function suggested(text: string): string {
  return fenced(text, redact(text) === text ? 'suggestion' : '');
}

/** Failures come last in a log, so its end is what is kept. */
export function logEnd(output: string, limit: number): string {
  const log = redact(stripVTControlCharacters(output)).trimEnd();
  const cut = `[… earlier output left out …]\n${log.slice(-Math.ceil(limit)).toWellFormed()}`;
  return fenced(log.length > limit ? cut : log);
}

export function quoted(text: string): string {
  return text === '' ? '' : text.replace(/^/gm, '> ');
}

/** `title` is ours, never a stranger's text. */
export function folded(title: string, content: string): string {
  return content && `<details><summary>${title}</summary>\n\n${content}\n\n</details>`;
}

export function titled(title: string, content: string): string {
  return content && `**${title}**\n\n${content}`;
}

/** Renders only the items that it shows. */
export function list<T>(items: T[], most: number, render: (item: T) => string): string {
  const more = items.length > most ? [`… and ${(items.length - most).toLocaleString('en')} more`] : [];
  return [...items.slice(0, most).map((item) => render(item)), ...more].map((line) => `- ${line}`).join('\n');
}

export function table(header: string[], rows: string[][]): string {
  // GitHub splits cells before it reads code spans, so a bar needs its escape there too.
  const row = (cells: string[]) => `| ${cells.map((cell) => cell.replace(/\\?\|/g, '\\|')).join(' | ')} |`;
  return rows.length === 0 ? '' : [row(header), row(header.map(() => '---')), ...rows.map(row)].join('\n');
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Renders with less and less detail until GitHub will take the result. `share` runs from 1 down. */
export function fitted(render: (share: number) => string, bytes = BODY_BYTES): string {
  let share = 1;
  let body = render(share);
  while (Buffer.byteLength(body) > bytes && share > 0.001) {
    share /= 2;
    body = render(share);
  }
  return body;
}
