import type { Kysely } from 'kysely';
import type { Migration } from 'kysely/migration';

/** A table whose rows belong to a run, and go when it does. */
function tableOfRun(db: Kysely<unknown>, name: string) {
  return db.schema
    .createTable(name)
    .addColumn('run_id', 'text', (column) => column.notNull().references('runs.id').onDelete('cascade'));
}

async function createTables(db: Kysely<unknown>): Promise<void> {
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
      .addColumn('created_at', 'text', (column) => column.notNull())
      .addColumn('ended_at', 'text'),
    db.schema.createIndex('runs_by_lane').on('runs').columns(['lane', 'created_at']),
    tableOfRun(db, 'queue')
      .addColumn('position', 'integer', (column) => column.primaryKey().autoIncrement())
      .addColumn('lane', 'text', (column) => column.notNull())
      .addColumn('quick', 'integer', (column) => column.notNull())
      .addColumn('due_at', 'text', (column) => column.notNull()),
    tableOfRun(db, 'steps')
      .addColumn('name', 'text', (column) => column.notNull())
      .addColumn('result', 'text', (column) => column.notNull())
      .addColumn('at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('steps_key', ['run_id', 'name']),
    tableOfRun(db, 'messages')
      .addColumn('conversation', 'text', (column) => column.notNull())
      .addColumn('position', 'integer', (column) => column.notNull())
      .addColumn('entry', 'text', (column) => column.notNull())
      .addColumn('at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('messages_key', ['run_id', 'conversation', 'position']),
    tableOfRun(db, 'patches')
      .addColumn('id', 'integer', (column) => column.primaryKey().autoIncrement())
      .addColumn('conversation', 'text', (column) => column.notNull())
      .addColumn('patch', 'blob', (column) => column.notNull()),
    db.schema.createIndex('patches_by_run').on('patches').column('run_id'),
    tableOfRun(db, 'charges')
      .addColumn('id', 'integer', (column) => column.primaryKey().autoIncrement())
      .addColumn('at', 'text', (column) => column.notNull())
      .addColumn('usd', 'double precision', (column) => column.notNull())
      .addColumn('charge', 'text', (column) => column.notNull()),
    db.schema.createIndex('charges_by_run').on('charges').column('run_id'),
    tableOfRun(db, 'logs')
      .addColumn('digest', 'text', (column) => column.notNull())
      .addColumn('log', 'text', (column) => column.notNull())
      .addColumn('at', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('logs_key', ['run_id', 'digest']),
    tableOfRun(db, 'allowances')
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
  ];
  for (const statement of tables) await statement.execute();
}

/** Applied in the order of their names. Once released, a migration never changes: add another. */
export const MIGRATIONS: Record<string, Migration> = {
  '001-runs': { up: createTables },
};
