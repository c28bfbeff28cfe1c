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

/** The edits that leave what a browser shows of HTML. A tag keeps its name, as people write `List<String>` bare. */
export function htmlEdits(html: string): TextEdit[] {
  const edits: TextEdit[] = [];
  const open = new Map<string, number[]>();
  for (const { 0: whole, 1: slash, 2: name = '', index } of html.matchAll(TOKEN)) {
    const end = index + whole.length;
    const kept = /^\w{1,24}$/.test(name) ? `<${slash}${name}>` : isAccident(whole) ? NOT_SHOWN : '';
    edits.push([index, end, kept]);
    const element = name.toLowerCase();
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
