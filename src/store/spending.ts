import { sql } from 'kysely';
import { job } from './job.ts';
import type { Database } from './schema.ts';

/** The step whose result says whether a run was caused by someone without write access. */
export const OUTSIDER_STEP = 'outsider';

/** Dollars charged from `since` on, or up to `until`: by one repository's runs, or by all. */
export async function spentSince(db: Database, since: string, repositoryId?: number, until?: string): Promise<number> {
  const query = sumOfCharges(db, since, repositoryId);
  return (await (until ? query.where('at', '<', until) : query).executeTakeFirstOrThrow()).usd ?? 0;
}

/** Dollars charged from `since` on, and how many of them by the runs that outsiders caused. */
export async function spendingSince(db: Database, since: string, repositoryId?: number) {
  const byOutsider = sql<boolean>`exists (select 1 from steps
    where steps.run_id = charges.run_id and steps.name = ${OUTSIDER_STEP} and steps.result = 'true')`;
  const { usd, outsiders } = await sumOfCharges(db, since, repositoryId)
    .select(({ fn }) => fn.sum<number | null>('usd').filterWhere(byOutsider).as('outsiders'))
    .executeTakeFirstOrThrow();
  return { all: usd ?? 0, outsiders: outsiders ?? 0 };
}

/**
 * The stored charges of the runs in some groups that worked for a pull request, or for its `origin` before it was opened.
 * A group stands for a branch, whose name an earlier pull request may have had too.
 */
export async function chargesForPull(
  db: Database,
  groups: string[],
  pull: number,
  origin: number | undefined,
): Promise<unknown[]> {
  const inGroup = db.selectFrom('runs').where('lane', 'in', groups);
  const isCharged = inGroup.where(({ exists, selectFrom }) =>
    exists(selectFrom('charges').select('run_id').whereRef('run_id', '=', 'runs.id')),
  );
  const ids = (await isCharged.select(['id', 'job', 'pull']).execute())
    .filter((row) => (row.pull ? row.pull === pull : [pull, origin].includes(job.parse(JSON.parse(row.job)).number)))
    .map(({ id }) => id);
  if (ids.length === 0) return [];
  const rows = await db.selectFrom('charges').select('charge').where('run_id', 'in', ids).execute();
  return rows.map(({ charge }) => JSON.parse(charge));
}

function sumOfCharges(db: Database, since: string, repositoryId: number | undefined) {
  const query = db
    .selectFrom('charges')
    .select(({ fn }) => fn.sum<number | null>('usd').as('usd'))
    .where('at', '>=', since);
  if (repositoryId === undefined) return query;
  // Not a join, for which SQLite would read every charge that the repository ever had.
  return query.where(sql`(select repository_id from runs where runs.id = charges.run_id)`, '=', repositoryId);
}
