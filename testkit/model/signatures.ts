import { ApiError } from './api-error.ts';
import { digest, type Part } from './prompt.ts';

const FIRST = 'first';

/** Names a conversation. Thinking is left out, because it may be removed without breaking later signatures. */
export function conversationId(parts: Part[]): string {
  return parts.reduce(extend, '');
}

function extend(conversation: string, part: Part): string {
  return part.block?.type === 'thinking' ? conversation : digest(conversation, part.source, part.text);
}

function signature(thinking: string, conversation: string, previous: string): string {
  return [conversation, previous, digest(thinking, conversation, previous)].join('.');
}

/** Signs the thinking of a reply. It needs no secret, so a transcript stays valid for a restarted stand-in. */
export function sign(thinking: string, parts: Part[]): string {
  const last = parts.findLast((part) => part.block?.type === 'thinking')?.block;
  return signature(thinking, conversationId(parts), last?.type === 'thinking' ? digest(last.signature) : FIRST);
}

/** Refuses thinking that was edited, or moved to another conversation. */
export function checkSignatures(parts: Part[]): void {
  let conversation = '';
  let previous: string | undefined;
  for (const part of parts) {
    conversation = extend(conversation, part);
    if (part.block?.type !== 'thinking') continue;
    const invalid = `${part.path}: Invalid \`signature\` in \`thinking\` block.`;
    const [boundTo = '', follows = ''] = part.block.signature.split('.');
    if (part.block.signature !== signature(part.block.thinking, boundTo, follows)) throw new ApiError(invalid);
    if (boundTo !== conversation || (previous && follows !== previous)) {
      throw new ApiError(`${invalid} The block is bound to a different conversation.`);
    }
    previous = digest(part.block.signature);
  }
}
