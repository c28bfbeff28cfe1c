import { finder, type TextEdit } from './spans.ts';

/** GitHub's tag filter shows these tags as text. */
const FILTERED = String.raw`\/?(?:script|style|title|textarea|xmp|iframe|noembed|noframes|plaintext)(?:[\s>]|\/>)`;
const COMMENT = String.raw`<!--(?:-?>|[\s\S]*?(?:--!?>|$))|<(?:[?!]|\/(?![a-z]))[^>]*>?`;
const TAG = String.raw`<(?!${FILTERED})(\/?)([a-z][^\s/>]*)(?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*>?`;
const TOKEN = new RegExp(`${COMMENT}|${TAG}`, 'gi');

/** Elements whose content GitHub drops. The next paragraph ends one of the first kind that was left open. */
const DROPPED = /^(?:(svg|math|rp)|template|noscript)$/;
/**
 * What stands in for dropped markup. Pasted code is lost this way by accident, so the model is told, and can ask for
 * it.
 */
const NOT_SHOWN = '[markup outside a code block, which GitHub does not show]';

/**
 * Whether markup was hidden by accident: PHP, or a comment that takes the rest of the text because Markdown escaped its
 * closer.
 */
const isAccident = (token: string) =>
  token.startsWith('<?') || (!token.endsWith('-->') && /^<!--[\s\S]*?-- /.test(token));

/** Gives the text that stands for the picture at an address. */
export type ImageLabeller = (url: string) => string;

const ATTRIBUTE = /([^\s"'=/>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?/g;

/** The address of an `img` tag's picture, unless the tag makes it too small for a reader to notice. */
function shownSource(tag: string): string | undefined {
  const attributes = [...tag.matchAll(ATTRIBUTE)];
  const value = (wanted: string) => {
    const [, , double, single, bare] = attributes.find(([, name]) => name?.toLowerCase() === wanted) ?? [];
    return double ?? single ?? bare;
  };
  const isSpeck = [value('width'), value('height')].some((size) =>
    /^\s*0*\d(?:\.\d*)?\s*(?:px)?$|^0%$/.test(size ?? ''),
  );
  return isSpeck ? undefined : value('src')?.trim().replaceAll('&amp;', '&');
}

/** The edits that leave what a browser shows of HTML. A tag keeps its name, as people write `List<String>` bare. */
export function htmlEdits(html: string, label?: ImageLabeller): TextEdit[] {
  const edits: TextEdit[] = [];
  const open = new Map<string, number[]>();
  for (const { 0: whole, 1: slash, 2: name = '', index } of html.matchAll(TOKEN)) {
    const end = index + whole.length;
    const kept = /^\w{1,24}$/.test(name) ? `<${slash}${name}>` : isAccident(whole) ? NOT_SHOWN : '';
    const element = name.toLowerCase();
    const source = label && element === 'img' && !slash && shownSource(whole);
    edits.push([index, end, source ? label(source) : kept]);
    if (!DROPPED.test(element) || (/^(?:svg|math)$/.test(element) && /(?:["'\s]|^<\w+)\/>$/.test(whole))) continue;
    const starts = open.get(element) ?? [];
    open.set(element, starts);
    if (!slash) starts.push(end);
    else if (starts.length > 0) edits.push([starts.pop() ?? index, end, `</${name}>`]);
  }
  for (const [element, starts] of open) {
    const endFrom = finder(html, DROPPED.exec(element)?.[1] ? /\n[ \t]*\n/ : /$/);
    for (const start of starts) if (endFrom(start) > start) edits.push([start, endFrom(start), NOT_SHOWN]);
  }
  return edits;
}
