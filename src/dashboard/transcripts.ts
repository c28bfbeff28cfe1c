import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Overview } from '../store/overview.ts';
import { LruMap } from './lru-map.ts';
import { type Message, readMessage, type TranscriptLine, toTranscriptLines } from './message.ts';

/** One round of a conversation: a prompt, and all the turns that answer it. */
export interface TranscriptRound {
  conversation: string;
  number: number;
  at: string;
  lines: TranscriptLine[];
}

/** How many messages of a conversation have been read, and the rounds that they make. */
interface CachedConversation {
  messages: number;
  rounds: TranscriptRound[];
}

const MAX_CACHED_CONVERSATIONS = 200;
const BATCH_SIZE = 40;

/**
 * Reads conversations as short lines. A long one holds many megabytes and its page asks every few seconds, so the
 * lines are cached and only new messages are read.
 */
export function createTranscriptReader(overview: Overview, secrets: string[]) {
  const cache = new LruMap<CachedConversation>(MAX_CACHED_CONVERSATIONS);
  return async (runId: string): Promise<TranscriptRound[]> => {
    const rounds: TranscriptRound[] = [];
    for (const { conversation, length } of await overview.conversations(runId)) {
      const key = `${runId} ${conversation}`;
      const cached = cache.get(key);
      const read = cached && cached.messages <= length ? cached : { messages: 0, rounds: [] };
      cache.set(key, read);
      while (read.messages < length) {
        const rows = await overview.messages(runId, conversation, read.messages, BATCH_SIZE);
        if (rows.length === 0) break;
        const messages = rows.map(({ entry, ...row }) => ({ ...readMessage(entry), ...row }));
        const lines = Map.groupBy(await toTranscriptLines(messages, secrets), ({ position }) => position);
        // Another request may have read some of these meanwhile.
        for (const message of messages.filter(({ position }) => position >= read.messages)) {
          addMessage(read.rounds, message, { conversation, at: message.at, lines: lines.get(message.position) ?? [] });
          read.messages = message.position + 1;
        }
        // SQLite is read on this thread, where a webhook may be waiting for its answer.
        await yieldToOthers();
      }
      rounds.push(...read.rounds);
    }
    return rounds;
  };
}

/** Adds a message's lines to its round, and marks the tool calls that it answers. */
function addMessage(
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
