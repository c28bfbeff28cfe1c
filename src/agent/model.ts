import Anthropic, { APIConnectionError, APIError } from '@anthropic-ai/sdk';
import type { ModelSettings } from '../config/environment.ts';
import { messageOf } from '../config/user-error.ts';
import { Halt } from './halt.ts';
import type { Tokens } from './prices.ts';

export type ModelRequest = Anthropic.MessageStreamParams;

/** One attempt at a call. An attempt that failed still used tokens. */
export type Attempt = { tokens: Tokens } & (
  | { kind: 'replied'; message: Anthropic.Message }
  | { kind: 'interrupted'; cause: string }
  /** The API no longer accepts the history's thinking blocks, as after an upgrade changed a prompt. */
  | { kind: 'thinking-refused' }
  | { kind: 'failed'; halt: Halt }
  | { kind: 'aborted' }
);

const SILENCE_LIMIT_MS = 3 * 60_000;
const PASSING_FAULTS = ['overloaded_error', 'api_error', 'rate_limit_error', 'timeout_error'];

/** The Messages API, streamed. The SDK retries a request until its stream starts; after that it is the caller's turn. */
export class Model {
  readonly #client: Anthropic;

  constructor({ apiKey, baseUrl }: Pick<ModelSettings, 'apiKey' | 'baseUrl'>, silenceLimitMs = SILENCE_LIMIT_MS) {
    this.#client = new Anthropic({
      apiKey,
      authToken: null,
      baseURL: baseUrl ?? null,
      maxRetries: 4,
      streamIdleTimeout: silenceLimitMs,
    });
  }

  async attempt(request: ModelRequest, signal: AbortSignal): Promise<Attempt> {
    let connected = false;
    let usage: Anthropic.Usage | undefined;
    try {
      const stream = this.#client.messages.stream(request, { signal });
      stream.on('connect', () => {
        connected = true;
      });
      stream.on('streamEvent', (_, snapshot) => {
        usage = snapshot.usage;
      });
      const message = await stream.finalMessage();
      return { kind: 'replied', message, tokens: tokensOf(message.usage) };
    } catch (error) {
      const tokens = tokensOf(usage);
      if (signal.aborted) return { kind: 'aborted', tokens };
      const type = error instanceof APIError ? error.type : null;
      if (connected && (type === null || PASSING_FAULTS.includes(type))) {
        return { kind: 'interrupted', cause: apiMessageOf(error), tokens };
      }
      if (/bound to a different conversation/.test(apiMessageOf(error))) return { kind: 'thinking-refused', tokens };
      return { kind: 'failed', halt: explain(error, request.model), tokens };
    }
  }
}

function tokensOf(usage: Anthropic.Usage | undefined): Tokens {
  return {
    input: usage?.input_tokens ?? 0,
    cacheWrite: usage?.cache_creation_input_tokens ?? 0,
    cacheRead: usage?.cache_read_input_tokens ?? 0,
    output: usage?.output_tokens ?? 0,
  };
}

function apiMessageOf(error: unknown): string {
  return (error instanceof APIError && error.apiMessage) || messageOf(error);
}

function explain(error: unknown, model: string): Halt {
  const said = apiMessageOf(error);
  const blocked = (reason: string, next: string) => new Halt('blocked', `${reason}: ${said}`, next);
  if (error instanceof APIConnectionError || !(error instanceof APIError)) {
    return blocked(
      "Anthropic's API cannot be reached",
      'The operator should check the network and ANTHROPIC_BASE_URL.',
    );
  }
  if (error.errorCode?.endsWith('spend_limit_reached') || error.status === 402) {
    return blocked('The Anthropic account cannot spend more', 'The operator should raise its limit or add credit.');
  }
  if (error.status === 401 || error.status === 403) {
    return blocked("Anthropic's API refused the key", 'The operator should set ANTHROPIC_API_KEY to a valid key.');
  }
  if (error.status === 404) {
    return blocked(`The model ${model} was not found`, 'Correct `model` in `.github/agent.yml`.');
  }
  if (error.status === 413 || /prompt is too long/i.test(said)) return contextFull();
  if (error.status === 429 || (error.status ?? 0) >= 500) {
    return blocked("Anthropic's API is busy", 'Wait a few minutes.');
  }
  return blocked("Anthropic's API refused the request", 'Check `model` in `.github/agent.yml`.');
}

export function contextFull(): Halt {
  return new Halt(
    'blocked',
    "The conversation outgrew the model's context window.",
    'Split the task into smaller ones.',
  );
}
