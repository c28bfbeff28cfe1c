import type { Database } from './database.ts';
import type { Job } from './job.ts';
import { advanceMarks, readMark } from './marks.ts';
import { now } from './schema.ts';

const markOf = (repositoryId: number, isPrivate: boolean) => `${isPrivate ? 'private' : 'public'}:${repositoryId}`;

/** Keeps when a webhook last showed each repository private, and when public. `sightings` are oldest first. */
export function noteVisibility(db: Database, sightings: { job: Job; at: string }[]): Promise<void> {
  const marks = sightings.map(
    ({ job: { repository }, at }) => [markOf(repository.id, repository.private), at] as const,
  );
  return advanceMarks(db, new Map(marks));
}

/** Closes the links of a repository's runs so far. Writes nothing if they are closed, as they nearly always are. */
export async function notePublic(db: Database, repositoryId: number): Promise<void> {
  const lastPublic = await readMark(db, markOf(repositoryId, false));
  if (lastPublic && lastPublic >= ((await readMark(db, markOf(repositoryId, true))) ?? '')) return;
  await advanceMarks(db, new Map([[markOf(repositoryId, false), now()]]));
}

/** Whether a repository is private, and has not been seen public since `time`. */
export async function isPrivateSince(db: Database, repository: Job['repository'], time: string): Promise<boolean> {
  const lastPublic = await readMark(db, markOf(repository.id, false));
  if (!lastPublic) return repository.private;
  const lastPrivate = (await readMark(db, markOf(repository.id, true))) ?? '';
  return lastPublic < lastPrivate && lastPublic < time;
}
