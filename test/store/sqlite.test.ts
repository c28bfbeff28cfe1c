import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { openDatabase } from '../../src/store/sqlite/database.ts';
import { inspectDatabase } from '../../src/store/store.ts';
import { openTestStore, sqlite } from '../support/stores.ts';
import { storeContract } from './contract.ts';
import { restoreSqlite, storedFormats } from './formats.ts';

storeContract(sqlite);

storedFormats('sqlite.sql', restoreSqlite);

test('a damaged database is refused and left as it is', async () => {
  const settings = sqlite();
  const file = join(settings.dataDir, 'patchproof.db');
  writeFileSync(file, 'not a database, but somebody may want it back');
  for (const use of [inspectDatabase, openTestStore]) await expect(use(settings)).rejects.toThrow('cannot be opened');
  expect(readFileSync(file, 'utf8')).toContain('somebody may want it back');
});

test('a transaction that finds no room fails with that cause', async () => {
  const db = await openDatabase(':memory:');
  await sql`create table filler (bytes)`.execute(db);
  await sql`pragma max_page_count = 1`.execute(db);
  const filling = db
    .transaction()
    .execute((transaction) => sql`insert into filler values (zeroblob(100000))`.execute(transaction));
  await expect(filling).rejects.toMatchObject({ code: 'SQLITE_FULL' });
  await db.destroy();
});
