import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { oneLine } from '../text/strings.ts';
import { cleanEach } from './clean.ts';

const call = z.object({
  type: z.literal('tool_use'),
  id: z.string(),
  name: z.string(),
  input: z.record(z.string(), z.unknown()),
});
export type ToolUseBlock = z.infer<typeof call>;

const result = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  content: z.unknown().optional(),
  is_error: z.boolean().optional(),
});
export type ToolResultBlock = z.infer<typeof result>;

const block = z.union([
  call,
  result,
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.unknown().transform((value) => ({ type: 'other' as const, value })),
]);
/** A `recap` is what the model is given in place of the turns that no longer fit its context. */
export type Block = z.infer<typeof block> | { type: 'recap'; text: string };

const entry = z.object({
  round: z.number(),
  role: z.string(),
  content: z.array(block),
  compaction: z.unknown().optional(),
});

export interface Message {
  round?: number;
  role?: string;
  blocks: Block[];
}

/** One block of a conversation, in a few words. */
export interface TranscriptLine {
  position: number;
  index: number;
  label: string;
  subject: string;
  /** Set for a tool call, as is `result` once it has one. */
  callId?: string;
  result?: 'answered' | 'error';
}

export const EDITOR_TOOL = 'str_replace_based_edit_tool';
const SUBJECT_LENGTH = 200;

/** An entry of a shape that is not known here is shown as it was stored. */
export function readMessage(json: string): Message {
  const value: unknown = JSON.parse(json);
  const known = entry.safeParse(value).data;
  if (!known) return { blocks: [{ type: 'other', value }] };
  const { round, role, content, compaction } = known;
  // Before its recap, a compaction only repeats the requests.
  const last = content.at(-1);
  return { round, role, blocks: compaction && last?.type === 'text' ? [{ type: 'recap', text: last.text }] : content };
}

export async function toTranscriptLines(
  messages: (Message & { position: number })[],
  secrets: string[],
): Promise<TranscriptLine[]> {
  const lines = messages.flatMap(({ role, blocks, position }) =>
    blocks.flatMap((block, index) => {
      const [label, words] = describe(block, role) ?? [];
      if (label === undefined || words === undefined) return [];
      // This cut is far enough on for a secret that it halves to be lost in the next.
      const subject = oneLine(stripVTControlCharacters(words), 20 * SUBJECT_LENGTH);
      return { position, index, label, subject, callId: block.type === 'tool_use' ? block.id : undefined };
    }),
  );
  const subjects = await cleanEach(
    lines.map(({ subject }) => subject),
    secrets,
  );
  return lines.map((line, index) => ({ ...line, subject: oneLine(subjects[index] ?? '', SUBJECT_LENGTH) }));
}

function describe(block: Block, role: string | undefined): [label: string, subject: string] | undefined {
  if (block.type === 'tool_use') return describeCall(block);
  if (block.type === 'thinking') return block.thinking.trim() ? ['thought', block.thinking] : undefined;
  if (block.type === 'other') return ['entry', JSON.stringify(block.value)];
  if (block.type === 'recap') return ['compacted', 'Earlier turns were replaced by notes, to fit the context'];
  if (block.type !== 'text') return undefined;
  if (role === 'assistant') return ['said', block.text];
  // A brief is a series of tagged parts, whose names say more than its first words.
  const parts = [...block.text.matchAll(/^<(\w+)[ >]/gm)].map(([, tag = '']) => tag.replaceAll('_', ' '));
  return ['told', block.text.startsWith('<') && parts.length > 0 ? [...new Set(parts)].join(', ') : block.text];
}

function describeCall({ name, input }: ToolUseBlock): [label: string, subject: string] {
  if (name === EDITOR_TOOL) {
    return [input.command === 'str_replace' ? 'edit' : String(input.command), String(input.path)];
  }
  const subject = [input.command, input.pattern, ...Object.values(input)].find((value) => typeof value === 'string');
  return [name.replace(/^(mcp|repo)__/, '').replace('__', ' '), subject ?? JSON.stringify(input)];
}
