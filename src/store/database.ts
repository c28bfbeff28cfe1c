import Sqlite from 'better-sqlite3';
import { Kysely, SqliteDialect } from 'kysely';
import { Migrator } from 'kysely/migration';
import { messageOf, UserError } from '../config/user-error.ts';
import { MIGRATIONS } from './migrations.ts';
import type { Tables } from './schema.ts';

export type Database = Kysely<Tables>;

/** Opens a SQLite file, or `:memory:`, and brings it up to date. */
export async function openDatabase(file: string): Promise<Database> {
  let db: Database | undefined;
  try {
    const sqlite = new Sqlite(file);
    db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: sqlite }) });
    sqlite.pragma('journal_mode = WAL');
    sqlite.pragma('synchronous = FULL');
    sqlite.pragma('foreign_keys = ON');
    // Kysely runs SQLite migrations outside a transaction, where a crash would leave half of one behind.
    sqlite.exec('BEGIN IMMEDIATE');
    const provider = { getMigrations: async () => MIGRATIONS };
    const { error } = await new Migrator({ db, provider }).migrateToLatest();
    if (error) throw error;
    sqlite.exec('COMMIT');
    return db;
  } catch (error) {
    await db?.destroy();
    throw new UserError(
      `The database ${file} cannot be opened: ${messageOf(error)}`,
      'Check that DATA_DIR is writable and has space, and that no newer version of Patchproof wrote this file. It was left as it is.',
    );
  }
}

/** Keeps a second server off a data folder. The system frees the lock however the process ends. */
export function lockFolder(lockFile: string): () => void {
  const lock = new Sqlite(lockFile, { timeout: 0 });
  try {
    lock.exec('BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if (!(error instanceof Sqlite.SqliteError) || error.code !== 'SQLITE_BUSY') throw error;
    throw new UserError(`Another Patchproof server holds ${lockFile}.`, 'Stop it, or give this one its own DATA_DIR.');
  }
  return () => lock.close();
}
