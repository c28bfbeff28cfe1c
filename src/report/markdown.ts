import { stripVTControlCharacters } from 'node:util';
import { redact } from '../text/redact.ts';
import { EARLIER_OUTPUT, oneLine, takeEnd } from '../text/strings.ts';
import { defuse, exact, printable, VERDICT_ICON } from './sanitize.ts';

/** GitHub takes 65,536 characters in a comment and 65,535, perhaps bytes, in a check run. */
const BODY_BYTES = 60_000;

/** Text for use inside a line of ours. Code spans are kept; nothing else in it is markup. */
export function inline(text: string, limit = 400): string {
  // A bare address would be made a link, and take in the backslash or backtick that keeps the next character harmless.
  const markup = /[\\`*_[\]<>|~&$]|^[#+-]|:(?=\/\/)|(?<=www)\./gi;
  return oneLine(printable(text), limit)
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
  const log = printable(output).trimEnd();
  return fenced(log.length > limit ? `${EARLIER_OUTPUT}\n${takeEnd(log, limit)}` : log);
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
