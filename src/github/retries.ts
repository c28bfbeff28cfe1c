import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

const ATTEMPTS = 3;
const BACKOFF_MS = 1000;

const RETRIES = 3;
/** Another try would get the same answer. `RateLimits` sees to 403 and 429. */
const FINAL = [400, 401, 403, 404, 410, 422, 429, 451];

/** For a request that creates something, which GitHub may have stored though it answered 502. */
export const NO_RETRY = { request: { retries: 0 } };

const withStatus = z.object({ status: z.number() });

export function httpStatus(error: unknown): number | undefined {
  return withStatus.safeParse(error).data?.status;
}

/** Whether GitHub refused a request as invalid, for a reason that `pattern` matches. */
export function refusedAs(error: unknown, pattern: RegExp): boolean {
  return httpStatus(error) === 422 && error instanceof Error && pattern.test(error.message);
}

/** Sends a request again after a fault that may pass: 1, 4 and 9 seconds later. */
export async function withRetries<T>(send: () => Promise<T>, retries = RETRIES): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      const status = httpStatus(error) ?? 0;
      if (status < 400 || FINAL.includes(status) || attempt > retries) throw error;
      await sleep(BACKOFF_MS * attempt ** 2);
    }
  }
}

const LAG_RETRIES = 2;

/** Asks again, 1 and 4 seconds later, for something that a webhook may announce before the API has it. */
export async function retryWhileLagging<T>(send: (attempt: number) => Promise<T>, mayLag: (error: unknown) => boolean) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send(attempt);
    } catch (error) {
      if (!mayLag(error) || attempt > LAG_RETRIES) throw error;
      await sleep(BACKOFF_MS * attempt ** 2);
    }
  }
}

/** Whether GitHub says that what a request names is not there. An account that does not exist will not turn up. */
export function isNotFound(error: unknown): boolean {
  return [404, 422].includes(httpStatus(error) ?? 0) && !isUnknownUser(error);
}

export const isUnknownUser = (error: unknown) => httpStatus(error) === 404 && /is not a user/.test(String(error));

/** Creates something unless it exists, and looks again before every retry. */
export async function findOrCreate<T>(find: () => Promise<T | undefined>, create: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const found = await find();
    if (found !== undefined) return found;
    try {
      return await create();
    } catch (error) {
      const outcomeUnknown = (httpStatus(error) ?? 0) >= 500 || refusedAs(error, /already exists/);
      if (!outcomeUnknown || attempt === ATTEMPTS) throw error;
      await sleep(BACKOFF_MS * attempt);
    }
  }
}
