import { stripVTControlCharacters } from 'node:util';
import { redact } from '../text/redact.ts';
import { EARLIER_OUTPUT, oneLine, takeEnd } from '../text/strings.ts';
import { defuse, exact, printable, VERDICT_ICON } from './sanitize.ts';

/** GitHub takes 65,536 characters in a comment and 65,535, perhaps bytes, in a check run. */
const MAX_BODY_BYTES = 60_000;

/** Untrusted text for use inside a line. Code spans are kept; nothing else in it is markup. */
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

/** Untrusted text as a code span that it cannot break out of. */
export function code(text: string, limit = 200): string {
  const line = exact(oneLine(redact(stripVTControlCharacters(text)), limit)) || ' ';
  const ticks = '`'.repeat(longestRun(line) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** Untrusted text as a code block that it cannot break out of. */
export function fenced(text: string, language = 'text'): string {
  const ticks = '`'.repeat(Math.max(3, longestRun(text) + 1));
  return `${ticks}${language}\n${text === '' ? '' : `${exact(text).replace(/\n$/, '')}\n`}${ticks}`;
}

/** A file's code as a block. GitHub knows a language by its files' extension as well as by its name. */
export function fencedFile(text: string, path: string): string {
  const extension = /[^/]\.([a-z][a-z\d+]{0,9})$/i.exec(path)?.[1];
  return fenced(text, fenceLanguage(extension?.toLowerCase()));
}

/** Fences that GitHub does more with than colour them. Only the runtime may offer a change that one click commits. */
const ACTIVE_FENCE = /^(?:suggestion|mermaid|math|geojson|topojson|stl)/i;

/** The language to name on a fence, given the one that untrusted text asks for. */
export const fenceLanguage = (wanted?: string | null) =>
  wanted && /^[\w#+.-]+$/.test(wanted) && !ACTIVE_FENCE.test(wanted) ? wanted : 'text';

/** A suggestion block. If the text had to be sanitized it is not the text that was tried, so it gets no button. */
export function suggested(text: string): string {
  return fenced(text, exact(text) === text ? 'suggestion' : 'text');
}

/** The end of a log, where failures are, as a code block. */
export function logEnd(output: string, limit: number): string {
  const log = printable(output).trimEnd();
  return fenced(log.length > limit ? `${EARLIER_OUTPUT}\n${takeEnd(log, limit)}` : log);
}

export function quoted(text: string): string {
  return text === '' ? '' : `> ${text.replaceAll('\n', '\n> ')}`;
}

/** A collapsed section, or nothing if it has no content. `title` is not escaped, so it must be the App's own text. */
export function folded(title: string, content: string): string {
  return content && `<details><summary>${title}</summary>\n\n${content}\n\n</details>`;
}

/** A section with a bold title, or nothing if it has no content. */
export function titled(title: string, content: string): string {
  return content && `**${title}**\n\n${content}`;
}

/** A bullet list of the first `most` items, with a count of the rest. */
export function list<T>(items: T[], max: number, render: (item: T) => string): string {
  const more = items.length > max ? [`… and ${(items.length - max).toLocaleString('en')} more`] : [];
  return [...items.slice(0, max).map((item) => render(item)), ...more].map((line) => `- ${line}`).join('\n');
}

export function table(header: string[], rows: string[][]): string {
  // GitHub splits cells before it reads code spans, so a bar needs its escape there too.
  const row = (cells: string[]) => `| ${cells.map((cell) => cell.replace(/\\?\|/g, '\\|')).join(' | ')} |`;
  return rows.length === 0 ? '' : [row(header), row(header.map(() => '---')), ...rows.map(row)].join('\n');
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Renders with less and less detail until the result fits. `share` starts at 1, and is halved for each new try. */
export function fitted(render: (share: number) => string, bytes = MAX_BODY_BYTES): string {
  let share = 1;
  let body = render(share);
  while (Buffer.byteLength(body) > bytes && share > 0.001) {
    share /= 2;
    body = render(share);
  }
  return body;
}
