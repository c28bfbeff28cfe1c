import type { IncomingHttpHeaders } from 'node:http';
import type { InputUsage } from './prompt-cache.ts';
import type { Block, RequestBody } from './request-body.ts';

/** Known by the result tool that a request offers. `other` is any request with none of the three, such as a responder's. */
export type Role = 'planner' | 'coder' | 'reviewer' | 'other';
export type Usage = InputUsage & { output_tokens: number };

const ROLES: [tool: string, Role][] = [
  ['submit_plan', 'planner'],
  ['finish', 'coder'],
  ['submit_review', 'reviewer'],
];

export interface ModelRequest {
  role: Role;
  headers: IncomingHttpHeaders;
  body: RequestBody;
  /** What the reply reported; absent until then, and after an HTTP error. */
  usage?: Usage;
  system: string;
  /** The text of the first message. */
  task: string;
  /** The text of the last message, tool results included. */
  latest: string;
  /** The text of the system prompt and of every message. */
  text: string;
  /** The tool results in the last message. */
  results: { text: string; isError: boolean }[];
  /** Aborts once the connection is over, as when the client gives up. */
  signal: AbortSignal;
}

export function describeRequest(body: RequestBody, headers: IncomingHttpHeaders, signal: AbortSignal): ModelRequest {
  const last: Block[] = body.messages.at(-1)?.content ?? [];
  return {
    role: ROLES.find(([name]) => body.tools.some((tool) => tool.name === name))?.[1] ?? 'other',
    headers,
    body,
    system: textOf(body.system),
    task: textOf(body.messages[0]?.content ?? []),
    latest: textOf(last),
    text: textOf([...body.system, ...body.messages.flatMap<Block>((message) => message.content)]),
    results: last
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({ text: textOf(block.content), isError: block.is_error ?? false })),
    signal,
  };
}

function textOf(blocks: Block[]): string {
  return blocks
    .flatMap((block) => {
      if (block.type === 'tool_result') return [textOf(block.content)];
      return block.type === 'text' ? [block.text] : [];
    })
    .join('\n');
}
