import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Database } from './database.ts';
import { type Job, job } from './job.ts';
import { Journal } from './journal.ts';
import type { Queue } from './queue.ts';
import type { Ending, Tables } from './schema.ts';

export interface Run {
  id: string;
  lane: string;
  job: Job;
  attempts: number;
  createdAt: string;
  endedAt: string | undefined;
  journal: Journal;
}

const now = () => new Date().toISOString();

export class Runs {
  readonly #db: Database;
  readonly #queue: Queue;

  constructor(db: Database, queue: Queue) {
    this.#db = db;
    this.#queue = queue;
  }

  /** Stores a delivery and queues its job, together. Returns the run's id, or nothing for a delivery seen before. */
  async accept(deliveryId: string, asked: Job, lane: string): Promise<string | undefined> {
    const id = await this.#db.transaction().execute(async (transaction) => {
      const { numInsertedOrUpdatedRows: fresh } = await transaction
        .insertInto('deliveries')
        .values({ id: deliveryId, received_at: now() })
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow();
      if (!fresh) return undefined;
      const run = { id: randomUUID(), lane, job: JSON.stringify(asked), state: 'queued', created_at: now() } as const;
      await transaction.insertInto('runs').values(run).execute();
      await this.#queue.send(transaction, run.id, lane);
      return run.id;
    });
    this.#queue.wake();
    return id;
  }

  /** Marks a run as running and returns it, unless it has ended. */
  async start(id: string): Promise<Run | undefined> {
    const row = await this.#db
      .updateTable('runs')
      .set((sql) => ({ state: 'running', attempts: sql('attempts', '+', 1) }))
      .where('id', '=', id)
      .where('ended_at', 'is', null)
      .returningAll()
      .executeTakeFirst();
    return row && this.#toRun(row);
  }

  /** Queues a run again: in the lane where it turned out to belong, or for when a fault may have passed. */
  async requeue(id: string, lane: string, delayMs = 0): Promise<void> {
    await this.#db.transaction().execute(async (transaction) => {
      await transaction.updateTable('runs').set({ lane, state: 'queued' }).where('id', '=', id).execute();
      await transaction.deleteFrom('queue').where('run_id', '=', id).execute();
      await this.#queue.send(transaction, id, lane, delayMs);
    });
  }

  /** Notes that the server, not the run, stopped this attempt. */
  async interrupt(id: string): Promise<void> {
    await this.#db.updateTable('runs').set({ state: 'queued', attempts: 0 }).where('id', '=', id).execute();
  }

  async end(id: string, ending: Ending, reason: string): Promise<void> {
    await this.#db.updateTable('runs').set({ state: ending, reason, ended_at: now() }).where('id', '=', id).execute();
  }

  /** The runs of a lane that did something and have ended, the latest first. */
  async history(lane: string): Promise<Run[]> {
    const rows = await this.#db
      .selectFrom('runs')
      .selectAll()
      .where('lane', '=', lane)
      .where('ended_at', 'is not', null)
      .where('state', '!=', 'ignored')
      .orderBy('ended_at', 'desc')
      .execute();
    return rows.map((row) => this.#toRun(row));
  }

  #toRun(row: Selectable<Tables['runs']>): Run {
    return {
      id: row.id,
      lane: row.lane,
      job: job.parse(JSON.parse(row.job)),
      attempts: row.attempts,
      createdAt: row.created_at,
      endedAt: row.ended_at ?? undefined,
      journal: new Journal(this.#db, row.id),
    };
  }
}

/** The journal of a run that no webhook started. */
export async function localJournal(db: Database): Promise<Journal> {
  const run = { id: randomUUID(), lane: 'local', job: 'null', state: 'running', created_at: now() } as const;
  await db.insertInto('runs').values(run).execute();
  return new Journal(db, run.id);
}
