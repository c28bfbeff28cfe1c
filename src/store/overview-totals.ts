import { sql } from 'kysely';
import { z } from 'zod';
import type { Database } from './database.ts';

const fate = z.object({ merged: z.boolean(), at: z.string() });

/** The day in UTC, as `2026-01-31`. Times are ISO text on both databases. */
const dayOf = (column: string) => sql<string>`substr(${sql.ref(column)}, 1, 10)`;

/** Sums over the runs of every repository, or of one. `since` is an ISO time or day. */
export class Totals {
  readonly #db: Database;
  readonly #only: { repository_id?: number };

  constructor(db: Database, repositoryId?: number) {
    this.#db = db;
    this.#only = repositoryId === undefined ? {} : { repository_id: repositoryId };
  }

  states() {
    return this.#runs()
      .select(({ fn }) => ['state', fn.countAll<number>().as('runs')])
      .groupBy('state')
      .execute();
  }

  /** By the day on which each run was asked for. */
  verdictsByDay(since = '') {
    return this.#runs()
      .select(({ fn }) => [dayOf('created_at').as('day'), 'verdict', fn.countAll<number>().as('runs')])
      .where('verdict', 'is not', null)
      .where('created_at', '>=', since)
      .groupBy(['day', 'verdict'])
      .execute();
  }

  spendByDay(since: string) {
    return this.#runs()
      .innerJoin('charges', 'charges.run_id', 'runs.id')
      .select(({ fn }) => [dayOf('charges.at').as('day'), fn.sum<number>('charges.usd').as('usd')])
      .where('charges.at', '>=', since)
      .groupBy('day')
      .execute();
  }

  /** How each of the App's own pull requests was closed. */
  async fates(): Promise<z.infer<typeof fate>[]> {
    const rows = await this.#db
      .selectFrom('pull_records')
      .select('record')
      .where((where) => where.and({ ...this.#only, kind: 'fate' }))
      .execute();
    return rows.flatMap(({ record }) => fate.safeParse(JSON.parse(record)).data ?? []);
  }

  /** The runs that no worker has. One that was put off has `due_at`. */
  queued() {
    return this.#runs().select(['created_at', 'due_at']).where('state', '=', 'queued').execute();
  }

  #runs() {
    return this.#db.selectFrom('runs').where((where) => where.and(this.#only));
  }
}
