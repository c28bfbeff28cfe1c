import { sql } from 'kysely';
import { z } from 'zod';
import type { Database } from './schema.ts';
import { DAY_MS } from './schema.ts';
import { spentSince } from './spending.ts';

const fate = z.object({ merged: z.boolean(), at: z.string() });

/** Sums over the runs of every repository, or of one. */
export class Totals {
  readonly #db: Database;
  readonly #only: { repository_id?: number };

  constructor(db: Database, repositoryId?: number) {
    this.#db = db;
    this.#only = repositoryId === undefined ? {} : { repository_id: repositoryId };
  }

  /** Counts the runs in each state. */
  states() {
    return this.#runs()
      .select(({ fn }) => ['state', fn.countAll<number>().as('runs')])
      .groupBy('state')
      .execute();
  }

  /** Counts verdicts by the day, in UTC, on which each run was asked for. */
  verdictsByDay(since = '') {
    return this.#runs()
      .select(({ fn }) => [
        sql<string>`substr(created_at, 1, 10)`.as('day'),
        'verdict',
        fn.countAll<number>().as('runs'),
      ])
      .where('verdict', 'is not', null)
      .where('created_at', '>=', since)
      .groupBy(['day', 'verdict'])
      .execute();
  }

  /** What was charged in the 24 hours from `start`. */
  spendInDay(start: string): Promise<number> {
    const end = new Date(Date.parse(start) + DAY_MS).toISOString();
    return spentSince(this.#db, start, this.#only.repository_id, end);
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

  /** The runs that no worker has. One that was postponed has `due_at`. */
  queued() {
    return this.#runs().select(['created_at', 'due_at']).where('state', '=', 'queued').execute();
  }

  #runs() {
    return this.#db.selectFrom('runs').where((where) => where.and(this.#only));
  }
}
