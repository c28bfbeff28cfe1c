import type { Logger } from 'probot';
import { z } from 'zod';
import { type MissedDelivery, updateBacklog } from '../store/missed-deliveries.ts';
import { DAY_MS } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { advanceWatermarks, readWatermark } from '../store/watermarks.ts';
import type { Octokit } from './client.ts';
import { type DeliveryAttempt, noteAttempts, planRequests } from './redelivery-plan.ts';
import { httpStatus, NO_RETRY } from './retries.ts';

/** How far GitHub's log has been read. */
const MARK = 'deliveries-checked';
/** How long after it began an attempt may first show in GitHub's log. */
const LAG_MS = 10 * 60_000;

const attempt = z
  .object({
    // Past 2^53, Octokit gives a BigInt.
    id: z.union([z.number(), z.bigint()]),
    guid: z.string(),
    delivered_at: z.string().transform(Date.parse),
    status_code: z.number(),
    redelivery: z.boolean().default(false),
  })
  .transform(
    ({ id, guid, delivered_at: at, status_code: status, redelivery }): DeliveryAttempt => ({
      id: String(id),
      guid,
      at,
      status,
      redelivery,
    }),
  );

/**
 * Asks GitHub again for the deliveries that failed while the server was away or unwell. GitHub itself tries each only
 * once.
 */
export async function redeliverMissed(app: Octokit, { db, runs }: Store, log: Logger, signal: AbortSignal) {
  const started = Date.now();
  const windowMs = deliveryWindow(app);
  const mark = await readWatermark(db, MARK);
  const attempts = await attemptsSince(app, Math.max(started - windowMs, mark ? Date.parse(mark) : 0), signal);
  const { requests, missed, pacing } = await updateBacklog(db, (stored) =>
    planRequests(noteAttempts(stored, attempts), Date.now(), windowMs),
  );
  await advanceWatermarks(db, new Map([[MARK, new Date(started - LAG_MS).toISOString()]]));
  if (requests.length === 0) return;

  // The plan counted each as asked for. That is undone for those that GitHub did not take.
  const corrections = new Map(requests.map(({ guid, dueAt, tries }) => [guid, { dueAt, tries }]));
  let asked = 0;
  try {
    for (const delivery of requests) {
      // A delivery that is stored got through, and only the answer was lost.
      if (!(await runs.hasDelivery(delivery.guid)) && (await ask(app, delivery, log, signal))) {
        corrections.delete(delivery.guid);
        asked++;
      } else {
        // No request for it can be of use, so it is not due again while GitHub keeps it.
        corrections.set(delivery.guid, { dueAt: delivery.failedAt + windowMs, tries: 0 });
      }
    }
  } finally {
    await updateBacklog(db, ({ missed, pacing }) => ({
      missed: missed.map((delivery) => ({ ...delivery, ...corrections.get(delivery.guid) })),
      // With no request sent, nothing is known to fail.
      pacing: asked === 0 && pacing.failingSince === pacing.lastAskedAt ? { ...pacing, failingSince: 0 } : pacing,
    }));
  }
  if (asked === 0) return;
  log.info(`GitHub was asked again for ${asked} of ${missed.length} missed deliver${missed.length > 1 ? 'ies' : 'y'}.`);
  if (pacing.failingSince < pacing.lastAskedAt) {
    const since = new Date(pacing.failingSince).toISOString();
    log.warn(`No delivery has got through since ${since}. Check the webhook's URL and secret in the App's settings.`);
  }
}

/** How long GitHub keeps a delivery: three days on its own clouds, and seven on an Enterprise Server. */
function deliveryWindow(app: Octokit): number {
  return (app.request.endpoint.DEFAULTS.baseUrl.endsWith('/api/v3') ? 7 : 3) * DAY_MS;
}

/** Asks for one delivery. Returns false if GitHub will never send it again. */
async function ask(app: Octokit, { guid, attemptId }: MissedDelivery, log: Logger, signal: AbortSignal) {
  try {
    const route: string = 'POST /app/hook/deliveries/{delivery_id}/attempts';
    await app.request(route, { delivery_id: attemptId, request: once(signal) });
    return true;
  } catch (error) {
    if (![400, 404, 422].includes(httpStatus(error) ?? 0)) throw error;
    log.warn({ delivery: guid, err: error }, 'GitHub will not send a missed delivery again.');
    return false;
  }
}

/**
 * Reads GitHub's log back to a time. Octokit's own paging cannot be aborted, and would hold up a server that is
 * stopping.
 */
async function attemptsSince(app: Octokit, since: number, signal: AbortSignal): Promise<DeliveryAttempt[]> {
  const attempts: DeliveryAttempt[] = [];
  let cursor: string | undefined;
  do {
    const { data, headers } = await app.rest.apps.listWebhookDeliveries({
      per_page: 100,
      cursor,
      request: once(signal),
    });
    const page = z.array(attempt).parse(data);
    const recent = page.filter(({ at }) => at >= since);
    attempts.push(...recent);
    const next = recent.length === page.length && /<([^>]+)>;\s*rel="next"/.exec(headers.link ?? '')?.[1];
    cursor = (next && new URL(next).searchParams.get('cursor')) || undefined;
  } while (cursor);
  return attempts;
}

/** The options of a request that is not retried, since the next look at the log is the retry. */
const once = (signal: AbortSignal) => ({ ...NO_RETRY.request, signal });
