import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

const CREATE_ATTEMPTS = 3;
const BACKOFF_MS = 1000;

const RETRIES = 3;
const LAG_RETRIES = 2;
/** The statuses for which another try would get the same answer. `RateLimits` sees to 403 and 429. */
const FINAL = [400, 401, 403, 404, 410, 422, 429, 451];

/** Turns retries off, for a request that creates something: GitHub may have stored it though it answered 502. */
export const NO_RETRY = { request: { retries: 0 } };

const withStatus = z.object({ status: z.number() });

/** The HTTP status that an error carries, if any. */
export function httpStatus(error: unknown): number | undefined {
  return withStatus.safeParse(error).data?.status;
}

/** Whether GitHub refused a request as invalid, for a reason that `pattern` matches. */
export function refusedAs(error: unknown, pattern: RegExp): boolean {
  return httpStatus(error) === 422 && error instanceof Error && pattern.test(error.message);
}

/** Sends a request again after a transient fault: 1, 4 and 9 seconds later. */
export function withRetries<T>(send: () => Promise<T>, retries = RETRIES): Promise<T> {
  const isTransient = (status = 0) => status >= 400 && !FINAL.includes(status);
  return retry(send, (error) => isTransient(httpStatus(error)), retries);
}

/** Asks again, 1 and 4 seconds later, for something that a webhook may announce before the API has it. */
export function retryWhileLagging<T>(send: (attempt: number) => Promise<T>, mayLag: (error: unknown) => boolean) {
  return retry(send, mayLag, LAG_RETRIES);
}

async function retry<T>(
  send: (attempt: number) => Promise<T>,
  isTransient: (error: unknown) => boolean,
  retries: number,
) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send(attempt);
    } catch (error) {
      if (!isTransient(error) || attempt > retries) throw error;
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
      if (!outcomeUnknown || attempt === CREATE_ATTEMPTS) throw error;
      await sleep(BACKOFF_MS * attempt);
    }
  }
}
