import { isLazy } from '../../policy/lazy-edit.ts';
import { type Decoded, decode } from './encoding.ts';
import { ToolError } from './tool.ts';

/**
 * A file's text as the model sees it: no byte-order mark, and every line ending a plain `\n`. Edits are spliced into
 * the original, so every byte outside them stays as it was.
 */
export class TextFile {
  readonly text: string;
  readonly #raw: string;
  readonly #decoded: Decoded;

  constructor(bytes: Buffer) {
    this.#decoded = decode(bytes);
    this.#raw = this.#decoded.text;
    this.text = this.#raw.replaceAll('\r\n', '\n');
  }

  get lines(): string[] {
    return this.text === '' ? [] : this.text.replace(/\n$/, '').split('\n');
  }

  /** Replaces the one occurrence of `oldText`. Returns the file's new bytes, and the line where the edit starts. */
  replace(oldText: string, newText: string): { bytes: Buffer; line: number } {
    const [needle, replacement] = [withPlainNewlines(oldText), withPlainNewlines(newText)];
    if (needle === '') throw new ToolError('old_str is empty. To add text, use insert.');
    if (needle === replacement) throw new ToolError('old_str and new_str are the same, so nothing would change.');
    const offsets: number[] = [];
    for (let at = this.text.indexOf(needle); at >= 0; at = this.text.indexOf(needle, at + 1)) offsets.push(at);
    const [start] = offsets;
    if (start === undefined) throw new ToolError(`old_str was not found. ${this.#nearMiss(needle)}`);
    if (offsets.length > 1) {
      const lines = offsets.slice(0, 10).map((at) => this.#lineAt(at));
      throw new ToolError(
        `old_str occurs ${offsets.length} times (lines ${lines.join(', ')}). Include more of the text around it.`,
      );
    }
    return { bytes: this.#splice(start, needle, replacement), line: this.#lineAt(start) };
  }

  /** Adds whole lines after line `after`; 0 is the top. */
  insert(after: number, newText: string): Buffer {
    const { lines } = this;
    if (after > lines.length) throw new ToolError(`insert_line is past the end: the file has ${lines.length} lines.`);
    if (newText === '') throw new ToolError('insert_text is empty, so nothing would change.');
    const added = withPlainNewlines(newText).replace(/\n?$/, (ending) => ending || '\n');
    const at = lines.slice(0, after).reduce((sum, line) => sum + line.length + 1, 0);
    return at > this.text.length ? this.#splice(at - 1, '', `\n${added}`) : this.#splice(at, '', added);
  }

  rewrite(newText: string): Buffer {
    return this.#splice(0, this.text, withPlainNewlines(newText));
  }

  /** Replaces `oldText` at an offset of `text`. Only the part that differs is written into the original. */
  #splice(at: number, oldText: string, newText: string): Buffer {
    if (isLazy(oldText, newText)) {
      throw new ToolError(
        'This would replace text with a comment that it stays. Use str_replace on just what changes.',
      );
    }
    const shortest = Math.min(oldText.length, newText.length);
    let head = 0;
    while (head < shortest && oldText[head] === newText[head]) head++;
    let tail = 0;
    while (head + tail < shortest && oldText.at(-1 - tail) === newText.at(-1 - tail)) tail++;
    const start = this.#rawOffset(at + head);
    const end = this.#rawOffset(at + oldText.length - tail);
    const added = newText.slice(head, newText.length - tail);
    if (!this.#decoded.canWrite(added, oldText)) {
      throw new ToolError('This file is not UTF-8, and the new text has characters that its encoding may lack.');
    }

    // A line that the edit carries over keeps its own ending; a new one takes that of the line where it goes.
    const carried = new Map<string, string[]>();
    for (const [, line = '', ending = ''] of this.#raw.slice(start, end).matchAll(/(?<=^|\n)([^\n]*?)(\r?\n)/g)) {
      const endings = carried.get(line) ?? [];
      endings.push(ending);
      carried.set(line, endings);
    }
    const following = this.#raw.indexOf('\n', start);
    const local = this.#raw[(following < 0 ? this.#raw.lastIndexOf('\n') : following) - 1] === '\r' ? '\r\n' : '\n';
    const ended = added.replace(/(?<=^|\n)([^\n]*)\n/g, (_, line) => line + (carried.get(line)?.shift() ?? local));
    const result = this.#raw.slice(0, start) + ended + this.#raw.slice(end);
    return this.#decoded.encode(result);
  }

  /** Turns an offset in `text` into one in the original, which may have CRLF line endings. */
  #rawOffset(offset: number): number {
    let raw = offset;
    for (let at = this.#raw.indexOf('\r\n'); at >= 0 && at < raw; at = this.#raw.indexOf('\r\n', at + 2)) raw++;
    return raw;
  }

  #lineAt(offset: number): number {
    return this.text.slice(0, offset).split('\n').length;
  }

  #nearMiss(needle: string): string {
    const squeezed = (text: string) => text.replace(/\s+/g, '');
    return squeezed(this.text).includes(squeezed(needle))
      ? 'The file has that text with other white space. View it and copy it exactly.'
      : 'View the file and copy the text exactly.';
  }
}

function withPlainNewlines(text: string): string {
  return text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
}
