import type { Job } from './job.ts';
import type { Database } from './schema.ts';
import { now } from './schema.ts';
import { advanceWatermarks, readWatermark } from './watermarks.ts';

const watermarkName = (repositoryId: number, isPrivate: boolean) =>
  `${isPrivate ? 'private' : 'public'}:${repositoryId}`;

/** Records when a webhook last showed each repository private, and when public. `sightings` are oldest first. */
export function noteVisibility(db: Database, sightings: { job: Job; at: string }[]): Promise<void> {
  const marks = sightings.map(
    ({ job: { repository }, at }) => [watermarkName(repository.id, repository.private), at] as const,
  );
  return advanceWatermarks(db, new Map(marks));
}

/** Closes the links of a repository's runs so far. Writes nothing if they are closed, as they nearly always are. */
export async function notePublic(db: Database, repositoryId: number): Promise<void> {
  const lastPublic = await readWatermark(db, watermarkName(repositoryId, false));
  if (lastPublic && lastPublic >= ((await readWatermark(db, watermarkName(repositoryId, true))) ?? '')) return;
  await advanceWatermarks(db, new Map([[watermarkName(repositoryId, false), now()]]));
}

/** Whether a repository is private, and has not been seen public since `time`. */
export async function isPrivateSince(db: Database, repository: Job['repository'], time: string): Promise<boolean> {
  const lastPublic = await readWatermark(db, watermarkName(repository.id, false));
  if (!lastPublic) return repository.private;
  const lastPrivate = (await readWatermark(db, watermarkName(repository.id, true))) ?? '';
  return lastPublic < lastPrivate && lastPublic < time;
}
