import type { Database } from './database.ts';

export async function readMark(db: Database, name: string): Promise<string | undefined> {
  return (await db.selectFrom('marks').select('at').where('name', '=', name).executeTakeFirst())?.at;
}

export async function setMark(db: Database, name: string, at: string): Promise<void> {
  await db
    .insertInto('marks')
    .values({ name, at })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ at }))
    .execute();
}
