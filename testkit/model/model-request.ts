import type { IncomingHttpHeaders } from 'node:http';
import { imagesIn } from './image-rules.ts';
import type { InputUsage } from './prompt-cache.ts';
import type { ContentBlock, RequestBody } from './request-body.ts';

/** Each role, by the result tool that its requests offer. */
const ROLES = {
  submit_plan: 'planner',
  finish: 'coder',
  submit_review: 'reviewer',
  submit_tests: 'examiner',
  submit_environment: 'installer',
} as const;

/** `other` is any request that offers none of those tools, such as a responder's. */
export type ScriptRole = (typeof ROLES)[keyof typeof ROLES] | 'other';
export type ReportedUsage = InputUsage & { output_tokens: number };

/** A request as a script or a test looks at it. */
export interface ReceivedRequest {
  role: ScriptRole;
  headers: IncomingHttpHeaders;
  body: RequestBody;
  /** What the reply reported; absent until then, and after an HTTP error. */
  usage?: ReportedUsage;
  system: string;
  /** The text of the first message. */
  task: string;
  /** The text of the last message, tool results included. */
  latest: string;
  /** The text of the system prompt and of every message. */
  text: string;
  /** The images in every message, in order. */
  images: Buffer[];
  /** The tool results in the last message. */
  results: { text: string; isError: boolean }[];
  /** Aborts once the connection is over, as when the client gives up. */
  signal: AbortSignal;
}

export function describeRequest(body: RequestBody, headers: IncomingHttpHeaders, signal: AbortSignal): ReceivedRequest {
  const last: ContentBlock[] = body.messages.at(-1)?.content ?? [];
  return {
    role: Object.entries(ROLES).find(([name]) => body.tools.some((tool) => tool.name === name))?.[1] ?? 'other',
    headers,
    body,
    system: blocksText(body.system),
    task: blocksText(body.messages[0]?.content ?? []),
    latest: blocksText(last),
    text: blocksText([...body.system, ...body.messages.flatMap<ContentBlock>((message) => message.content)]),
    images: body.messages.flatMap(({ content }) => imagesIn(content)).map(({ bytes }) => bytes),
    results: last
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({ text: blocksText(block.content), isError: block.is_error ?? false })),
    signal,
  };
}

function blocksText(blocks: ContentBlock[]): string {
  return blocks
    .flatMap((block) => {
      if (block.type === 'tool_result') return [blocksText(block.content)];
      return block.type === 'text' ? [block.text] : [];
    })
    .join('\n');
}
