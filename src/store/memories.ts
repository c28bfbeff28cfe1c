import type { z } from 'zod';
import type { Database } from './schema.ts';
import { now } from './schema.ts';

/** The entries of each repository's memory. */
export class Memories {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A repository's entries, newest first. */
  async all<T>(repositoryId: number, schema: z.ZodType<T>): Promise<T[]> {
    const rows = await this.#db
      .selectFrom('memories')
      .select('entry')
      .where('repository_id', '=', repositoryId)
      .orderBy('at', 'desc')
      .orderBy('id')
      .execute();
    return rows.map(({ entry }) => schema.parse(JSON.parse(entry)));
  }

  /** Stores an entry, in place of any that has the same id. */
  async put(repositoryId: number, value: { id: string }): Promise<void> {
    const row = { entry: JSON.stringify(value), at: now() };
    await this.#db
      .insertInto('memories')
      .values({ repository_id: repositoryId, id: value.id, ...row })
      .onConflict((conflict) => conflict.columns(['repository_id', 'id']).doUpdateSet(row))
      .execute();
  }

  async remove(repositoryId: number, ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    await this.#db.deleteFrom('memories').where('repository_id', '=', repositoryId).where('id', 'in', ids).execute();
  }
}
