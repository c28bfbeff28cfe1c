import { withoutInvisible } from '../text/hidden.ts';
import { applyTextEdits, codeMasked, commentCuts, findSpans } from '../text/spans.ts';
import { COMMANDS, findCommand } from './index.ts';

const NAMES = COMMANDS.flatMap(({ name, aliases = [] }) => [name, ...aliases]).join('|');

/** `/agent` and the word after it. A Latin word ends where another script begins, as Chinese puts no space after it. */
const COMMAND =
  /^ {0,3}\/ ?agent(?![\w/-]|\.\w)[ \t:,]*(?:([\p{sc=Latin}\d][\p{sc=Latin}\w-]*)|([^\s\p{P}]*))(?:[:,.!?;。、]+(?![\w/]))?/iu;
/** A slip in the first word: letters swapped, one missing or doubled, or no space after it. */
const SLIP = new RegExp(
  String.raw`^ {0,3}/(?:a(?:gnet|egnt|getn|ent|gnt|get|gen|ggent|geent|gennt|gentt)|gaent)[ \t]+\w|^ {0,3}/agent[-_]?(?:${NAMES})\s*$`,
  'i',
);
/** A plural, or a mention first, which may as well be telling a person what to type. */
const NEAR_MISS = new RegExp(
  String.raw`^ {0,3}(?:/agents[ \t]+(?:${NAMES})\b|@[\w-]+(?:\[bot\])?[ \t,:]+/agent(?![\w/-]|\.\w))`,
  'i',
);
const HTML_QUOTE = /<(\/?)(pre|code|blockquote)(?=[\s>]|$)/gi;

/**
 * Turns the full-width letters and odd spaces of input methods into ASCII. Each character stays one, so offsets hold.
 */
const narrow = (line: string) => line.replace(/[！-～]/g, (wide) => wide.normalize('NFKC')).replace(/\p{Zs}/gu, ' ');

/**
 * The first `/agent` command that starts a line of a comment's own prose, and whatever follows it. Anyone can send a
 * comment, so this is one pass over its lines: a Markdown parser can be made to take minutes.
 */
export function parseCommand(comment: string): { command: string; guidance: string } | undefined {
  const text = withoutInvisible(comment);
  const spans = findSpans(text);
  const linesOf = (version: string) => applyTextEdits(version, commentCuts(spans)).split('\n');
  const [lines, prose] = [linesOf(text), linesOf(codeMasked(text, spans))];
  const lastCodeEnd = prose.findLastIndex((line) => /<\/code>/i.test(line));
  const open = { blocks: 0, code: 0 };
  let quoted = false;
  let slipped = false;
  for (const [index, outsideCode] of prose.entries()) {
    if (outsideCode.trim() === '') {
      // A quote, like a `<code>` that nothing closes, runs on until the paragraph ends.
      quoted = false;
      if (index > lastCodeEnd) open.code = 0;
      continue;
    }
    const line = lines[index] ?? '';
    const own = quoted || open.blocks + open.code > 0 || outsideCode.startsWith('\0') ? '' : narrow(line);
    const match = COMMAND.exec(own);
    if (match) {
      const guidance = [line.slice(match[0].length), ...lines.slice(index + 1)].join('\n').trim();
      const word = (match[1] ?? match[2])?.toLowerCase() || 'help';
      return { command: findCommand(word)?.name ?? word, guidance };
    }
    slipped ||= SLIP.test(own) || NEAR_MISS.test(own);
    // A fence right under an HTML tag is not drawn as one, but its author meant to quote.
    quoted ||= /^\s*(?:>|```[^`]*$|~~~)/.test(outsideCode);
    for (const [, closes, name] of outsideCode.matchAll(HTML_QUOTE)) {
      const kind = name?.toLowerCase() === 'code' ? 'code' : 'blocks';
      open[kind] = Math.max(0, open[kind] + (closes ? -1 : 1));
    }
  }
  return slipped ? { command: 'help', guidance: '' } : undefined;
}
