import type { Nodes, Root } from 'mdast';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';
import { withoutUndrawn } from './hidden-figures.ts';
import { htmlEdits, type ImageLabeller } from './hidden-html.ts';
import { applyTextEdits, codeMasked, commentCuts, findSpans, type TextEdit } from './spans.ts';

/**
 * What shows as nothing. Persian, Indic scripts, Japanese names and emoji need a joiner or a selector here and there,
 * but never a run of them, nor one after ASCII other than in a keycap.
 */
const NEEDED = String.raw`(?<=[^\0-\x7f\p{DI}])(?:\ufe0f\u200d|[\u200c\u200d\ufe0f])|(?<=\p{Ideo})[\u{e0100}-\u{e010f}]|\ufe0f(?=\u20e3)`;
const INVISIBLE = new RegExp(String.raw`(${NEEDED})|[^\P{Cc}\n\t]|[\p{DI}\ufff9-\ufffb]`, 'gu');

const COMMENT = /<!--[\s\S]*?(?:-->|$)/g;
const MARKUP = /[*_~`[\]<>\n|]|[-+.)] /g;
const MAX_MARKUP = 1500;
const MAX_URL_LENGTH = 2000;
const FENCE = /^( {0,3})(`{3,}|~{3,})(.*)$/;

const parser = remark().use(remarkGfm);

/** Whether Markdown has little enough markup to be parsed. The parser's time grows with the square of the markup. */
export function isCheapToParse(markdown: string): boolean {
  let count = 0;
  for (const _ of markdown.matchAll(MARKUP)) if (++count > MAX_MARKUP) return false;
  return true;
}

/** Removes control codes and invisible characters, and makes line endings plain. */
export function withoutInvisible(text: string): string {
  return text.toWellFormed().replace(/\r\n?/g, '\n').replace(INVISIBLE, '$1');
}

/** A control code as an escape that people can see. */
export const escapeControl = (control: string) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const withoutComments = (html: string) => html.replace(COMMENT, '');

/** A quick `visibleText` for text that is not worth parsing: it removes invisible characters, and comments outside code. */
export function withoutHidden(markdown: string): string {
  const text = withoutInvisible(markdown);
  return trimmed(applyTextEdits(text, commentCuts(findSpans(text))));
}

/**
 * What a reader of rendered Markdown sees: nothing hidden in it reaches the model. Code is kept as written. `label` gives
 * the text that stands for a picture.
 */
export function visibleText(markdown: string, label?: ImageLabeller): string {
  const text = withoutInvisible(markdown);
  const reading = parsed(withoutCodeBlocks(text)) ?? parsed({ outline: text, blocks: [] });
  if (!reading) return trimmed(withoutUndrawn(stripWithoutParser(text, label)));

  const { tree, outline, blocks } = reading;
  const labels = collectLabels(tree);
  const edits = blocks
    .map(({ at, content }): TextEdit => [at, at, content])
    .concat(htmlEdits(rawHtml(tree, outline), label));
  visit(tree, (node) => void edits.push(...editsFor(node, outline, labels, label)));
  return trimmed(withoutUndrawn(applyTextEdits(outline, edits)));
}

function parsed({ outline, blocks }: ReturnType<typeof withoutCodeBlocks>) {
  if (!isCheapToParse(outline)) return undefined;
  const tree = parser.parse(outline);
  // What looked like a code block may lie in a comment. Only the parser knows.
  const starts = new Set(tree.children.flatMap((node) => (node.type === 'code' ? nodeRange(node)[0] : [])));
  return blocks.every(({ start }) => starts.has(start)) ? { tree, outline, blocks } : undefined;
}

const nodeRange = (node?: Nodes): [number, number] => [
  node?.position?.start.offset ?? 0,
  node?.position?.end.offset ?? 0,
];

/**
 * The text with all but its HTML made harmless, at the same offsets. A comment, a tag or an element can run on from one
 * piece of HTML to another, so all are read as one.
 */
function rawHtml(tree: Root, source: string): string {
  let html = '';
  const escaped = (end?: number) => source.slice(html.length, end).replace(/[<>"]/g, ' ');
  visit(tree, 'html', (node) => {
    const [start, end] = nodeRange(node);
    html += escaped(start);
    // The source's lines also hold the marks of the quotes that they are in.
    const lines = source.slice(start, end).split('\n');
    const own = node.value.split('\n').map((line) => line.trimStart());
    html += lines.map((line, at) => (own[at] ?? '').padStart(line.length)).join('\n');
    // The next block's own tag ends one that was left open.
    const isOpen = node.value.lastIndexOf('<') > node.value.lastIndexOf('>') && !/-!?$/.test(node.value);
    if (isOpen && end < source.length) html += '>';
  });
  return html + escaped();
}

/** Labels are never shown: a link's gives way to its address, and a footnote's to its number. */
function collectLabels(tree: Root) {
  const addresses = new Map<string, string>();
  const numbers = new Map<string, number>();
  visit(tree, (node) => {
    // A label defined twice uses the first.
    if (node.type === 'definition' && !addresses.has(node.identifier)) addresses.set(node.identifier, node.url);
    if (node.type === 'footnoteReference' && !numbers.has(node.identifier))
      numbers.set(node.identifier, numbers.size + 1);
  });
  return { addresses, numbers, undefinedYet: new Set(numbers.keys()) };
}

function shows(node: Nodes): boolean {
  if ('children' in node) return node.children.some(shows);
  if (node.type === 'html') return /^<img\s/i.test(node.value);
  return 'value' in node ? /[^\s\u2800]/.test(withoutInvisible(node.value)) : node.type !== 'break';
}

function editsFor(
  node: Nodes,
  source: string,
  labels: ReturnType<typeof collectLabels>,
  label?: ImageLabeller,
): TextEdit[] {
  const [start, end] = nodeRange(node);
  const written = source.slice(start, end);
  switch (node.type) {
    case 'html':
    case 'text':
      return encodedCuts(written, start);
    case 'image':
    case 'imageReference': {
      const url = node.type === 'image' ? node.url : labels.addresses.get(node.identifier);
      return [[start, end, (url && label?.(url)) || '[image]']];
    }
    case 'link':
    case 'linkReference': {
      if (!shows(node)) return [[start, end, '']];
      const url = node.type === 'link' ? node.url : (labels.addresses.get(node.identifier) ?? '');
      return written.startsWith('[') ? [[nodeRange(node.children.at(-1))[1], end, `](${cleanUrl(url)})`]] : [];
    }
    case 'definition':
      return [[start, end, '']];
    case 'footnoteReference':
      return [[start, end, `[^${labels.numbers.get(node.identifier)}]`]];
    case 'footnoteDefinition':
      return labels.undefinedYet.delete(node.identifier)
        ? [[start, start + written.search(/(?<!\\)\]:/), `[^${labels.numbers.get(node.identifier)}`]]
        : [[start, end, '']];
    case 'code':
      return infoCuts(written, start);
    case 'table':
      return node.children.flatMap((row): TextEdit[] => {
        const surplus = row.children[node.align?.length ?? 0];
        return surplus ? [[nodeRange(surplus)[0], nodeRange(row)[1], '|']] : [];
      });
    default:
      return [];
  }
}

const cleanUrl = (url: string) => withoutInvisible(url.slice(0, MAX_URL_LENGTH)).replace(/\s.*/s, '');

/** The edits that remove what follows a fence's language, which is not shown. */
function infoCuts(block: string, start: number): TextEdit[] {
  const info = /^([ \t*+.)\d-]*[`~]{3,}[ \t]*[\w#+.-]{0,20})[^\n]*/.exec(block);
  return info ? [[start + (info[1]?.length ?? 0), start + info[0].length, '']] : [];
}

/**
 * The edits that remove references to invisible characters. They show as nothing too, and a model can read their
 * numbers.
 */
function encodedCuts(text: string, start: number): TextEdit[] {
  return [...text.matchAll(/&#(x[\da-f]{1,6}|\d{1,7});/gi)].flatMap(
    ({ 0: reference, 1: digits, index }): TextEdit[] => {
      const point = Number(`0${digits}`);
      const isInvisible = point <= 0x10ffff && withoutInvisible(String.fromCodePoint(point)) === '';
      return isInvisible ? [[start + index, start + index + reference.length, '']] : [];
    },
  );
}

/** Takes the content out of fenced blocks, since a long log in one would make the text too costly to parse. */
function withoutCodeBlocks(text: string) {
  const blocks: { start: number; at: number; content: string }[] = [];
  let outline = '';
  let open: { fence: string; block: (typeof blocks)[number] } | undefined;
  for (const line of text.split(/(?<=\n)/)) {
    const [, indent, fence = '', rest = ''] = FENCE.exec(line.trimEnd()) ?? [];
    if (open && !(fence.startsWith(open.fence) && rest === '')) {
      open.block.content += line;
      continue;
    }
    if (open) open = undefined;
    else if (indent === '' && !(fence.startsWith('`') && rest.includes('`'))) {
      open = { fence, block: { start: outline.length, at: outline.length + line.length, content: '' } };
      blocks.push(open.block);
    }
    outline += line;
  }
  return { outline, blocks };
}

const ROUGH_IMAGE = /!\[[^[\]]*\](?:\(([^()]*)\))?/g;
const ROUGH_CUTS = [/\[\s*\]\([^()]*\)/g, /(?=\s)(?<=\]\([^\s()]*)\s[^()]*(?=\))/g, /^[ \t>*+.)\d-]*\[[^[\]]+\]:.*$/gm];

/** Removes whatever could be hidden outside code, from text that is too costly to parse. */
function stripWithoutParser(text: string, label?: ImageLabeller): string {
  const spans = findSpans(text);
  const prose = codeMasked(text, spans);
  return applyTextEdits(text, [
    ...commentCuts(spans),
    ...spans.flatMap(({ kind, start, end }) => (kind === 'fence' ? infoCuts(text.slice(start, end), start) : [])),
    ...htmlEdits(prose.replace(/<(?![^<]*(?:>|=["']))/g, ' '), label),
    ...encodedCuts(prose, 0),
    ...[...prose.matchAll(ROUGH_IMAGE)].map(({ 0: image, 1: target = '', index }): TextEdit => {
      const [url] = target.trim().split(/\s/);
      return [index, index + image.length, (url && label?.(url)) || '[image]'];
    }),
    ...ROUGH_CUTS.flatMap((pattern) =>
      [...prose.matchAll(pattern)].map(({ 0: cut, index }): TextEdit => [index, index + cut.length, '']),
    ),
  ]);
}

/** Trims blank lines. The first line keeps its indent, which can make it code. */
function trimmed(markdown: string): string {
  return markdown.replace(/^\s*\n/, '').trimEnd();
}
