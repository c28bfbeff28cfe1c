import { type Content, type Html, html } from '../../html/html.ts';
import { output } from './components.ts';

/** A longer diff is shown as plain text, since its table would be slow to lay out. */
const MAX_LINES = 5000;
const TONES: Record<string, string> = { '+': 'green', '-': 'red' };

/** A unified diff as a table for each file, with the old and new line numbers. */
export function diffView(patch: string): Content {
  const readable = patch.replace(/^GIT binary patch\n[\s\S]*?(?=^diff --git |(?![\s\S]))/gm, 'Binary file\n');
  if (readable.split('\n', MAX_LINES).length === MAX_LINES) return output(readable);
  return readable.trim()
    ? readable
        .replace(/\n$/, '')
        .split(/\n(?=diff --git )/)
        .map(fileView)
    : 'No file differs.';
}

/** An edit as the model gave it, which has no line numbers. */
export function replacementView(path: string, before: string, after: string): Html {
  const splitLines = (text: string) => (text ? text.replace(/\n$/, '').split('\n') : []);
  const rows = (sign: string, text: string) =>
    splitLines(text).map((line) => html`<tr class="${TONES[sign]}"><td>${sign}${line}</td></tr>`);
  return table(path, [rows('-', before), rows('+', after)]);
}

function fileView(section: string): Html {
  const [header = '', ...hunks] = section.split(/\n(?=@@ )/);
  const [title = '', ...details] = header.split('\n');
  const notes = details.filter((line) => !/^(index|---|\+\+\+|similarity) /.test(line));
  const path = /^diff --git a\/(.*) b\/\1$/.exec(title)?.[1] ?? title.replace('diff --git ', '');
  return table([path, notes.map((note) => html` <small>${note}</small>`)], hunks.map(hunkRows));
}

function hunkRows(hunk: string): Content {
  const [header = '', ...lines] = hunk.split('\n');
  let [before = 0, after = 0] = /-(\d+)\S* \+(\d+)/.exec(header)?.slice(1).map(Number) ?? [];
  const rows = lines.map((line) => {
    const cells = html`<td>${/^[ -]/.test(line) && before++}</td><td>${/^[ +]/.test(line) && after++}</td><td>${line}</td>`;
    const tone = TONES[line.charAt(0)];
    return tone ? html`<tr class="${tone}">${cells}</tr>` : html`<tr>${cells}</tr>`;
  });
  return [html`<tr class="blue"><td></td><td></td><td>${header}</td></tr>`, rows];
}

function table(caption: Content, rows: Content): Html {
  return html`<table class="diff"><caption>${caption}</caption><tbody>${rows}</tbody></table>`;
}
