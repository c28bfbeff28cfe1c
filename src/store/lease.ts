import { randomUUID } from 'node:crypto';
import type { Selectable, Updateable } from 'kysely';
import type { Database, Tables } from './schema.ts';

export type RunChanges = Updateable<Tables['runs']>;

/** Another worker has taken the run over, so this one must stop. */
export class LeaseLost extends Error {
  override name = 'LeaseLost';

  constructor() {
    super('This worker no longer holds the run.');
  }
}

/** One start's right to a run. A worker that only seemed dead finds here that another has taken over. */
export class Lease {
  readonly token = randomUUID();
  readonly #db: Database;
  readonly #runId: string;

  constructor(db: Database, runId: string) {
    this.#db = db;
    this.#runId = runId;
  }

  /** Changes the run's row if the lease holds. The row's lock then keeps it until the transaction ends. */
  update(transaction: Database, changes: RunChanges): Promise<Selectable<Tables['runs']>> {
    return transaction
      .updateTable('runs')
      .set({ lease: this.token, ...changes })
      .where('id', '=', this.#runId)
      .where('lease', '=', this.token)
      .returningAll()
      .executeTakeFirstOrThrow(() => new LeaseLost());
  }

  /**
   * Throws if the lease is lost. It guards what no transaction covers, such as a write to GitHub or a call of the
   * model.
   */
  async check(): Promise<void> {
    await this.#db
      .selectFrom('runs')
      .select('id')
      .where('id', '=', this.#runId)
      .where('lease', '=', this.token)
      .executeTakeFirstOrThrow(() => new LeaseLost());
  }
}
