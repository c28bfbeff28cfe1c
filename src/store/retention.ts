import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { DAY_MS, type Database, inMs } from './schema.ts';

const BULKY_TABLES = ['logs', 'messages', 'patches'] as const;
const IGNORED_DAYS = 2;
/** How long a delivery's id is remembered. It is longer than GitHub can send the delivery again. */
const DELIVERY_DAYS = 14;
/** How much one statement deletes. On SQLite, deliveries wait while a statement runs. */
const BATCH = { runs: 20, rows: 1000 };

/** The kinds of record that hold finished work for a retry, each read for the id of the run that saved it. */
const SAVED_WORK = {
  unpublished: z.object({ run: z.string() }).transform(({ run }) => run),
  unposted: z
    .object({ assessment: z.object({ round: z.object({ runId: z.string() }) }) })
    .transform(({ assessment }) => assessment.round.runId),
};

const daysAgo = (days: number) => inMs(-days * DAY_MS);

/** Deletes the logs, transcripts and unpublished work of runs that ended long ago. Their outcome, steps, evidence and cost stay. */
export async function clearOld(db: Database, retentionDays: number, signal: AbortSignal): Promise<void> {
  const inBatches = async (deletion: { executeTakeFirstOrThrow(): Promise<{ numDeletedRows: bigint }> }) => {
    while ((await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0) await nextTurn(undefined, { signal });
  };
  for (const table of BULKY_TABLES) {
    const old = db
      .selectFrom(table)
      .innerJoin('runs', 'runs.id', 'run_id')
      .select('run_id')
      .distinct()
      .where('ended_at', '<', daysAgo(retentionDays));
    await inBatches(db.deleteFrom(table).where('run_id', 'in', old.limit(BATCH.runs)));
  }

  await clearSavedWork(db, daysAgo(retentionDays), signal);

  const ignored = db
    .selectFrom('runs')
    .select('id')
    .where('state', '=', 'ignored')
    .where('ended_at', '<', daysAgo(Math.min(IGNORED_DAYS, retentionDays)))
    // These are the record of when each head was pushed, by which a command is tied to the commit its author saw.
    .where('job', 'not like', '%"kind":"pull"%')
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom('charges').select('run_id').whereRef('run_id', '=', 'runs.id'))),
    );
  await inBatches(db.deleteFrom('runs').where('id', 'in', ignored.limit(BATCH.rows)));

  const seen = db.selectFrom('deliveries').select('id').where('received_at', '<', daysAgo(DELIVERY_DAYS));
  await inBatches(db.deleteFrom('deliveries').where('id', 'in', seen.limit(BATCH.rows)));
  await db.deleteFrom('allowances').where('taken_at', '<', daysAgo(1)).execute();
}

/** Deletes the work that runs which ended before `cutoff` saved and nobody retried. */
async function clearSavedWork(db: Database, cutoff: string, signal: AbortSignal): Promise<void> {
  for (const [kind, savedBy] of Object.entries(SAVED_WORK)) {
    const records = db.selectFrom('pull_records').where('kind', '=', kind);
    // A record may hold a whole git pack, so they are read one at a time.
    for (const key of await records.select(['repository_id', 'number', 'kind']).execute()) {
      await nextTurn(undefined, { signal });
      const row = await records
        .select('record')
        .where((where) => where.and(key))
        .executeTakeFirst();
      const runId = row && savedBy.safeParse(JSON.parse(row.record)).data;
      if (!row || !runId) continue;
      const run = await db.selectFrom('runs').select('ended_at').where('id', '=', runId).executeTakeFirst();
      if (run && (run.ended_at === null || run.ended_at >= cutoff)) continue;
      // Matching the content spares a record that a retry has just taken over.
      await db
        .deleteFrom('pull_records')
        .where((where) => where.and({ ...key, ...row }))
        .execute();
    }
  }
}
