import { withoutHidden } from '../policy/text.ts';

const COMMAND = /^ {0,3}\/agent(?![\w/-])[ \t:]*([^\s:,.!]*)[:,.!]?/i;
const FENCE = /^[ \t]*(`{3,}|~{3,})/;

/**
 * The first `/agent` command that starts a line of a comment's own prose, and whatever follows it. Anyone can send a
 * comment, so this is one pass over its lines: a Markdown parser can be made to take minutes.
 */
export function parseCommand(comment: string): { command: string; guidance: string } | undefined {
  const lines = withoutHidden(comment).split('\n');
  let fence: string | undefined;
  // A quote, like a code span, runs on until the paragraph ends.
  let quoted = false;
  let inCode = false;
  for (const [index, line] of lines.entries()) {
    const marker = FENCE.exec(line)?.[1];
    if (fence) {
      if (marker?.startsWith(fence) && line.trim() === marker) fence = undefined;
    } else if (line.trim() === '' || (marker && !line.includes('`', line.indexOf(marker) + marker.length))) {
      [fence, quoted, inCode] = [marker, false, false];
    } else {
      const match = quoted || inCode ? null : COMMAND.exec(line);
      if (match) {
        const guidance = [line.slice(match[0].length), ...lines.slice(index + 1)].join('\n').trim();
        return { command: match[1]?.toLowerCase() || 'help', guidance };
      }
      quoted ||= line.trimStart().startsWith('>');
      if ((line.match(/`+/g)?.length ?? 0) % 2 === 1) inCode = !inCode;
    }
  }
  return undefined;
}
