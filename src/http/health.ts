import { Hono } from 'hono';
import type { Database } from '../store/schema.ts';
import { count } from '../text/strings.ts';

/** `/healthz`, which answers 200 while the database answers and no worker slot is held by a stuck run. */
export function healthRoutes(db: Database, countStuckRuns: () => number): Hono {
  return new Hono().get('/healthz', async (c) => {
    const stuck = countStuckRuns();
    if (stuck > 0) return c.json({ status: `${count(stuck, 'worker')} stuck; restart the server` }, 503);
    try {
      await db.selectFrom('marks').select('name').limit(1).execute();
    } catch {
      return c.json({ status: 'the database does not answer' }, 503);
    }
    return c.json({ status: 'ready' });
  });
}
