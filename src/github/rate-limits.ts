import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

/** The longest wait that is worth holding a worker slot for. */
const MAX_WAIT_MS = 10_000;
const TRIES = 3;
/** What GitHub asks for when it names no time. */
const DEFAULT_WAIT_MS = 60_000;

/** GitHub asks for a longer wait than a worker should sit out, so the run is postponed. */
export class RateLimited extends Error {
  override name = 'RateLimited';
  readonly waitMs: number;

  constructor(waitMs: number) {
    super(`GitHub's rate limit was reached; it asks for a wait of ${Math.ceil(waitMs / 1000)} s.`);
    this.waitMs = waitMs;
  }
}

const seconds = z.coerce.number().optional().catch(undefined);
const refusal = z.object({
  status: z.literal([403, 429]),
  message: z.string(),
  response: z.object({
    headers: z.object({
      date: z.string().optional(),
      'retry-after': seconds,
      'x-ratelimit-remaining': seconds,
      'x-ratelimit-reset': seconds,
    }),
  }),
});

/** How long GitHub wants to be left alone, if that is what an error says. */
function rateLimitWait(error: unknown): number | undefined {
  const { data } = refusal.safeParse(error);
  if (!data) return undefined;
  const {
    date,
    'retry-after': after,
    'x-ratelimit-remaining': left,
    'x-ratelimit-reset': reset,
  } = data.response.headers;
  if (after !== undefined) return after * 1000;
  // By GitHub's clock, which may not be ours.
  if (left === 0 && reset) return Math.max(0, reset * 1000 - (Date.parse(date ?? '') || Date.now())) + 1000;
  return data.status === 429 || /rate limit/i.test(data.message) ? DEFAULT_WAIT_MS : undefined;
}

/** Once an installation is limited, none of its runs sends anything until the time is up. */
export class RateLimits {
  readonly #until = new Map<number, number>();

  /**
   * Sends a request, and again after a short limit. A limited request was not carried out, so that is safe even for a
   * write.
   */
  async within<T>(installationId: number, send: () => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      const waitMs = Math.max(0, (this.#until.get(installationId) ?? 0) - Date.now());
      if (waitMs > MAX_WAIT_MS || tries === TRIES) throw new RateLimited(waitMs);
      if (waitMs > 0) await sleep(waitMs);
      try {
        return await send();
      } catch (error) {
        const limit = rateLimitWait(error);
        if (limit === undefined) throw error;
        this.#until.set(installationId, Math.max(this.#until.get(installationId) ?? 0, Date.now() + limit));
      }
    }
  }
}
