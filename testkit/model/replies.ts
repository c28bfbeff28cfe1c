import type { RefusalStopDetails, StopReason } from '@anthropic-ai/sdk/resources/messages';
import type { ReceivedRequest, ReportedUsage } from './model-request.ts';

/** What the model says in one turn. Spread one to change it: `{ ...say('Done'), stopReason: 'pause_turn' }`. */
export interface Turn {
  content: ({ type: 'text'; text: string } | { type: 'tool_use'; name: string; input: object })[];
  /** Default: `tool_use` if the turn calls a tool, else `end_turn`. */
  stopReason?: StopReason;
  stopDetails?: RefusalStopDetails;
  /** The text of the leading thinking block, empty by default; false for no such block. */
  thinking?: string | false;
  usage?: Partial<ReportedUsage>;
  /** In a stream, the last block stops halfway. */
  cut?: boolean;
  /** What happens in place of the stream's ending. */
  fault?: 'error' | 'drop' | 'close' | 'stall';
}

export interface HttpError {
  status: number;
  message?: string;
  code?: string;
  headers?: Record<string, string>;
}

/** One entry of a script: a turn, an error, or a function that chooses one from the request. */
export type Reply = Turn | HttpError | ((request: ReceivedRequest) => Reply | Promise<Reply>);

export const say = (text: string): Turn => ({ content: [{ type: 'text', text }] });
export const call = (name: string, input: object): Turn => ({ content: [{ type: 'tool_use', name, input }] });
/** Several things said or called in one turn. */
export const together = (...turns: Turn[]): Turn => ({ content: turns.flatMap((turn) => turn.content) });

const editor = (input: object) => call('str_replace_based_edit_tool', input);
export const bash = (command: string): Turn => call('bash', { command });
export const search = (pattern: string, glob?: string): Turn => call('search', { pattern, glob });
export const view = (path: string, range?: [number, number]): Turn =>
  editor({ command: 'view', path, view_range: range });
export const create = (path: string, text: string): Turn => editor({ command: 'create', path, file_text: text });
export const replace = (path: string, old: string, replacement: string): Turn =>
  editor({ command: 'str_replace', path, old_str: old, new_str: replacement });

/** The output limit strikes halfway through the turn's last block. */
export const cutOff = (turn: Turn): Turn => ({ ...turn, cut: true, stopReason: 'max_tokens' });

export const refuse = (category: RefusalStopDetails['category'] = 'cyber'): Turn => ({
  content: [],
  stopReason: 'refusal',
  stopDetails: { type: 'refusal', category, explanation: null },
});

export const httpError = (status: number, details: Omit<HttpError, 'status'> = {}): HttpError => ({
  status,
  ...details,
});

/** A stream that starts, then ends in an `overloaded_error` event, a dropped socket, a clean close, or silence. */
export const broken = (fault: NonNullable<Turn['fault']>, turn = say('This reply never ends.')): Turn => ({
  ...turn,
  cut: true,
  fault,
});
