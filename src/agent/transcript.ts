import type Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { Attachments, Journal } from '../store/journal.ts';

/** Blocks go back to the API exactly as they came, so only their outline is checked. */
const block = z.custom<Anthropic.ContentBlockParam>((value) => z.object({ type: z.string() }).safeParse(value).success);

const entry = z.object({
  /** A conversation has a round for each thing that it is asked to do. */
  round: z.number(),
  role: z.enum(['user', 'assistant']),
  content: z.array(block),
  /** The API paused this turn, and carries on when it is sent back. */
  paused: z.boolean().optional(),
  /** The result tool's call that ended the round. */
  accepted: z.object({ tool: z.string(), input: z.unknown() }).optional(),
});
export type Entry = z.infer<typeof entry>;

/** A conversation's messages. They are only ever added to: the prompt cache and thinking signatures depend on it. */
export class Transcript {
  readonly #journal: Journal;
  readonly #name: string;
  readonly #entries: Entry[];
  #bytes: number;

  private constructor(journal: Journal, name: string, entries: Entry[]) {
    this.#journal = journal;
    this.#name = name;
    this.#entries = entries;
    this.#bytes = Buffer.byteLength(JSON.stringify(entries));
  }

  static async load(journal: Journal, name: string): Promise<Transcript> {
    return new Transcript(journal, name, await journal.messages(name, entry));
  }

  get bytes(): number {
    return this.#bytes;
  }

  lastOf(round: number): Entry | undefined {
    return this.#entries.findLast((stored) => stored.round === round);
  }

  async append(added: Entry, attachments: Attachments = {}): Promise<void> {
    await this.#journal.append(this.#name, this.#entries.length, added, attachments);
    this.#entries.push(added);
    this.#bytes += Buffer.byteLength(JSON.stringify(added));
  }

  /** The history as the API takes it, with a cache breakpoint at the end of the last user message. */
  messages({ thinking }: { thinking: boolean }): Anthropic.MessageParam[] {
    const messages: Pick<Entry, 'role' | 'content'>[] = [];
    for (const [index, { role, content }] of this.#entries.entries()) {
      const kept = thinking ? content : content.filter(({ type }) => !type.endsWith('thinking'));
      // The answer that ended a round was never sent, so the next round's request can join it.
      const before = this.#entries[index - 1]?.accepted ? messages.pop()?.content : undefined;
      if (kept.length > 0) messages.push({ role, content: before ? [...before, ...kept] : kept });
    }
    const last = messages.findLast(({ role }) => role === 'user');
    const end = last?.content.at(-1);
    if (last && (end?.type === 'text' || end?.type === 'tool_result')) {
      last.content = last.content.with(-1, { ...end, cache_control: { type: 'ephemeral' } });
    }
    return messages;
  }
}
