import type { Logger } from 'probot';
import { z } from 'zod';
import type { Octokit } from '../github/client.ts';
import { ONCE, statusOf } from '../github/repeatable.ts';
import { readMark, setMark } from '../store/marks.ts';
import { DAY_MS } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

const MARK = 'deliveries-checked';
/** GitHub keeps deliveries for three days, an Enterprise Server for seven. */
const WINDOW_MS = 7 * DAY_MS;
/** An attempt shows in GitHub's list some time after it began. */
const LAG_MS = 10 * 60_000;
/** A delivery that the App has refused this often is not asked for again. Silence and 5xx do not count. */
const REFUSALS = 3;

const attempt = z.object({
  // Past 2^53, Octokit gives a BigInt.
  id: z.union([z.number(), z.bigint()]),
  guid: z.string(),
  delivered_at: z.string().transform(Date.parse),
  status_code: z.number(),
});
type Attempt = z.infer<typeof attempt>;

/** The first attempt of each delivery that never got through, oldest first. `attempts` come newest first. */
function missed(attempts: Attempt[]): Attempt[] {
  return [...Map.groupBy(attempts.toReversed(), ({ guid }) => guid).values()].flatMap((tries) => {
    const answers = (hundreds: number) => tries.filter(({ status_code }) => Math.floor(status_code / 100) === hundreds);
    return answers(2).length > 0 || answers(4).length >= REFUSALS ? [] : tries.slice(0, 1);
  });
}

/** GitHub tries a delivery only once. This asks it again for those that failed while the server was away or unwell. */
export async function redeliverMissed(app: Octokit, { db, runs }: Store, log: Logger, signal: AbortSignal) {
  const started = Date.now();
  const mark = await readMark(db, MARK);
  const attempts = await attemptsSince(app, Math.max(started - WINDOW_MS, mark ? Date.parse(mark) : 0), signal);
  const asked: Attempt[] = [];
  for (const first of missed(attempts)) {
    // It was stored, and only the answer was lost.
    if (await runs.hasDelivery(first.guid)) continue;
    try {
      const route: string = 'POST /app/hook/deliveries/{delivery_id}/attempts';
      await app.request(route, { delivery_id: String(first.id), request: once(signal) });
      asked.push(first);
    } catch (error) {
      if (![400, 404, 422].includes(statusOf(error) ?? 0)) throw error;
      log.warn({ delivery: first.guid, err: error }, 'GitHub will not send a missed delivery again.');
    }
  }
  if (asked.length > 0)
    log.info(`GitHub was asked again for ${asked.length} missed deliver${asked.length > 1 ? 'ies' : 'y'}.`);
  // The next look goes back far enough to see what became of these.
  await setMark(db, MARK, new Date(Math.min(started - LAG_MS, asked[0]?.delivered_at ?? started)).toISOString());
}

/** Octokit's own paging cannot be aborted, and would hold up a server that is stopping. */
async function attemptsSince(app: Octokit, since: number, signal: AbortSignal): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  let cursor: string | undefined;
  do {
    const { data, headers } = await app.rest.apps.listWebhookDeliveries({
      per_page: 100,
      cursor,
      request: once(signal),
    });
    const page = z.array(attempt).parse(data);
    const recent = page.filter(({ delivered_at }) => delivered_at >= since);
    attempts.push(...recent);
    const next = recent.length === page.length && /<([^>]+)>;\s*rel="next"/.exec(headers.link ?? '')?.[1];
    cursor = (next && new URL(next).searchParams.get('cursor')) || undefined;
  } while (cursor);
  return attempts;
}

/** The next look is the retry. */
const once = (signal: AbortSignal) => ({ ...ONCE.request, signal });
