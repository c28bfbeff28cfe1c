import { createHash } from 'node:crypto';
import type { Journal } from '../store/journal.ts';
import { keepEnds } from '../text/strings.ts';
import { ToolError } from './tools/tool.ts';

const PREFIX = 'output:';
/** The most that is stored of one output: a little more than the sandbox keeps of a command's. */
const MAX_STORED_CHARACTERS = 9_000_000;
/** Long lines are wrapped, so that every part of an output has a line number by which to ask for it. */
const LINE = /[^\n]{1,1000}\n?|\n/gu;

/** Whether a path that the model gives names a stored output instead of a file. */
export const isOutputName = (name: string) => name.startsWith(PREFIX);

/**
 * Text that is too long to show, kept in the run's journal. The model reads it with the tools that it reads files with.
 * The note that marks a cut tells it how, so the prompt does not have to.
 */
export class Outputs {
  readonly #journal: Journal;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Stores a text, and returns the name by which the model can read it. */
  async store(text: string): Promise<string> {
    // PostgreSQL's text cannot hold a NUL.
    const kept = keepEnds(text, MAX_STORED_CHARACTERS).replaceAll('\0', '␀').toWellFormed();
    const digest = createHash('sha256').update(kept).digest('hex').slice(0, 16);
    await this.#journal.saveLog(digest, kept);
    return PREFIX + digest;
  }

  /** Shortens a text to about `limit` characters from its two ends, with a note on how to read the rest. */
  async shorten(text: string, limit: number): Promise<string> {
    if (text.length <= limit) return text.toWellFormed();
    const head = text.slice(0, Math.floor(limit / 3));
    const line = text.slice(0, head.length + 1).match(LINE)?.length;
    const note = `[… ${text.length - limit} characters left out, from line ${line}. ${howToRead(await this.store(text))} …]`;
    // A slice would keep the whole of the long text in memory for as long as the conversation lasts.
    return Buffer.from(`${head}\n${note}\n${text.slice(head.length - limit)}`).toString();
  }

  async lines(name: string): Promise<string[]> {
    const digest = name.slice(PREFIX.length);
    const text = /^[\da-f]+$/.test(digest) ? await this.#journal.log(digest) : undefined;
    if (text === undefined) throw new ToolError(`There is no ${name}. Copy its name exactly.`);
    return text.match(LINE)?.map((line) => line.replace(/\r?\n$/, '')) ?? [];
  }
}

/** The sentence that tells the model how to read a stored output. */
export function howToRead(name: string): string {
  return `All of it is kept as ${name}: view that path with a view_range, or search with it as the glob.`;
}
