import { ApiError } from './api-error.ts';
import type { ContentBlock, RequestMessage } from './request-body.ts';

const blocks = (message?: RequestMessage): ContentBlock[] => message?.content ?? [];
const calls = (message?: RequestMessage) =>
  blocks(message).flatMap((block) => (block.type === 'tool_use' ? [block.id] : []));
const answers = (message?: RequestMessage) =>
  blocks(message).flatMap((block) => (block.type === 'tool_result' ? [block.tool_use_id] : []));

/** Refuses a conversation with an empty message, or whose tool calls and results do not pair up. */
export function checkMessages(messages: RequestMessage[]): void {
  const used = new Set<string>();
  for (const [index, message] of messages.entries()) {
    const refuse = (complaint: string) => new ApiError(`messages.${index}: ${complaint}`);
    if (message.content.length === 0) throw refuse('all messages must have non-empty content');

    for (const id of calls(message)) {
      if (used.has(id)) throw refuse('`tool_use` ids must be unique');
      used.add(id);
    }
    const answered = answers(messages[index + 1]);
    const open = calls(message).filter((id) => !answered.includes(id));
    if (open.length > 0) {
      throw refuse(`\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${open.join(', ')}`);
    }
    const complaint = resultsComplaint(message, calls(messages[index - 1]));
    if (complaint) throw refuse(complaint);
  }
}

function resultsComplaint(message: RequestMessage, asked: string[]): string | undefined {
  const ids = answers(message);
  const stray = ids.find((id) => !asked.includes(id));
  if (stray) return `unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${stray}`;
  if (new Set(ids).size < ids.length) return 'each `tool_use` must have a single result';
  for (const block of blocks(message).slice(0, ids.length)) {
    if (block.type !== 'tool_result') return '`tool_result` blocks must come before any other content';
    if (block.is_error && block.content.length === 0) return 'content cannot be empty if `is_error` is true';
  }
  return undefined;
}
