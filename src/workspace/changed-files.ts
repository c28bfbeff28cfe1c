import { isUtf8 } from 'node:buffer';
import type { ChangedFile } from '../text/lines.ts';
import { LIMITS, requireWithin } from './limits.ts';
import { type Change, GITLINK_MODE, type Repository, SYMLINK_MODE } from './repository.ts';

const BATCH_BYTES = 16 * 2 ** 20;
const SPLIT_IT = 'Split it into smaller changes, or leave generated and vendored files out.';

/** Both sides of each change, for the rules that judge a diff. A change past the limits is refused unread. */
export async function readChangedFiles(repository: Repository, changes: Change[]): Promise<ChangedFile[]> {
  requireWithin('changedFiles', changes.length, 'This change touches', SPLIT_IT);
  const lines = changes.reduce((sum, { added, removed }) => sum + added + removed, 0);
  requireWithin('changedLines', lines, 'This change adds and removes', SPLIT_IT);
  const sides = changes.flatMap(({ before, after, binary }) => {
    // A file that is too large may still be binary, deleted or moved.
    const needed = !binary && after !== undefined && after.oid !== before?.oid;
    return [before, after].flatMap((entry) =>
      entry && entry.mode !== GITLINK_MODE ? { ...entry, binary, needed } : [],
    );
  });
  const sizes = await repository.sizes(sides.map(({ oid }) => oid));
  const sized = sides.map((side, index) => ({ ...side, size: sizes[index] ?? 0 }));
  const wanted = sized.filter(({ size, needed }) => needed || size <= LIMITS.fileBytes);
  let total = 0;
  for (const { path, size } of wanted.filter(({ binary }) => !binary)) {
    requireWithin('fileBytes', size, `The text file \`${path}\` has`, 'Keep it in Git LFS, or make it at build time.');
    total += size;
  }
  requireWithin('changeBytes', total, 'The text files of this change have, on both sides together,', SPLIT_IT);

  const texts = new Map<string, string>();
  for (const batch of batches(wanted)) {
    const blobs = await repository.blobs(batch.map(({ oid }) => oid));
    for (const [index, { oid, binary }] of batch.entries()) {
      const blob = blobs[index];
      // A NUL byte makes git call source code binary; the rules must still see it.
      if (blob && (!binary || isUtf8(blob))) texts.set(oid, blob.toString());
    }
  }
  return changes.map((change) => ({
    status: change.status,
    path: change.path,
    ...(change.status === 'renamed' && change.before && { from: change.before.path }),
    type: fileType(change),
    before: texts.get(change.before?.oid ?? '') ?? '',
    after: texts.get(change.after?.oid ?? '') ?? '',
  }));
}

/** Splits items into batches of bounded size, so that a thousand images are never in memory at once. */
function* batches<T extends { size: number }>(items: T[]): Generator<T[]> {
  let [start, bytes] = [0, 0];
  for (const [index, { size }] of items.entries()) {
    bytes += size;
    if (bytes < BATCH_BYTES && index < items.length - 1) continue;
    yield items.slice(start, index + 1);
    [start, bytes] = [index + 1, 0];
  }
}

function fileType({ before, after, binary }: Change): ChangedFile['type'] {
  const mode = (after ?? before)?.mode;
  if (mode === GITLINK_MODE) return 'submodule';
  if (mode === SYMLINK_MODE) return 'symlink';
  return binary ? 'binary' : 'text';
}
