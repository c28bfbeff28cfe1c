import { remark } from 'remark';
import { visibleText } from '../policy/text.ts';

const COMMAND = /^[ \t]*\/agent(?![\w/-])[ \t:]*([^\s:,.!]*)[:,.!]?/im;

/** The first `/agent` command that starts a line of a comment's own prose, and whatever follows it. */
export function parseCommand(comment: string): { command: string; guidance: string } | undefined {
  if (!/\/agent/i.test(comment)) return undefined;
  const text = visibleText(comment);
  // Quotes, fences and lists are not paragraphs of the root, so a command inside one is only mentioned.
  for (const node of remark().parse(text).children) {
    if (node.type !== 'paragraph') continue;
    for (const { type, position } of node.children) {
      const start = position?.start.offset ?? 0;
      const match = type === 'text' ? COMMAND.exec(text.slice(start, position?.end.offset)) : null;
      if (!match || (match.index === 0 && !/(^|\n)[ \t]*$/.test(text.slice(Math.max(0, start - 8), start)))) continue;
      const guidance = text.slice(start + match.index + match[0].length).trim();
      return { command: match[1]?.toLowerCase() || 'help', guidance };
    }
  }
  return undefined;
}
