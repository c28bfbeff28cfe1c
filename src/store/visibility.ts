import type { Database } from './database.ts';
import type { Job } from './job.ts';
import { advanceMarks, readMark } from './marks.ts';

const markOf = (repositoryId: number, isPrivate: boolean) => `${isPrivate ? 'private' : 'public'}:${repositoryId}`;

/** Keeps when a webhook last showed each repository private, and when public. `sightings` are oldest first. */
export function noteVisibility(db: Database, sightings: { job: Job; at: string }[]): Promise<void> {
  const marks = sightings.map(
    ({ job: { repository }, at }) => [markOf(repository.id, repository.private), at] as const,
  );
  return advanceMarks(db, new Map(marks));
}

/** Whether a repository is private, and has not been seen public since `time`. */
export async function isPrivateSince(db: Database, repository: Job['repository'], time: string): Promise<boolean> {
  const lastPublic = await readMark(db, markOf(repository.id, false));
  if (!lastPublic) return repository.private;
  const lastPrivate = (await readMark(db, markOf(repository.id, true))) ?? '';
  return lastPublic < lastPrivate && lastPublic < time;
}
