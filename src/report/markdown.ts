import { stripVTControlCharacters } from 'node:util';
import type { Nodes, Parents, PhrasingContent } from 'mdast';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';
import { EARLIER_OUTPUT, endOf } from '../policy/cuts.ts';
import { isCheapToParse, spelt, withoutComments, withoutInvisible } from '../policy/hidden.ts';
import { redact } from '../policy/redact.ts';
import { keepEnds, oneLine } from '../policy/text.ts';

/** GitHub takes 65,536 characters in a comment and 65,535, perhaps bytes, in a check run. */
const BODY_BYTES = 60_000;
const ZERO_WIDTH_SPACE = '\u200b';
const ISSUE_URL = /\/(?:issues|pulls?|discussions)\/+(?=[\d%])/gi;
const VERDICT = '(?:proven|passed|flagged|unverified|failed)\\b';
/** "Failed attempts" is an ordinary heading, and nothing is gained by forging it. */
const VERDICT_LINE = new RegExp(
  `^\\P{L}*(?:verdict\\P{L}*)?(?!failed \\p{L})${VERDICT}|\\bis (?:ready for review|a draft)\\P{L}*$`,
  'iu',
);
const ICON =
  '(?:[✅☑✔✓🟢⚠❔❌]\\ufe0f?|:(?:(?:white|heavy)_check_mark|ballot_box_with_check|green_circle|warning|grey_question|x):)';
const ICONS = new RegExp(`\\s?(?:${ICON}\\s*)+`, 'giu');
const VERDICT_ICON = new RegExp(`${ICON}(?=\\P{L}{0,20}(?:${VERDICT}|is ready for review))`, 'giu');
/** Fences that GitHub does more with than colour them. Only the runtime may offer a change that one click commits. */
const ACTIVE_FENCE = /^(?:suggestion|mermaid|math|geojson|topojson|stl)/i;
/** What a terminal obeys, or what turns text round, when a comment is read there. */
const CONTROL = /[^\P{Cc}\n\t\r]|\r(?!\n)|[\u202a-\u202e\u2066-\u2069]/gu;

const markdown = remark().use(remarkGfm).data('settings', { bullet: '-', rule: '-' });

/** Scripts look for the App's markers in a comment's source, where code hides nothing. */
const unmarked = (text: string) => text.replace(/(?<=<!--\s{0,9}\/?patchproof)(?=:)/gi, ZERO_WIDTH_SPACE);

const plain = (text: string) => redact(withoutInvisible(stripVTControlCharacters(text)));

/** Code as it was written, but for secrets, markers and control codes, which are spelt out. */
function exact(text: string): string {
  return unmarked(redact(text.toWellFormed())).replace(CONTROL, spelt);
}

/** Keeps GitHub from reading a mention or an issue reference, without changing how the text looks. */
function defuse(text: string): string {
  return unmarked(text)
    .replace(/@(?=[\w-]|$)|#(?=\d|$)|\bGH-(?=\d|$)/gi, `$&${ZERO_WIDTH_SPACE}`)
    .replace(ISSUE_URL, `$&${ZERO_WIDTH_SPACE}`);
}

const wordsOf = (node: Nodes): string =>
  'children' in node ? node.children.map(wordsOf).join('') : 'value' in node ? node.value : '';

/** The plain text that stands in for a node which may not stay what it is. */
function standIn(node: Nodes): string | undefined {
  switch (node.type) {
    case 'html':
      return withoutComments(node.value);
    case 'image':
    case 'imageReference':
      return `[image: ${node.alt ?? ''}]`;
    // GitHub would show a footnote at the very end, among the App's own words.
    case 'footnoteReference':
      return `[${node.identifier}]`;
    case 'footnoteDefinition':
      return `[${node.identifier}] ${wordsOf(node)}`;
    case 'link':
    case 'definition':
      return node.url.search(ISSUE_URL) >= 0 ? node.url : undefined;
    default:
      return undefined;
  }
}

/**
 * Markdown that a person or the model wrote, made safe to post: it pings nobody, closes nothing, loads no image,
 * holds no HTML, does not look like a verdict and leaves no fence open. Code stays exact.
 */
export function prose(text: string, limit = 4000): string {
  const source = keepEnds(plain(text), limit);
  if (!isCheapToParse(source)) return fenced(source);
  const tree = markdown.parse(source);
  replaceNodes(tree, standIn);
  // References such as `&#27;` are decoded by now.
  rewriteTexts(tree, plain);
  visit(tree, ['heading', 'paragraph', 'tableCell'], (node) => {
    if (node.type === 'heading' || wordsOf(node as Nodes).search(VERDICT_ICON) >= 0)
      rewriteTexts(node as Nodes, (words) => words.replace(ICONS, (_, at) => (at === 0 ? '' : ' ')));
  });
  replaceNodes(tree, (node) => (looksLikeVerdict(node) ? `“${wordsOf(node).trim()}”` : undefined));
  rewriteTexts(tree, (words) => defuse(plain(words)));
  visit(tree, (node: Nodes) => {
    if ('children' in node) keepApart(node);
    if (node.type === 'code' || node.type === 'inlineCode') node.value = exact(node.value);
    if (node.type === 'link' || node.type === 'definition') Object.assign(node, { url: exact(node.url), title: null });
    if (node.type === 'code') [node.lang, node.meta] = [languageOf(node.lang), null];
  });
  const written = unmarked(markdown.stringify(tree)).trim();
  // Markdown does not always read back as the tree that it was written from.
  return isHarmless(markdown.parse(written)) ? written : fenced(source);
}

function isHarmless(node: Nodes): boolean {
  if (node.type === 'text') return !/@\w|#\d|\bGH-\d/i.test(node.value) && node.value.search(ISSUE_URL) < 0;
  return standIn(node) === undefined && (!('children' in node) || node.children.every(isHarmless));
}

const looksLikeVerdict = (node: Nodes) =>
  (node.type === 'heading' || node.type === 'strong') && VERDICT_LINE.test(wordsOf(node).normalize('NFKC'));

function replaceNodes(tree: Nodes, textFor: (node: Nodes) => string | undefined): void {
  visit(tree, (node: Nodes, index: number | undefined, parent: Parents | undefined) => {
    const value = textFor(node);
    if (value === undefined || index === undefined) return undefined;
    const words = { type: 'text', value } as const;
    const inFlow = ['root', 'blockquote', 'listItem'].includes(parent?.type ?? '');
    parent?.children.splice(index, 1, inFlow ? { type: 'paragraph', children: [words] } : words);
    return 'skip';
  });
}

function rewriteTexts(tree: Nodes, rewrite: (words: string) => string): void {
  visit(tree, (node: Nodes) => {
    if ('children' in node) joinTexts(node);
    if (node.type === 'text') node.value = rewrite(node.value);
  });
}

/** With nothing left between them, two code spans would be read as one, and their content as markup. */
function keepApart({ children }: Parents): void {
  for (const child of children.slice(1, -1)) if (child.type === 'text') child.value ||= ' ';
}

const languageOf = (lang?: string | null) =>
  lang && /^[\w#+.-]+$/.test(lang) && !ACTIVE_FENCE.test(lang) ? lang : null;

/** Neighbours are defused and escaped as one, as that is how they will be read. */
function joinTexts(parent: Parents): void {
  const children = parent.children as PhrasingContent[];
  for (let at = children.length - 1; at > 0; at--) {
    const [left, right] = [children[at - 1], children[at]];
    if (left?.type === 'text' && right?.type === 'text')
      children.splice(at - 1, 2, { ...left, value: left.value + right.value });
  }
}

/** Text for use inside a line of ours. Code spans are kept; nothing else in it is markup. */
export function inline(text: string, limit = 400): string {
  // A bare address would be made a link, and take in the backslash or backtick that keeps the next character harmless.
  const markup = /[\\`*_[\]<>|~&$]|^[#+-]|:(?=\/\/)|(?<=www)\./gi;
  return oneLine(plain(text), limit)
    .split(/(?<!`)`([^`]+)`(?!`)/)
    .map((part, index) =>
      index % 2 ? code(part, limit) : defuse(part.replace(VERDICT_ICON, '')).replace(markup, '\\$&'),
    )
    .join('');
}

function longestRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, { length }) => Math.max(longest, length), 0);
}

export function code(text: string, limit = 200): string {
  const line = exact(oneLine(redact(stripVTControlCharacters(text)), limit)) || ' ';
  const ticks = '`'.repeat(longestRun(line) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

export function fenced(text: string, language = ''): string {
  const ticks = '`'.repeat(Math.max(3, longestRun(text) + 1));
  return `${ticks}${language}\n${text === '' ? '' : `${exact(text).replace(/\n$/, '')}\n`}${ticks}`;
}

/** Text that had to be altered is no longer the text that was tried, so it gets no button. */
export function suggested(text: string): string {
  return fenced(text, exact(text) === text ? 'suggestion' : '');
}

/** Failures come last in a log, so its end is what is kept. */
export function logEnd(output: string, limit: number): string {
  const log = plain(output).trimEnd();
  return fenced(log.length > limit ? `${EARLIER_OUTPUT}\n${endOf(log, limit)}` : log);
}

export function quoted(text: string): string {
  return text === '' ? '' : `> ${text.replaceAll('\n', '\n> ')}`;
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
