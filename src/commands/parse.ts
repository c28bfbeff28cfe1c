import { distance } from 'fastest-levenshtein';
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
/** Everyday words that are one letter away from a command. */
const WORDS = /^(?:parse|cause|preview|presume|forgot|retro)$/;
/** "/agent accept empty strings too" asks for a change, and must not turn a flagged check green. A reason is no such text. */
const ACCEPT_AS_VERB =
  /\/ ?agent[ \t]+accept[ \t]+(?!(?:because|since|as|please|(?:(?:all|the|these|this|that|both) )*flags?)\b|(?:all|it|this|that|them|these)\b(?![ \t]+\w))\p{L}/iu;
const ONE_WORD = /^[,:]?\s*(?:please\s+)?([a-z]+)(?:,?\s+please)?[.!]?$/i;
const HTML_QUOTE = /<(\/?)(pre|code|blockquote)(?=[\s>]|$)/gi;

/**
 * Turns the full-width letters and odd spaces of input methods into ASCII. Each character stays one, so offsets hold.
 */
const narrow = (line: string) => line.replace(/[！-～]/g, (wide) => wide.normalize('NFKC')).replace(/\p{Zs}/gu, ' ');

/** A word after `/agent`, which may be no command, and whatever follows it. */
interface CommandCall {
  command: string;
  guidance: string;
}

/**
 * A comment's lines, and for each line of its author's own prose the same with its code masked. Anyone can send a
 * comment, so this is one pass over its lines: a Markdown parser can be made to take minutes.
 */
function readLines(comment: string): { lines: string[]; own: Map<number, string> } {
  const text = withoutInvisible(comment);
  const spans = findSpans(text);
  const linesOf = (version: string) => applyTextEdits(version, commentCuts(spans)).split('\n');
  const [lines, prose] = [linesOf(text), linesOf(codeMasked(text, spans))];
  const lastCodeEnd = prose.findLastIndex((line) => /<\/code>/i.test(line));
  const open = { blocks: 0, code: 0 };
  const own = new Map<number, string>();
  let quoted = false;
  for (const [index, outsideCode] of prose.entries()) {
    if (outsideCode.trim() === '') {
      // A quote, like a `<code>` that nothing closes, runs on until the paragraph ends.
      quoted = false;
      if (index > lastCodeEnd) open.code = 0;
      continue;
    }
    // A fence right under an HTML tag is not drawn as one, but its author meant to quote.
    quoted ||= /^\s*(?:(?:[-*+]|\d+[.)])\s+>|>|```[^`]*$|~~~)/.test(outsideCode);
    const [beforeTags = ''] = outsideCode.split(HTML_QUOTE, 1);
    if (!quoted && open.blocks + open.code === 0) own.set(index, beforeTags);
    for (const [, closes, name] of outsideCode.matchAll(HTML_QUOTE)) {
      const kind = name?.toLowerCase() === 'code' ? 'code' : 'blocks';
      open[kind] = Math.max(0, open[kind] + (closes ? -1 : 1));
    }
  }
  return { lines, own };
}

/** The first `/agent` that starts a line of a comment's own prose. A slip in that word counts as asking for the help. */
export function parseCommand(comment: string): CommandCall | undefined {
  const { lines, own } = readLines(comment);
  let slipped = false;
  for (const [index, outsideCode] of own) {
    if (outsideCode.startsWith('\0')) continue;
    const line = lines[index] ?? '';
    const match = COMMAND.exec(narrow(line));
    if (match) {
      const guidance = [line.slice(match[0].length), ...lines.slice(index + 1)].join('\n').trim();
      const word = (match[1] ?? match[2])?.toLowerCase() || 'help';
      return { command: findCommand(word)?.name ?? word, guidance };
    }
    slipped ||= SLIP.test(narrow(line)) || NEAR_MISS.test(narrow(line));
  }
  return slipped ? { command: 'help', guidance: '' } : undefined;
}

/** Whether a word is a command's name with one letter wrong, or two swapped. Short words differ by that little. */
function isMistyped(word: string): boolean {
  const letters = (text: string) => [...text].sort().join('');
  return COMMANDS.some(({ name }) => {
    const edits = distance(name, word.slice(0, 100));
    return (edits === 2 && letters(name) === letters(word)) || (edits === 1 && name.length > 4 && !WORDS.test(word));
  });
}

/** Whether what follows `/agent` is a sentence, and neither a command nor an attempt at one. */
function isFreeText({ command, guidance }: CommandCall): boolean {
  if (command === 'help') return /\p{L}\s+\p{L}|\p{Lo}{4}/u.test(guidance);
  // "/agent stop using tabs" asks for a change.
  if (command === 'cancel') return /^(?!working|everything|coding|running)[a-z]+ing[ \t]+\S/i.test(guidance);
  if (findCommand(command)) return false;
  // Scripts without spaces make one word of a whole sentence.
  return guidance ? !isMistyped(command) : /\p{Lo}{4}/u.test(command);
}

/** The command, or the attempt at one, that is all of a text but for a "please". */
function readOneWord(text: string): CommandCall | undefined {
  const word = ONE_WORD.exec(text.trim())?.[1]?.toLowerCase();
  const command = word && (findCommand(word)?.name ?? (isMistyped(word) && word));
  return command ? { command, guidance: '' } : undefined;
}

/**
 * What a comment says to the App, whose login is `bot`: a command, something `addressed` to it in free text, or
 * nothing. A mention with just a command's name after it, even a mistyped one, is taken as `/agent` with that word.
 */
export function parseMessage(comment: string, bot: string): CommandCall | 'addressed' | undefined {
  const call = parseCommand(comment);
  if (call?.command === 'please') return readOneWord(call.guidance) ?? (call.guidance ? 'addressed' : call);
  if (call?.command === 'accept' && ACCEPT_AS_VERB.test(comment)) return 'addressed';
  if (call) return isFreeText(call) ? 'addressed' : call;
  // An App's slug has only letters, digits and dashes.
  const name = bot.replace(/\[bot\]$/, '');
  const mention = new RegExp(String.raw`(?<![\w/@.-])@${name}(?:\[bot\])?(?![\w/-]|\.\w)`, 'i');
  const { own } = readLines(comment);
  if (![...own.values()].some((line) => !/^(?: {4}|\t)/.test(line) && mention.test(narrow(line)))) return undefined;
  return readOneWord(narrow(comment).replace(mention, '')) ?? 'addressed';
}
