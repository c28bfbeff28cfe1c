import type { Database } from './schema.ts';
import { now } from './schema.ts';
import { advanceWatermarks } from './watermarks.ts';

const MARK = 'removed:';
/** Keeps a statement under the databases' limits on parameters. */
const MAX_MARKS_AT_ONCE = 500;

const REASONS = {
  uninstalled: 'The App was uninstalled.',
  removed: 'The App was removed from the repository.',
  deleted: 'The repository was deleted.',
};

/** The App has lost repositories. If it was uninstalled it has lost all of the installation's, listed or not. */
export interface Removal {
  cause: keyof typeof REASONS;
  installationId?: number;
  repositoryIds: number[];
}

/** Cancels the repositories' runs, and leaves word for every worker to delete what it keeps of them. */
export async function noteRemoval(
  db: Database,
  runs: { cancel(id: string, reason: string): Promise<void> },
  removal: Removal,
): Promise<void> {
  const { cause, installationId } = removal;
  // A repository may have moved on to another installation, whose runs go on.
  let installed = db.selectFrom('runs');
  if (installationId !== undefined) installed = installed.where('installation_id', '=', installationId);
  const isWhole = cause === 'uninstalled' && installationId !== undefined;
  const unlisted = isWhole ? await installed.select('repository_id').distinct().execute() : [];
  const lost = new Set([...removal.repositoryIds, ...unlisted.map((row) => row.repository_id)]);

  const unfinished = await installed
    .select(['id', 'repository_id'])
    .where('state', 'in', ['queued', 'running'])
    .execute();
  for (const run of unfinished) if (lost.has(run.repository_id)) await runs.cancel(run.id, REASONS[cause]);
  const marks = [...lost].map((id) => [MARK + id, now()] as const);
  while (marks.length > 0) await advanceWatermarks(db, new Map(marks.splice(0, MAX_MARKS_AT_ONCE)));
}

/** When the App last lost each repository that it has ever lost. */
export async function readRemovals(db: Database): Promise<Map<number, string>> {
  const rows = await db.selectFrom('marks').selectAll().where('name', 'like', `${MARK}%`).execute();
  return new Map(rows.map(({ name, at }) => [Number(name.slice(MARK.length)), at]));
}

/** The installation through which a repository's latest run came, if a run of it is still stored. */
export async function latestInstallation(db: Database, repositoryId: number): Promise<number | undefined> {
  const row = await db
    .selectFrom('runs')
    .select('installation_id')
    .where('repository_id', '=', repositoryId)
    .orderBy('created_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row?.installation_id;
}
