import type { GitHubRequest, GitHubResponse } from './exchange.ts';
import { Refusal } from './refusal.ts';

/** A failure, delay or changed answer that a test injects into a route. */
export interface Fault {
  /** Without one, the request is answered as usual once `before` is done. */
  status?: number;
  message?: string;
  headers?: Record<string, string>;
  /** The request takes effect even so. */
  stored?: boolean;
  before?: (request: GitHubRequest) => unknown;
  /** Changes the usual answer's body. */
  rewrite?: (body: unknown) => object;
  /** Narrows the fault to some of the route's requests. */
  when?: (request: GitHubRequest) => boolean;
  /** Default: once. */
  times?: number;
}

/** The fault of one of GitHub's secondary rate limits. */
export function secondaryLimit(retryAfterSeconds?: number): Fault {
  return {
    status: 403,
    message: 'You have exceeded a secondary rate limit. Please wait a few minutes before you try again.',
    headers: retryAfterSeconds === undefined ? {} : { 'retry-after': String(retryAfterSeconds) },
  };
}

/** The injected faults that are waiting for their requests. */
export class Faults {
  readonly #faults: (Fault & { route: string; times: number })[] = [];

  /** The routes of the faults that have yet to strike. */
  get unused(): string[] {
    return this.#faults.filter(({ times }) => times > 0 && times < Infinity).map(({ route }) => route);
  }

  add(route: string, fault: Fault): void {
    this.#faults.push({ times: 1, ...fault, route });
  }

  /** Answers a request as its first matching fault says, or as usual if it has none. */
  async around(
    request: GitHubRequest,
    answer: () => GitHubResponse | Promise<GitHubResponse>,
  ): Promise<GitHubResponse> {
    const fault = this.#faults.find(
      ({ route, times, when }) => route === request.route && times > 0 && (when?.(request) ?? true),
    );
    if (!fault) return answer();
    fault.times -= 1;
    await fault.before?.(request);
    const { status, headers, message = 'Server Error' } = fault;
    if (status === undefined) {
      const usual = await answer();
      return fault.rewrite ? { ...usual, body: fault.rewrite(usual.body) } : usual;
    }
    const refusal = fault.stored ? (await answer()).refusal : undefined;
    return { status, headers, refusal, body: new Refusal(status, message).body };
  }
}
