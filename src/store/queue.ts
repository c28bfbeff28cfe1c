import type { Selectable } from 'kysely';
import type { Database } from './database.ts';
import type { Tables } from './schema.ts';

/** How often to look for runs that have become due, or that a fault left behind. */
const POLL_MS = 5000;

/** Quick runs have places of their own, so that a cancel never waits for the work that it is to stop. */
const QUICK_PLACES = 4;

const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();

/** Hands out run ids: in order, one at a time for a lane, and again after a crash until the handler has returned. */
export class Queue {
  readonly #db: Database;
  readonly #busy = new Map<string, Promise<void>>();
  readonly #quick = new Set<string>();
  #worker: { concurrency: number; handle(runId: string): Promise<void>; onError(error: unknown): void } | undefined;
  #dispatching = Promise.resolve();
  #poll: NodeJS.Timeout | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Commits with the caller's own rows. Call `wake` after the commit. */
  async send(transaction: Database, runId: string, lane: string, quick: boolean): Promise<void> {
    await transaction
      .insertInto('queue')
      .values({ run_id: runId, lane, quick: Number(quick), due_at: inMs(0) })
      .execute();
  }

  /** Called by a handler: its run stays at the front of its lane, and is handed out again later. */
  async delay(runId: string, ms: number): Promise<void> {
    await this.#db
      .updateTable('queue')
      .set({ due_at: inMs(ms) })
      .where('run_id', '=', runId)
      .execute();
  }

  /** A handler that rejects leaves its run in the queue. */
  work(concurrency: number, handle: (runId: string) => Promise<void>, onError: (error: unknown) => void): void {
    this.#worker = { concurrency, handle, onError };
    this.#poll = setInterval(() => this.wake(), POLL_MS).unref();
    this.wake();
  }

  wake(): void {
    this.#dispatching = this.#dispatching.then(() => this.#dispatch()).catch((error) => this.#worker?.onError(error));
  }

  /** Resolves when no handler is running and none is about to. */
  async idle(): Promise<void> {
    do {
      await Promise.all(this.#busy.values());
      await this.#dispatching;
    } while (this.#busy.size > 0);
  }

  /** Hands out no more runs, and waits for the handlers that are running. */
  stop(): Promise<void> {
    this.#worker = undefined;
    clearInterval(this.#poll);
    return this.idle();
  }

  async #dispatch(): Promise<void> {
    while (this.#worker) {
      const room = [this.#busy.size - this.#quick.size < this.#worker.concurrency, this.#quick.size < QUICK_PLACES];
      if (!room.includes(true)) return;
      const next = await this.#db
        .selectFrom('queue')
        .selectAll()
        .where(
          'quick',
          'in',
          room.flatMap((free, quick) => (free ? quick : [])),
        )
        .where('due_at', '<=', inMs(0))
        .where('position', 'in', (query) =>
          query
            .selectFrom('queue')
            .select(({ fn }) => fn.min('position').as('first'))
            .groupBy('lane'),
        )
        .$if(this.#busy.size > 0, (query) => query.where('lane', 'not in', [...this.#busy.keys()]))
        .orderBy('position')
        .limit(1)
        .executeTakeFirst();
      if (!next || !this.#worker) return;
      if (next.quick) this.#quick.add(next.lane);
      this.#busy.set(next.lane, this.#see(this.#worker.handle(next.run_id), next));
    }
  }

  async #see(handled: Promise<void>, { position, lane, due_at }: Selectable<Tables['queue']>): Promise<void> {
    try {
      await handled;
      await this.#db.deleteFrom('queue').where('position', '=', position).where('due_at', '=', due_at).execute();
      this.#busy.delete(lane);
      this.#quick.delete(lane);
      this.wake();
    } catch (error) {
      this.#busy.delete(lane);
      this.#quick.delete(lane);
      this.#worker?.onError(error);
    }
  }
}
