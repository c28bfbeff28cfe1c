import { found } from '../refusal.ts';
import { asApp, pageSize, type RouteTable } from './route.ts';

/** As on GitHub, an attempt's id is past what a double holds. */
const FIRST_ID = 2n ** 53n + 1n;

export const hookRoutes: RouteTable = {
  'GET /app/hook/config': asApp(({ webhooks }) => ({
    body: { url: webhooks.url ?? '', content_type: 'json', insecure_ssl: '0', secret: '********' },
  })),

  /** Newest first, and paged by a cursor. */
  'GET /app/hook/deliveries': asApp((site, { path, query }) => {
    const { attempts } = site.webhooks;
    const end = query.cursor ? Number(query.cursor) : attempts.length;
    const start = Math.max(0, end - pageSize(query));
    const page = attempts.slice(start, end).map((attempt, index) => ({
      id: String(FIRST_ID + BigInt(start + index)),
      guid: attempt.id,
      delivered_at: site.timestamp(attempt.sentAt),
      redelivery: attempts.find(({ id }) => id === attempt.id) !== attempt,
      duration: 0,
      status:
        attempt.status === 200
          ? 'OK'
          : attempt.status
            ? `Invalid HTTP Response: ${attempt.status}`
            : 'failed to connect to host',
      status_code: attempt.status,
      event: attempt.event,
      action: attempt.payload.action ?? null,
      installation_id: null,
      repository_id: null,
    }));
    const next = `<${site.url}${path}?${new URLSearchParams({ ...query, cursor: String(start) })}>; rel="next"`;
    return {
      headers: { 'content-type': 'application/json; charset=utf-8', ...(start > 0 && { link: next }) },
      body: Buffer.from(JSON.stringify(page.reverse()).replace(/"id":"(\d+)"/g, '"id":$1')),
    };
  }),

  'POST /app/hook/deliveries/{delivery_id}/attempts': asApp(({ webhooks }, { params }) => {
    const { id, event, payload } = found(webhooks.attempts[Number(BigInt(params.delivery_id ?? 0) - FIRST_ID)]);
    webhooks.send(event, payload, { id });
    return { status: 202, body: {} };
  }),
};
