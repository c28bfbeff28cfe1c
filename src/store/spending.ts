import type { Database } from './database.ts';

/** Dollars charged from a time on: by one repository's runs, or by all. */
export async function spentSince(db: Database, since: string, repositoryId?: number): Promise<number> {
  const { usd } = await db
    .selectFrom('charges')
    .innerJoin('runs', 'runs.id', 'charges.run_id')
    .select(({ fn }) => fn.sum<number | null>('usd').as('usd'))
    .where('at', '>=', since)
    .$if(repositoryId !== undefined, (query) => query.where('repository_id', '=', repositoryId ?? 0))
    .executeTakeFirstOrThrow();
  return usd ?? 0;
}
