import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Database } from './database.ts';
import { isQuick, type Job, job } from './job.ts';
import { Journal } from './journal.ts';
import type { Queue } from './queue.ts';
import { type Ending, now, type Tables } from './schema.ts';

export interface Run {
  id: string;
  lane: string;
  job: Job;
  attempts: number;
  createdAt: string;
  journal: Journal;
}

export interface Outcome {
  ending: Ending;
  reason: string;
  verdict?: string;
  /** The pull request that the run opened, pushed to or reviewed. */
  pull?: number;
}

const DAY_MS = 24 * 60 * 60_000;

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
      const run = {
        id: randomUUID(),
        lane,
        job: JSON.stringify(asked),
        installation_id: asked.installationId,
        repository_id: asked.repository.id,
        state: 'queued',
        created_at: now(),
      } as const;
      await transaction.insertInto('runs').values(run).execute();
      await this.#queue.send(transaction, run.id, lane, isQuick(asked));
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

  /** Queues a run again, in the lane where it turned out to belong. */
  async move(id: string, lane: string): Promise<void> {
    await this.#db.transaction().execute(async (transaction) => {
      await transaction.updateTable('runs').set({ lane, state: 'queued' }).where('id', '=', id).execute();
      await transaction.deleteFrom('queue').where('run_id', '=', id).execute();
      await this.#queue.send(transaction, id, lane, false);
    });
  }

  /** Frees the worker until a fault may have passed. The run keeps its lane, so no later one overtakes it. */
  async postpone(id: string, delayMs: number): Promise<void> {
    await this.interrupt(id);
    await this.#queue.delay(id, delayMs);
  }

  /** Notes that this attempt was stopped in good order, so that it does not count against the run. */
  async interrupt(id: string): Promise<void> {
    await this.#db.updateTable('runs').set({ state: 'queued', attempts: 0 }).where('id', '=', id).execute();
  }

  async end(id: string, { ending, reason, verdict, pull }: Outcome): Promise<void> {
    await this.#db
      .updateTable('runs')
      .set({ state: ending, reason, verdict, pull, ended_at: now() })
      .where('id', '=', id)
      .execute();
  }

  /** The runs of a lane that are waiting or under way, oldest first. */
  async unfinished(lane: string): Promise<Run[]> {
    const rows = await this.#db
      .selectFrom('runs')
      .selectAll()
      .where('lane', '=', lane)
      .where('ended_at', 'is', null)
      .orderBy('created_at')
      .execute();
    return rows.map((row) => this.#toRun(row));
  }

  /** Asks a run to stop. One that is waiting out a pause is handed out at once, so that it can say so. */
  async cancel(id: string, reason: string): Promise<void> {
    const row = await this.#db
      .updateTable('runs')
      .set({ cancel_reason: reason })
      .where('id', '=', id)
      .where('ended_at', 'is', null)
      .where('cancel_reason', 'is', null)
      .returning('state')
      .executeTakeFirst();
    if (row?.state === 'queued') await this.#queue.delay(id, 0);
    this.#queue.wake();
  }

  async cancelReason(id: string): Promise<string | undefined> {
    const row = await this.#db.selectFrom('runs').select('cancel_reason').where('id', '=', id).executeTakeFirst();
    return row?.cancel_reason ?? undefined;
  }

  /** Whether another run of its lane, one that did something, had not ended when this one was asked for. */
  async overlapsEarlier({ lane, createdAt }: Run): Promise<boolean> {
    const row = await this.#db
      .selectFrom('runs')
      .select('id')
      .where('lane', '=', lane)
      .where('ended_at', '>=', createdAt)
      .where('state', '!=', 'ignored')
      .executeTakeFirst();
    return row !== undefined;
  }

  /** The heads that other deliveries have announced for a run's pull request, and when each arrived. */
  async pushes(run: Run): Promise<{ head: string; at: string }[]> {
    const rows = await this.#db
      .selectFrom('runs')
      .select(['job', 'created_at'])
      .where('lane', '=', run.lane)
      .where('id', '!=', run.id)
      .execute();
    return rows.flatMap((row) => {
      const other = job.parse(JSON.parse(row.job));
      return other.kind === 'pull' && other.number === run.job.number ? { head: other.head, at: row.created_at } : [];
    });
  }

  async pushesAfter(run: Run): Promise<string[]> {
    return (await this.pushes(run)).flatMap(({ head, at }) => (at >= run.createdAt ? head : []));
  }

  async jobOf(id: string): Promise<Job | undefined> {
    const row = await this.#db.selectFrom('runs').select('job').where('id', '=', id).executeTakeFirst();
    return row && job.parse(JSON.parse(row.job));
  }

  /** Counts a run against its repository's cap for the last 24 hours. False if the cap is reached. */
  takeAllowance({ id, job: { repository } }: Run, perDay: number): Promise<boolean> {
    return this.#db.transaction().execute(async (transaction) => {
      const taken = await transaction
        .selectFrom('allowances')
        .select('run_id')
        .where('repository_id', '=', repository.id)
        .where('taken_at', '>', new Date(Date.now() - DAY_MS).toISOString())
        .execute();
      if (taken.some(({ run_id }) => run_id === id)) return true;
      if (taken.length >= perDay) return false;
      await transaction
        .insertInto('allowances')
        .values({ run_id: id, repository_id: repository.id, taken_at: now() })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      return true;
    });
  }

  #toRun(row: Selectable<Tables['runs']>): Run {
    return {
      id: row.id,
      lane: row.lane,
      job: job.parse(JSON.parse(row.job)),
      attempts: row.attempts,
      createdAt: row.created_at,
      journal: new Journal(this.#db, row.id),
    };
  }
}

/** The journal of a run that no webhook started. */
export async function localJournal(db: Database): Promise<Journal> {
  const run = {
    id: randomUUID(),
    lane: 'local',
    job: 'null',
    installation_id: 0,
    repository_id: 0,
    state: 'running',
    created_at: now(),
  } as const;
  await db.insertInto('runs').values(run).execute();
  return new Journal(db, run.id);
}
