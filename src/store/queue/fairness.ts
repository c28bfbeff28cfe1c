import { sql } from 'kysely';
import type { Database } from '../schema.ts';
import { now } from '../schema.ts';
import type { Queue } from './queue.ts';

/** What a group of runs is ordered by: how many worker slots it holds, then when it last got one. */
function share(group: 'installation_id' | 'repository_id') {
  const ofGroup = sql`from runs where ${sql.ref(group)} = waiting.${sql.ref(group)} and quick = 0`;
  return sql`(select count(*) from running where quick = 0 and ${sql.ref(group)} = waiting.${sql.ref(group)}),
    coalesce((select max(started_at) ${ofGroup}), '')`;
}

/**
 * The repositories that have a long run ready to start, in the order of their turns. Installations take turns, and
 * within each its repositories do, so neither many runs nor many repositories win more than a share.
 */
export async function repositoriesInTurn(db: Database, queue: Queue): Promise<number[]> {
  const { rows } = await sql<{ repository_id: number }>`
    with running as materialized (
      select installation_id, repository_id, lane, quick from runs where state = 'running' and ${queue.held()}
    ),
    waiting as (
      select installation_id, repository_id, min(created_at) as since from runs
      where state in ('queued', 'running') and quick = 0 and coalesce(due_at, '') <= ${now()}
        and lane not in (select lane from running union select lane from runs where state = 'queued' and due_at > ${now()})
      group by installation_id, repository_id
    )
    select repository_id from waiting order by ${share('installation_id')}, ${share('repository_id')}, since`.execute(
    db,
  );
  return rows.map(({ repository_id }) => repository_id);
}
