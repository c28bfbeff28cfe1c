import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

const MAX_AT_ONCE = 10;
const WRITE_GAP_MS = 1000;
/** GitHub limits new comments, reviews and pull requests more tightly, since they notify people. */
const NOTICE_GAP_MS = 3000;
const NOTIFIES = /\/(comments|replies|reviews|pulls)$/;

interface ApiCall {
  method: string;
  url: string;
  /** The query, if it is a GraphQL call. */
  query?: unknown;
}

/** Keeps one installation's requests under GitHub's secondary rate limits. */
export class Throttle {
  readonly #spacesWrites: boolean;
  readonly #atOnce = pLimit(MAX_AT_ONCE);
  readonly #nextWrite = spaced(WRITE_GAP_MS);
  readonly #nextNotice = spaced(NOTICE_GAP_MS);

  constructor(spacesWrites: boolean) {
    this.#spacesWrites = spacesWrites;
  }

  async send<T>({ method, url, query }: ApiCall, send: () => Promise<T>): Promise<T> {
    const writes = typeof query === 'string' ? /^\s*mutation\b/.test(query) : method !== 'GET';
    if (writes && this.#spacesWrites) {
      if (method === 'POST' && NOTIFIES.test(url)) await this.#nextNotice();
      await this.#nextWrite();
    }
    return this.#atOnce(send);
  }
}

/** Returns a function whose calls resolve in order, at least `gapMs` apart. */
function spaced(gapMs: number): () => Promise<void> {
  let free = 0;
  return async () => {
    const now = performance.now();
    const waitMs = free - now;
    free = Math.max(free, now) + gapMs;
    if (waitMs > 0) await sleep(waitMs);
  };
}
