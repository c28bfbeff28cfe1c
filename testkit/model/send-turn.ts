import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { errorBody } from './api-error.ts';
import type { ReportedUsage } from './model-request.ts';
import type { Turn } from './replies.ts';
import type { RequestBody } from './request-body.ts';

export type Thought = { type: 'thinking'; thinking: string; signature: string };
type Content = Thought | { type: 'text'; text: string } | { type: 'tool_use'; id: string; input: object };
type StreamEvent = { type: string } & Record<string, unknown>;

export const newId = (prefix: string): string => `${prefix}_${randomBytes(12).toString('hex')}`;

/** Sends a turn as one message or, if the request asks for that, as a stream of events. */
export function sendTurn(
  response: ServerResponse,
  body: RequestBody,
  turn: Turn,
  usage: ReportedUsage,
  thought?: Thought,
) {
  const content: Content[] = turn.content.map((block) =>
    block.type === 'tool_use' ? { ...block, id: newId('toolu'), caller: { type: 'direct' } } : block,
  );
  if (thought) content.unshift(thought);
  const ending = {
    stop_reason: turn.stopReason ?? (content.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn'),
    stop_details: turn.stopDetails ?? null,
    stop_sequence: null,
  };
  const message = { id: newId('msg'), type: 'message', role: 'assistant', model: body.model, ...ending };
  if (!body.stream) {
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ...message, content, usage }));
    return;
  }

  const opening = { content: [], stop_reason: null, stop_details: null, usage: { ...usage, output_tokens: 1 } };
  const events: StreamEvent[] = [
    { type: 'message_start', message: { ...message, ...opening } },
    { type: 'ping' },
    ...content.flatMap((block, index) => blockEvents(block, index, Boolean(turn.cut) && index === content.length - 1)),
  ];
  if (!turn.fault) events.push({ type: 'message_delta', delta: ending, usage }, { type: 'message_stop' });
  else if (content.length > 0) events.pop();
  if (turn.fault === 'error') events.push(errorBody(529, 'Overloaded'));

  const frames = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (turn.fault === 'stall') response.write(frames);
  else if (turn.fault === 'drop') response.write(frames, () => response.socket?.end());
  else response.end(frames);
}

function blockEvents(block: Content, index: number, cut: boolean): StreamEvent[] {
  const [start, deltas] = inPieces(block, cut);
  return [
    { type: 'content_block_start', index, content_block: start },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

function inPieces(block: Content, cut: boolean): [start: object, deltas: object[]] {
  const halves = (text: string) => {
    const characters = [...text];
    const second = characters.splice(Math.ceil(characters.length / 2));
    return [characters.join(''), cut ? '' : second.join('')].filter(Boolean);
  };
  switch (block.type) {
    case 'text':
      return [{ ...block, text: '' }, halves(block.text).map((text) => ({ type: 'text_delta', text }))];
    case 'tool_use':
      return [
        { ...block, input: {} },
        halves(JSON.stringify(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ];
    case 'thinking':
      return [
        { ...block, thinking: '', signature: '' },
        [
          ...halves(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
          { type: 'signature_delta', signature: block.signature },
        ],
      ];
  }
}
