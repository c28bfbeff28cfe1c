import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Database } from './schema.ts';
import { DAY_MS, inMs } from './schema.ts';

const BULK = ['logs', 'messages', 'patches'] as const;
const IGNORED_DAYS = 2;
/** Longer than GitHub can send a delivery again. */
const DELIVERY_DAYS = 14;
/** On SQLite, deliveries wait while a statement runs. */
const BATCH = { runs: 20, rows: 1000 };

const daysAgo = (days: number) => inMs(-days * DAY_MS);

/** Clears what is bulky or idle from runs that ended long ago. Their outcome, steps, evidence and cost stay. */
export async function clearOld(db: Database, retentionDays: number, signal: AbortSignal): Promise<void> {
  const inBatches = async (deletion: { executeTakeFirstOrThrow(): Promise<{ numDeletedRows: bigint }> }) => {
    while ((await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0) await nextTurn(undefined, { signal });
  };
  for (const table of BULK) {
    const old = db
      .selectFrom(table)
      .innerJoin('runs', 'runs.id', 'run_id')
      .select('run_id')
      .distinct()
      .where('ended_at', '<', daysAgo(retentionDays));
    await inBatches(db.deleteFrom(table).where('run_id', 'in', old.limit(BATCH.runs)));
  }

  const ignored = db
    .selectFrom('runs')
    .select('id')
    .where('state', '=', 'ignored')
    .where('ended_at', '<', daysAgo(Math.min(IGNORED_DAYS, retentionDays)))
    // These are the record of when each head was pushed, by which a command is tied to the commit its writer saw.
    .where('job', 'not like', '%"kind":"pull"%')
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom('charges').select('run_id').whereRef('run_id', '=', 'runs.id'))),
    );
  await inBatches(db.deleteFrom('runs').where('id', 'in', ignored.limit(BATCH.rows)));

  const seen = db.selectFrom('deliveries').select('id').where('received_at', '<', daysAgo(DELIVERY_DAYS));
  await inBatches(db.deleteFrom('deliveries').where('id', 'in', seen.limit(BATCH.rows)));
  await db.deleteFrom('allowances').where('taken_at', '<', daysAgo(1)).execute();
}
