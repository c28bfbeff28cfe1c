import type { Database } from './schema.ts';

/** Reads a watermark: a time that is stored under a name, such as how far a periodic job has come. */
export async function readWatermark(db: Database, name: string): Promise<string | undefined> {
  return (await db.selectFrom('marks').select('at').where('name', '=', name).executeTakeFirst())?.at;
}

export async function setWatermark(db: Database, name: string, at: string): Promise<void> {
  await db
    .insertInto('marks')
    .values({ name, at })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ at }))
    .execute();
}

/** Sets many watermarks in one statement, and none to an earlier time. */
export async function advanceWatermarks(db: Database, marks: Map<string, string>): Promise<void> {
  if (marks.size === 0) return;
  // In one order, so that two servers cannot deadlock.
  const rows = [...marks].map(([name, at]) => ({ name, at })).sort((one, other) => (one.name < other.name ? -1 : 1));
  await db
    .insertInto('marks')
    .values(rows)
    .onConflict((conflict) =>
      conflict
        .column('name')
        .doUpdateSet(({ ref }) => ({ at: ref('excluded.at') }))
        .whereRef('marks.at', '<', 'excluded.at'),
    )
    .execute();
}
