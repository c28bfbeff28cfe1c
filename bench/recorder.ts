import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import type { ReceivedRequest } from '../testkit/model/model-request.ts';
import { ScriptedModel, type ScriptedModelOptions } from '../testkit/model/scripted-model.ts';
import { answering, type Responder } from './answering.ts';
import { now } from './clock.ts';

/** One HTTP request to a stand-in. The time between its two ends is the stand-in's own. */
export interface Exchange {
  route: string;
  arrived: number;
  answered: number;
  bytes: number;
  /** Present if the scripted model answered it. */
  call?: Pick<ReceivedRequest, 'role' | 'usage'> & { turn: number; hasTools: boolean };
}

/** A scripted model with no latency, and a record of every request that this process's servers get. */
export class Recorder {
  readonly model: ScriptedModel;
  /** The rule by which the model answers for now. */
  respond: Responder;
  readonly #exchanges = new Map<object, Exchange & { request?: ReceivedRequest; turn?: number }>();

  readonly #onStart = (message: unknown) => {
    const { headers, method, url } = (message as { request: IncomingMessage }).request;
    const bytes = Number(headers['content-length'] ?? 0);
    this.#exchanges.set(headers, { route: `${method} ${url}`, arrived: now(), answered: Number.NaN, bytes });
  };
  readonly #onFinish = (message: unknown) => {
    const exchange = this.#exchanges.get((message as { request: IncomingMessage }).request.headers);
    if (exchange) exchange.answered = now();
  };

  private constructor(model: ScriptedModel, respond: Responder) {
    this.respond = respond;
    this.model = answering(model, (request, turn) => {
      const failed = request.results.find(({ isError }) => isError);
      if (failed) throw new Error(`A tool call failed: ${failed.text}`);
      Object.assign(this.#exchanges.get(request.headers) ?? {}, { request, turn });
      return this.respond(request, turn);
    });
    subscribe('http.server.request.start', this.#onStart);
    subscribe('http.server.response.finish', this.#onFinish);
  }

  static async start(respond: Responder, options?: ScriptedModelOptions): Promise<Recorder> {
    return new Recorder(await ScriptedModel.start(options), respond);
  }

  /** What has come in since the last call. Throws if the model turned a request away: that run is not the task. */
  take(): Exchange[] {
    const refusal = this.model.refusals.find((text) => !text.startsWith('Not found'));
    if (refusal) throw new Error(`The scripted model refused a request: ${refusal}`);
    const taken = [...this.#exchanges.values()].map(({ request, turn = 0, ...exchange }) => ({
      ...exchange,
      ...(request && {
        call: { role: request.role, usage: request.usage, turn, hasTools: request.body.tools.length > 0 },
      }),
    }));
    this.#exchanges.clear();
    this.model.requests.length = 0;
    return taken;
  }

  close(): Promise<void> {
    unsubscribe('http.server.request.start', this.#onStart);
    unsubscribe('http.server.response.finish', this.#onFinish);
    return this.model.close();
  }
}

/** For each request but the last, the time from its reply to the next one. */
export function gapsBetween(calls: Exchange[]): number[] {
  return calls.slice(1).map(({ arrived }, index) => arrived - (calls[index]?.answered ?? Number.NaN));
}

export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`The run never got to ${what}.`);
  return value;
}
