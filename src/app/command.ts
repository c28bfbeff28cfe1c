import { withoutHidden } from '../policy/text.ts';

/** The command is a Latin word, as Chinese puts no space after it; failing that, whatever stands in its place. */
const COMMAND =
  /^ {0,3}\/ ?agent(?![\w/-]|\.\w)[ \t:,]*(?:([\p{sc=Latin}\d][\p{sc=Latin}\w-]*)|([^\s\p{P}]*))(?:[:,.!?;。、]+(?![\w/]))?/iu;
/** A slip in the first word: letters swapped, one missing or doubled, or no space after it. */
const SLIP =
  /^ {0,3}\/(?:a(?:gnet|egnt|getn|ent|gnt|get|gen|ggent|geent|gennt|gentt)|gaent)[ \t]+\w|^ {0,3}\/agent[-_]?(?:retry|review|verify|fix|help|approve|accept|cancel)\s*$/i;
const FENCE = /^[ \t]*(?:(?:[-+*]|\d{1,9}[.)])[ \t]+){0,9}(`{3,}(?=[^`]*$)|~{3,})/;
const HTML_QUOTE = /<(\/?)(?:pre|code|blockquote)(?=[\s>])/gi;

/** As an input method in full-width mode, or a phone, types it. Each character stays one, so offsets hold. */
const narrow = (line: string) => line.replace(/[！-～]/g, (wide) => wide.normalize('NFKC')).replace(/\p{Zs}/gu, ' ');

/**
 * The first `/agent` command that starts a line of a comment's own prose, and whatever follows it. Anyone can send a
 * comment, so this is one pass over its lines: a Markdown parser can be made to take minutes.
 */
export function parseCommand(comment: string): { command: string; guidance: string } | undefined {
  const lines = withoutHidden(comment).split('\n');
  let fence: string | undefined;
  let openTags = 0;
  // A quote, like a code span, runs on until the paragraph ends.
  let quoted = false;
  let inCode = false;
  let slipped = false;
  for (const [index, line] of lines.entries()) {
    const marker = FENCE.exec(line)?.[1];
    if (fence) {
      if (marker?.startsWith(fence) && line.trim() === marker) fence = undefined;
    } else if (line.trim() === '' || marker) {
      [fence, quoted, inCode] = [marker, false, false];
    } else {
      const own = quoted || inCode || openTags > 0 ? '' : narrow(line);
      const match = COMMAND.exec(own);
      if (match) {
        const guidance = [line.slice(match[0].length), ...lines.slice(index + 1)].join('\n').trim();
        return { command: (match[1] ?? match[2])?.toLowerCase() || 'help', guidance };
      }
      slipped ||= SLIP.test(own);
      quoted ||= line.trimStart().startsWith('>');
      if ((line.match(/`+/g)?.length ?? 0) % 2 === 1) inCode = !inCode;
      for (const [, closes] of line.replace(/`[^`]*`/g, '').matchAll(HTML_QUOTE))
        openTags = Math.max(0, openTags + (closes ? -1 : 1));
    }
  }
  return slipped ? { command: 'help', guidance: '' } : undefined;
}
