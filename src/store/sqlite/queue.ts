import { type Expression, type SqlBool, sql } from 'kysely';
import type { Queue, QueueClaim, QueueEntry, QueueFilter } from '../queue/queue.ts';
import type { Database } from '../schema.ts';
import { inMs, now } from '../schema.ts';

/**
 * The queue on SQLite. One server has the database to itself, so what is handed out is known in memory, and a crash
 * frees it.
 */
export class SqliteQueue implements Queue {
  readonly pollMs = 1000;
  readonly #db: Database;
  readonly #taken = new Set<string>();

  constructor(db: Database) {
    this.#db = db;
  }

  async send(transaction: Database, entries: QueueEntry[]): Promise<void> {
    const rows = entries.map(({ id, lane, quick }) => ({ run_id: id, lane, quick, due_at: now() }));
    await transaction.insertInto('queue').values(rows).execute();
  }

  async remove(transaction: Database, runId: string): Promise<void> {
    await transaction.deleteFrom('queue').where('run_id', '=', runId).execute();
  }

  async release(transaction: Database, runId: string, delayMs: number): Promise<void> {
    await transaction
      .updateTable('queue')
      .set({ due_at: inMs(delayMs) })
      .where('run_id', '=', runId)
      .execute();
  }

  makeDue(transaction: Database, runId: string): Promise<void> {
    return this.release(transaction, runId, 0);
  }

  async makeQuick(transaction: Database, runId: string): Promise<void> {
    await transaction.updateTable('queue').set({ quick: 1 }).where('run_id', '=', runId).execute();
  }

  held(): Expression<SqlBool> {
    return sql`runs.id in (${sql.join([...this.#taken])})`;
  }

  async take({ quick, skipRepositories }: QueueFilter): Promise<QueueClaim | undefined> {
    const next = await this.#db
      .selectFrom('queue')
      .innerJoin('runs', 'runs.id', 'queue.run_id')
      .select('run_id')
      .where('queue.quick', '=', Number(quick))
      .where('queue.due_at', '<=', now())
      .where('run_id', 'not in', [...this.#taken])
      .where('repository_id', 'not in', skipRepositories)
      .where('position', '=', (query) =>
        query
          .selectFrom('queue as other')
          .select(({ fn }) => fn.min('other.position').as('first'))
          .whereRef('other.lane', '=', 'queue.lane'),
      )
      .orderBy('position')
      .limit(1)
      .executeTakeFirst();
    if (!next) return undefined;
    const runId = next.run_id;
    this.#taken.add(runId);
    return { runId, lost: new AbortController().signal, drop: async () => void this.#taken.delete(runId) };
  }
}
