import type Anthropic from '@anthropic-ai/sdk';
import { oneLine } from '../text/strings.ts';
import { type TranscriptEntry, toolCalls } from './transcript.ts';

const callText = ({ name, input }: Anthropic.ToolUseBlockParam) => `${name} ${JSON.stringify(input)}`;

function resultText({ content = '' }: Anthropic.ToolResultBlockParam): string {
  if (typeof content === 'string') return content;
  return content.map((part) => (part.type === 'text' ? part.text : `[${part.type}]`)).join('\n');
}

/** Turns as plain text, for the model to look things up in once they have left its context. */
export function asText(entries: readonly TranscriptEntry[]): string {
  const parts = entries.flatMap(({ role, content, compaction }) =>
    // The requests that a compaction repeats are in its successor too.
    content.slice(compaction ? -1 : 0).flatMap((block) => {
      if (block.type === 'tool_use') return `[call] ${callText(block)}`;
      if (block.type === 'tool_result') return `[${block.is_error ? 'error' : 'result'}] ${resultText(block)}`;
      return block.type === 'text' ? `[${role === 'user' ? 'runtime' : 'you'}] ${block.text}` : [];
    }),
  );
  return parts.join('\n\n');
}

/** One line for each tool call, with the end of its result. */
export function callLines(entries: readonly TranscriptEntry[]): string[] {
  return answered(entries).map(({ call, result }) => {
    const ending = oneLine(resultText(result).slice(-60).toWellFormed(), 60);
    return `${oneLine(callText(call), 140)} → ${result.is_error ? 'failed: ' : ''}${ending}`;
  });
}

/** The paths that the edit tool wrote to in these turns. */
export function editedPaths(entries: readonly TranscriptEntry[]): string[] {
  return answered(entries).flatMap(({ call, result }) => {
    const { command, path } = Object(call.input);
    return call.name === 'str_replace_based_edit_tool' && command !== 'view' && !result.is_error ? String(path) : [];
  });
}

/** Pairs each tool call with its result. */
function answered(entries: readonly TranscriptEntry[]) {
  return entries.flatMap((turn, index) =>
    toolCalls(turn).flatMap((call, at) => {
      const result = entries[index + 1]?.content[at];
      return result?.type === 'tool_result' ? { call, result } : [];
    }),
  );
}
