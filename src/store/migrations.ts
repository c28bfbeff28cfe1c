import type { ColumnDefinitionBuilder, Kysely } from 'kysely';
import { type Migration, Migrator } from 'kysely/migration';
import { UserError } from '../config/user-error.ts';
import type { Database } from './schema.ts';

type Dialect = 'sqlite' | 'postgres';

/** A table whose rows belong to a run, and go when it does. */
function runTable(db: Kysely<unknown>, name: string) {
  return db.schema
    .createTable(name)
    .addColumn('run_id', 'text', (column) => column.notNull().references('runs.id').onDelete('cascade'));
}

async function createTables(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  const sqlite = dialect === 'sqlite';
  const serial = [
    sqlite ? 'integer' : 'bigserial',
    (column: ColumnDefinitionBuilder) => (sqlite ? column.primaryKey().autoIncrement() : column.primaryKey()),
  ] as const;
  const queue = runTable(db, 'queue')
    .addColumn('position', ...serial)
    .addColumn('lane', 'text', (column) => column.notNull())
    .addColumn('quick', 'integer', (column) => column.notNull())
    .addColumn('due_at', 'text', (column) => column.notNull());
  const index = (table: string, name: string, columns: string[]) =>
    db.schema.createIndex(`${table}_by_${name}`).on(table).columns(columns);
  const tables = [
    db.schema
      .createTable('deliveries')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('received_at', 'text', (column) => column.notNull()),
    db.schema
      .createTable('runs')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('lane', 'text', (column) => column.notNull())
      .addColumn('job', 'text', (column) => column.notNull())
      .addColumn('installation_id', 'bigint', (column) => column.notNull())
      .addColumn('repository_id', 'bigint', (column) => column.notNull())
      .addColumn('cancel_reason', 'text')
      .addColumn('verdict', 'text')
      .addColumn('pull', 'integer')
      .addColumn('state', 'text', (column) => column.notNull())
      .addColumn('reason', 'text')
      .addColumn('attempts', 'integer', (column) => column.notNull().defaultTo(0))
      .addColumn('quick', 'integer', (column) => column.notNull().defaultTo(0))
      .addColumn('lease', 'text')
      .addColumn('started_at', 'text')
      .addColumn('due_at', 'text')
      .addColumn('waiting_for', 'text')
      .addColumn('waiting_since', 'text')
      .addColumn('created_at', 'text', (column) => column.notNull())
      .addColumn('ended_at', 'text'),
    index('runs', 'lane', ['lane', 'created_at']),
    index('runs', 'age', ['created_at']),
    index('runs', 'state', ['state', 'lane']),
    index('runs', 'repository', ['repository_id', 'created_at']),
    index('runs', 'repository_turn', ['repository_id', 'quick', 'started_at']),
    index('runs', 'installation_turn', ['installation_id', 'quick', 'started_at']),
    ...(sqlite
      ? [
          queue,
          index('queue', 'run', ['run_id']),
          index('queue', 'kind', ['quick']),
          index('queue', 'lane', ['lane', 'position']),
        ]
      : []),
    runTable(db, 'steps')
      .addColumn('name', 'text', (column) => column.notNull())
      .addColumn('result', 'text', (column) => column.notNull())
      .addColumn('at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('steps_key', ['run_id', 'name']),
    runTable(db, 'messages')
      .addColumn('conversation', 'text', (column) => column.notNull())
      .addColumn('position', 'integer', (column) => column.notNull())
      .addColumn('entry', 'text', (column) => column.notNull())
      .addColumn('at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('messages_key', ['run_id', 'conversation', 'position']),
    runTable(db, 'patches')
      .addColumn('id', ...serial)
      .addColumn('conversation', 'text', (column) => column.notNull())
      .addColumn('patch', sqlite ? 'blob' : 'bytea', (column) => column.notNull()),
    index('patches', 'run', ['run_id']),
    runTable(db, 'charges')
      .addColumn('id', ...serial)
      .addColumn('at', 'text', (column) => column.notNull())
      .addColumn('usd', 'double precision', (column) => column.notNull())
      .addColumn('charge', 'text', (column) => column.notNull()),
    index('charges', 'run', ['run_id']),
    index('charges', 'time', ['at']),
    runTable(db, 'logs')
      .addColumn('digest', 'text', (column) => column.notNull())
      .addColumn('log', 'text', (column) => column.notNull())
      .addColumn('at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('logs_key', ['run_id', 'digest']),
    runTable(db, 'allowances')
      .addColumn('repository_id', 'bigint', (column) => column.notNull())
      .addColumn('taken_at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('allowances_key', ['run_id']),
    db.schema
      .createTable('pull_records')
      .addColumn('repository_id', 'bigint', (column) => column.notNull())
      .addColumn('number', 'integer', (column) => column.notNull())
      .addColumn('kind', 'text', (column) => column.notNull())
      .addColumn('record', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('pull_records_key', ['repository_id', 'number', 'kind']),
    db.schema
      .createTable('memories')
      .addColumn('repository_id', 'bigint', (column) => column.notNull())
      .addColumn('id', 'text', (column) => column.notNull())
      .addColumn('entry', 'text', (column) => column.notNull())
      .addColumn('at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('memories_key', ['repository_id', 'id']),
    db.schema
      .createTable('marks')
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('at', 'text', (column) => column.notNull()),
  ];
  for (const statement of tables) await statement.execute();
}

/** The migrations, which are applied in the order of their names. Once released, a migration never changes: add another. */
const migrations = (dialect: Dialect): Record<string, Migration> => ({
  '001-runs': { up: (db) => createTables(db, dialect) },
  // No table changes, but jobs and records have new kinds. This makes an older version refuse what it could not read.
  '002-reruns': { up: async () => undefined },
});

export const MIGRATION_NAMES = Object.keys(migrations('sqlite'));

/** Applies the migrations that the database lacks. */
export async function migrate(db: Database, dialect: Dialect): Promise<void> {
  await pendingMigrations(db);
  const provider = { getMigrations: async () => migrations(dialect) };
  const { error } = await new Migrator({ db, provider }).migrateToLatest();
  if (error) throw error;
}

/**
 * The migrations that the database lacks. It changes nothing, and throws if the database has one that this version does
 * not know.
 */
export async function pendingMigrations(db: Database): Promise<string[]> {
  const withHistory = db.withTables<{ kysely_migration: { name: string } }>();
  const exists = (await db.introspection.getTables({ withInternalKyselyTables: true })).some(
    ({ name }) => name === 'kysely_migration',
  );
  const rows = exists ? await withHistory.selectFrom('kysely_migration').select('name').execute() : [];
  const applied = rows.map(({ name }) => name);
  const unknown = applied.find((name) => !MIGRATION_NAMES.includes(name));
  if (unknown) {
    throw new UserError(
      `The database has the migration ${unknown}, which this version of Patchproof does not know.`,
      'Run the newer version that wrote it, or restore a backup. It was left as it is.',
    );
  }
  return MIGRATION_NAMES.filter((name) => !applied.includes(name));
}
