import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

const ATTEMPTS = 3;
const BACKOFF_MS = 1000;

/** For a request that creates something. Octokit would send it again after a 502, though GitHub may have stored it. */
export const ONCE = { request: { retries: 0 } };

const withStatus = z.object({ status: z.number() });

export function statusOf(error: unknown): number | undefined {
  return withStatus.safeParse(error).data?.status;
}

/** Whether GitHub refused a request as invalid, for a reason that `pattern` matches. */
export function refusedAs(error: unknown, pattern: RegExp): boolean {
  return statusOf(error) === 422 && error instanceof Error && pattern.test(error.message);
}

/** Creates something unless it exists, and looks again before every retry. */
export async function ensure<T>(find: () => Promise<T | undefined>, create: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const found = await find();
    if (found !== undefined) return found;
    try {
      return await create();
    } catch (error) {
      const outcomeUnknown = (statusOf(error) ?? 0) >= 500 || refusedAs(error, /already exists/);
      if (!outcomeUnknown || attempt === ATTEMPTS) throw error;
      await sleep(BACKOFF_MS * attempt);
    }
  }
}
