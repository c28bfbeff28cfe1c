import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Overview } from '../store/overview.ts';
import { type Message, readMessage, type TranscriptLine, toTranscriptLines } from './message.ts';
import { Recent } from './recent.ts';

/** One thing that a conversation was asked to do. */
export interface TranscriptRound {
  conversation: string;
  number: number;
  at: string;
  lines: TranscriptLine[];
}

interface Read {
  messages: number;
  rounds: TranscriptRound[];
}

const KEPT_CONVERSATIONS = 200;
const BATCH = 40;

/**
 * Conversations as lines. A long one holds many megabytes and its page asks again every few seconds, so what has been
 * read is kept: a transcript only grows.
 */
export class Transcripts {
  readonly #overview: Overview;
  readonly #secrets: string[];
  readonly #kept = new Recent<Read>(KEPT_CONVERSATIONS);

  constructor(overview: Overview, secrets: string[]) {
    this.#overview = overview;
    this.#secrets = secrets;
  }

  async rounds(runId: string): Promise<TranscriptRound[]> {
    const rounds: TranscriptRound[] = [];
    for (const { conversation, length } of await this.#overview.conversations(runId)) {
      const read = this.#take(`${runId} ${conversation}`, length);
      while (read.messages < length) {
        const rows = await this.#overview.messages(runId, conversation, read.messages, BATCH);
        if (rows.length === 0) break;
        const messages = rows.map(({ entry, ...row }) => ({ ...readMessage(entry), ...row }));
        const lines = Map.groupBy(await toTranscriptLines(messages, this.#secrets), ({ position }) => position);
        // Another request may have read some of these meanwhile.
        for (const message of messages.filter(({ position }) => position >= read.messages)) {
          add(read.rounds, message, { conversation, at: message.at, lines: lines.get(message.position) ?? [] });
          read.messages = message.position + 1;
        }
        // SQLite is read on this thread, where a webhook may be waiting for its answer.
        await yieldToOthers();
      }
      rounds.push(...read.rounds);
    }
    return rounds;
  }

  #take(key: string, length: number): Read {
    const kept = this.#kept.get(key);
    const read = kept && kept.messages <= length ? kept : { messages: 0, rounds: [] };
    this.#kept.set(key, read);
    return read;
  }
}

function add(
  rounds: TranscriptRound[],
  { round: number, blocks }: Message,
  added: Omit<TranscriptRound, 'number'>,
): void {
  const last = rounds.at(-1);
  for (const block of blocks) {
    if (block.type !== 'tool_result') continue;
    const call = last?.lines.findLast(({ callId }) => callId === block.tool_use_id);
    if (call) call.result = block.is_error ? 'error' : 'answered';
  }
  if (last && (number ?? last.number) === last.number) last.lines.push(...added.lines);
  else rounds.push({ ...added, number: number ?? 1 });
}
