import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Job } from './job.ts';
import type { Queue } from './queue/queue.ts';
import type { Database } from './schema.ts';
import { now } from './schema.ts';
import { noteVisibility } from './visibility.ts';

const MAX_BATCH = 200;
const QUIET_TURNS = 3;

interface Delivery {
  deliveryId: string;
  job: Job;
  group: string;
  quick: boolean;
  /** A job that the App makes only copies an older job's repository, so it is no news of whether that is private. */
  fromGitHub: boolean;
}

interface Arrival extends Delivery, PromiseWithResolvers<string | undefined> {
  at: string;
}

/** Stores deliveries with their runs. Those that arrive together share a transaction, and so one wait for the disk. */
export class Intake {
  readonly #db: Database;
  readonly #queue: Queue;
  readonly #waiting: Arrival[] = [];
  #storing = false;

  constructor(db: Database, queue: Queue) {
    this.#db = db;
    this.#queue = queue;
  }

  /** Resolves after the commit: with the run's id, or with nothing for a delivery seen before. */
  add(delivery: Delivery): Promise<string | undefined> {
    const arrival = { ...delivery, at: now(), ...Promise.withResolvers<string | undefined>() };
    this.#waiting.push(arrival);
    if (!this.#storing) this.#storeAll();
    return arrival.promise;
  }

  async #storeAll(): Promise<void> {
    this.#storing = true;
    while (this.#waiting.length > 0) {
      await this.#gather();
      const batch = this.#waiting.splice(0, MAX_BATCH);
      try {
        const ids = await this.#db.transaction().execute((transaction) => this.#store(transaction, batch));
        for (const arrival of batch) arrival.resolve(ids.get(arrival));
      } catch (error) {
        // Those behind would each wait for the same fault in turn, long after GitHub has given up.
        for (const { reject } of [...batch, ...this.#waiting.splice(0)]) reject(error);
      }
    }
    this.#storing = false;
  }

  /**
   * Waits until deliveries have stopped arriving for a few turns of the event loop, or a batch is full. Node accepts
   * one connection in each turn, so a commit in every turn would starve the last of a burst.
   */
  async #gather(): Promise<void> {
    for (let quiet = 0; quiet < QUIET_TURNS && this.#waiting.length < MAX_BATCH; ) {
      const before = this.#waiting.length;
      await nextTurn();
      quiet = this.#waiting.length > before ? 0 : quiet + 1;
    }
  }

  async #store(transaction: Database, batch: Arrival[]): Promise<Map<Arrival, string>> {
    // In one order, so that two servers that were sent the same deliveries cannot deadlock.
    const deliveries = [...new Set(batch.map(({ deliveryId }) => deliveryId))].sort();
    const inserted = await transaction
      .insertInto('deliveries')
      .values(deliveries.map((id) => ({ id, received_at: now() })))
      .onConflict((conflict) => conflict.doNothing())
      .returning('id')
      .execute();
    const unseen = new Set(inserted.map(({ id }) => id));
    const fresh = batch.filter(({ deliveryId }) => unseen.delete(deliveryId));
    // pg-boss orders the jobs of one transaction by their ids.
    const sorted = fresh.map(() => randomUUID()).sort();
    const ids = new Map(fresh.map((arrival, index) => [arrival, String(sorted[index])]));
    const runs = [...ids].map(([{ job, group, quick, at }, id]) => ({
      id,
      lane: group,
      job: JSON.stringify(job),
      installation_id: job.installationId,
      repository_id: job.repository.id,
      state: 'queued' as const,
      quick: Number(quick),
      created_at: at,
    }));
    if (runs.length > 0) {
      await transaction.insertInto('runs').values(runs).execute();
      await this.#queue.send(transaction, runs);
    }
    const sightings = fresh.filter(({ fromGitHub }) => fromGitHub);
    await noteVisibility(transaction, sightings);
    return ids;
  }
}
