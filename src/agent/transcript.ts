import type Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';
import type { Attachments, Journal } from '../store/journal.ts';
import { BYTES_PER_TOKEN } from './budget.ts';
import { MAX_IMAGE_TOKENS, mapImages } from './images.ts';

/** A content block. Blocks go back to the API exactly as they came, so only their outline is checked. */
const block = z.custom<Anthropic.ContentBlockParam>((value) => typeof Object(value).type === 'string');

/** Marks the entry with which the model's context starts afresh. What came before it stays in the store. */
const compaction = z.object({
  /** The positions of the earlier entries that follow it in the new context. */
  kept: z.array(z.number()),
  /** Whether the API had refused the old context as too long. */
  overflow: z.boolean(),
  /** The model's limit in tokens, once an overflow has shown it. The next compaction inherits this and the rest. */
  window: z.number().optional(),
  notes: z.string(),
  edited: z.array(z.string()),
});

/** One message of a conversation. This shape is stored, so its field names stay as they are. */
const entry = z.object({
  /** A conversation has a round for each thing that it is asked to do. */
  round: z.number(),
  role: z.enum(['user', 'assistant']),
  content: z.array(block),
  /** The size of the context with this reply, as the API counted it. */
  tokens: z.number().optional(),
  /** The API paused this turn, and carries on when it is sent back. */
  paused: z.boolean().optional(),
  /** The result tool's call that ended the round. */
  accepted: z.object({ tool: z.string(), input: z.unknown() }).optional(),
  /** Asks the model for notes, ahead of a compaction. */
  wantsNotes: z.boolean().optional(),
  compaction: compaction.optional(),
  /** The ids of the news that this entry passes on: maintainers' comments, or evidence. */
  heard: z.array(z.string()).optional(),
});
export type TranscriptEntry = z.infer<typeof entry>;

/** An entry with its index in the transcript and its size. An image counts as the text that would cost as much. */
export interface StoredEntry extends TranscriptEntry {
  position: number;
  bytes: number;
}

const withoutThinking = (content: TranscriptEntry['content']) =>
  content.filter(({ type }) => !type.endsWith('thinking'));

/**
 * A conversation's messages. They are only ever added to: the prompt cache and thinking signatures depend on it. Memory
 * holds the present context and the two ends of each round, however long the conversation grows.
 */
export class Transcript {
  readonly #journal: Journal;
  readonly #name: string;
  readonly #rounds = new Map<number, { request: StoredEntry; last: StoredEntry }>();
  #context: StoredEntry[] = [];
  #length = 0;

  private constructor(journal: Journal, name: string) {
    this.#journal = journal;
    this.#name = name;
  }

  static async load(journal: Journal, name: string): Promise<Transcript> {
    const transcript = new Transcript(journal, name);
    for (const stored of await journal.messages(name, entry)) transcript.#take(stored);
    return transcript;
  }

  /** What the model sees: the latest compaction, the turns that it kept, and everything since. */
  get context(): readonly StoredEntry[] {
    return this.#context;
  }

  get bytes(): number {
    return totalBytes(this.#context);
  }

  /** The entry that opened each round, oldest first. */
  get requests(): StoredEntry[] {
    return [...this.#rounds.values()].map(({ request }) => request);
  }

  lastEntry(round: number): TranscriptEntry | undefined {
    return this.#rounds.get(round)?.last;
  }

  async append(added: TranscriptEntry, attachments: Attachments = {}): Promise<void> {
    await this.#journal.append(this.#name, this.#length, added, attachments);
    this.#take(added);
  }

  /** The context as the API takes it, with a cache breakpoint at the end of the last user message. */
  messages({ thinking }: { thinking: boolean }): Anthropic.MessageParam[] {
    const messages: Pick<TranscriptEntry, 'role' | 'content'>[] = [];
    for (const [index, { role, content, heard }] of this.#context.entries()) {
      const kept = thinking ? content : withoutThinking(content);
      // The answer that ended a round was never sent, so the next round's request can join it.
      // News joins the message that was about to be sent.
      const joins = this.#context[index - 1]?.accepted || (heard && messages.at(-1)?.role === 'user');
      const before = joins ? messages.pop()?.content : undefined;
      if (kept.length > 0) messages.push({ role, content: before ? [...before, ...kept] : kept });
    }
    const last = messages.findLast(({ role }) => role === 'user');
    const end = last?.content.at(-1);
    if (last && (end?.type === 'text' || end?.type === 'image' || end?.type === 'tool_result')) {
      last.content = last.content.with(-1, { ...end, cache_control: { type: 'ephemeral' } });
    }
    return messages;
  }

  #take(added: TranscriptEntry): void {
    const placed = withPosition(added, this.#length++);
    this.#rounds.set(added.round, { request: this.#rounds.get(added.round)?.request ?? placed, last: placed });
    const kept = added.compaction?.kept;
    if (!kept) {
      this.#context.push(placed);
      return;
    }
    // Thinking and token counts belong to the context in which they were made.
    const carried = this.#context
      .filter(({ position }) => kept.includes(position))
      .map(({ round, role, content, position }) =>
        withPosition({ round, role, content: withoutThinking(content) }, position),
      );
    this.#context = [placed, ...carried];
  }
}

/** The ids of the news that a conversation has been given, in one round or in all. */
export async function heardIn(journal: Journal, name: string, round?: number): Promise<string[]> {
  const entries = await journal.messages(name, entry.pick({ round: true, heard: true }));
  return entries.flatMap((one) => ((round ?? one.round) === one.round && one.heard) || []);
}

/** The names of the tools that were called in one round of a conversation. */
export async function toolsCalledIn(journal: Journal, name: string, round: number): Promise<string[]> {
  const entries = await journal.messages(name, entry);
  return entries.flatMap((one) => (one.round === round ? toolCalls(one).map((call) => call.name) : []));
}

function withPosition(added: TranscriptEntry, position: number): StoredEntry {
  let images = 0;
  const content = mapImages(added.content, () => {
    images++;
    return { type: 'text', text: '' };
  });
  const textBytes = Buffer.byteLength(JSON.stringify({ role: added.role, content }));
  return { ...added, position, bytes: textBytes + images * MAX_IMAGE_TOKENS * BYTES_PER_TOKEN };
}

export function totalBytes(entries: readonly StoredEntry[]): number {
  return entries.reduce((sum, { bytes }) => sum + bytes, 0);
}

export function toolCalls(turn: TranscriptEntry | undefined): Anthropic.ToolUseBlockParam[] {
  return turn?.content.filter((part) => part.type === 'tool_use') ?? [];
}
