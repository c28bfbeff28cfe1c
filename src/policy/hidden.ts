import type { Nodes } from 'mdast';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';

/**
 * What shows as nothing. Persian, Indic scripts, Japanese names and emoji need a joiner or a selector here and there,
 * but never a run of them, nor one after ASCII other than in a keycap.
 */
const NEEDED = String.raw`(?<=[^\0-\x7f\p{DI}])(?:\ufe0f\u200d|[\u200c\u200d\ufe0f])|(?<=\p{Ideo})[\u{e0100}-\u{e010f}]|\ufe0f(?=\u20e3)`;
const INVISIBLE = new RegExp(String.raw`(${NEEDED})|[^\P{Cc}\n\t]|[\p{DI}\ufff9-\ufffb]`, 'gu');

const COMMENT = /<!--[\s\S]*?(?:-->|$)/g;
/** Comments and the like, the elements whose content GitHub drops, and every tag's attributes. */
const HIDDEN_HTML =
  /<!--[\s\S]*?(?:-->|$)|<(script|style|template|noscript|svg|math|rp)\b[\s\S]*?(?:<\/\1>|$)|<[?!][^>]*>?|<(\/?)([a-z][^\s/>]*)(?:"[^"]*"|'[^']*'|[^>])*>?/gi;
const MARKUP = /[*_~`[\]<>\n|]|[-+.)] /g;
const MOST_MARKUP = 1500;
const FENCE = /^( {0,3})(`{3,}|~{3,})(.*)$/;

const parser = remark().use(remarkGfm);

/** The Markdown parser's time grows with the square of the markup, so text with very much of it is not parsed. */
export function isCheapToParse(markdown: string): boolean {
  let count = 0;
  for (const _ of markdown.matchAll(MARKUP)) if (++count > MOST_MARKUP) return false;
  return true;
}

/** Without control codes and invisible characters, and with plain line endings. */
export function withoutInvisible(text: string): string {
  return text.toWellFormed().replace(/\r\n?/g, '\n').replace(INVISIBLE, '$1');
}

/** A control code as an escape that people can see. */
export const spelt = (control: string) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const withoutComments = (html: string) => html.replace(COMMENT, '');

/** For text that is not rendered as Markdown, or not worth parsing: comments go even if they are in code. */
export function withoutHidden(text: string): string {
  return trimmed(withoutComments(withoutInvisible(text)));
}

/** What a reader of rendered Markdown sees: nothing hidden in it reaches the model. Code is kept as written. */
export function visibleText(markdown: string): string {
  const text = withoutInvisible(markdown);
  const reading = parsed(withoutCodeBlocks(text)) ?? parsed({ outline: text, blocks: [] });
  if (!reading) return roughly(withoutHidden(text));

  const { tree, outline, blocks } = reading;
  const used = new Set<string>();
  visit(tree, ['linkReference', 'footnoteReference'], (node) => void used.add(labelOf(node)));
  const edits: Edit[] = blocks.map(({ at, content }) => [at, at, content]);
  visit(tree, (node) => void edits.push(...editsFor(node, outline, used)));
  let [visible, from] = ['', 0];
  for (const [start, end, text] of edits.sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (start < from) continue;
    visible += outline.slice(from, start) + text;
    from = end;
  }
  return trimmed(visible + outline.slice(from));
}

function parsed({ outline, blocks }: ReturnType<typeof withoutCodeBlocks>) {
  if (!isCheapToParse(outline)) return undefined;
  const tree = parser.parse(outline);
  // What looked like a code block may lie in a comment. Only the parser knows.
  const starts = new Set(tree.children.flatMap((node) => (node.type === 'code' ? spanOf(node)[0] : [])));
  return blocks.every(({ start }) => starts.has(start)) ? { tree, outline, blocks } : undefined;
}

type Edit = [start: number, end: number, text: string];

const spanOf = (node?: Nodes): [number, number] => [node?.position?.start.offset ?? 0, node?.position?.end.offset ?? 0];
const labelOf = (node: object) => ('identifier' in node ? String(node.identifier) : '');

function editsFor(node: Nodes, source: string, used: Set<string>): Edit[] {
  const [start, end] = spanOf(node);
  const written = source.slice(start, end);
  switch (node.type) {
    case 'html':
      return [[start, end, withoutEncoded(visibleHtml(written))]];
    case 'text':
      return [[start, end, withoutEncoded(written)]];
    case 'image':
    case 'imageReference':
      return [[start, end, '[image]']];
    case 'link':
      if (node.children.length === 0) return [[start, end, '']];
      return written.startsWith('[') ? [[spanOf(node.children.at(-1))[1], end, `](${addressOf(node.url)})`]] : [];
    case 'definition':
      // A label defined twice uses the first.
      return [[start, end, used.delete(node.identifier) ? `[${node.label}]: ${addressOf(node.url)}` : '']];
    case 'footnoteDefinition':
      return used.delete(node.identifier) ? [] : [[start, end, '']];
    case 'code': {
      const info = /^([`~]{3,}[ \t]*[\w#+.-]{0,20}).*/.exec(written);
      return info ? [[start + (info[1]?.length ?? 0), start + info[0].length, '']] : [];
    }
    case 'table':
      return node.children.flatMap((row): Edit[] => {
        const surplus = row.children[node.align?.length ?? 0];
        return surplus ? [[spanOf(surplus)[0], spanOf(row)[1], '|']] : [];
      });
    default:
      return [];
  }
}

const addressOf = (url: string) => withoutInvisible(url).replace(/\s.*/s, '');

/** A tag keeps its name, as people write `List<String>` without backticks. */
function visibleHtml(html: string): string {
  return html.replace(HIDDEN_HTML, (whole, element?: string, slash = '', name?: string) =>
    element && whole.length <= element.length + 2 ? whole : name && /^\w{1,24}$/.test(name) ? `<${slash}${name}>` : '',
  );
}

/** A reference to an invisible character shows as nothing too, and a model can read its number. */
function withoutEncoded(text: string): string {
  return text.replace(/&#(x[\da-f]{1,6}|\d{1,7});/gi, (reference, digits: string) => {
    const point = Number(`0${digits}`);
    return point <= 0x10ffff && withoutInvisible(String.fromCodePoint(point)) === '' ? '' : reference;
  });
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

/** With no parser to tell code from prose, whatever could be hidden goes. */
function roughly(markdown: string): string {
  return withoutEncoded(markdown.replace(/<(script|style)>[^<]*<\/\1>|<[?!a-z](?:"[^"<]*"|[^<>"])*>/gi, visibleHtml))
    .replace(/!\[[^[\]]*\](?:\([^()]*\))?/g, '[image]')
    .replace(/(\]\([^\s()]*)\s[^()]*\)/g, '$1)')
    .replace(/^ {0,3}\[[^[\]]+\]:.*$/gm, '');
}

/** The first line keeps its indent, which can make it code. */
function trimmed(markdown: string): string {
  return markdown.replace(/^\s*\n/, '').trimEnd();
}
