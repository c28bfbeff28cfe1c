import type { ChangedFile } from '../policy/changed-file.ts';
import { type Change, GITLINK_MODE, type Repository, SYMLINK_MODE } from './repository.ts';

/** Both sides of each change, for the rules that judge a diff. */
export async function readChangedFiles(repository: Repository, changes: Change[]): Promise<ChangedFile[]> {
  const oids = changes
    .flatMap(({ before, after }) => [before, after])
    .flatMap((entry) => (entry && entry.mode !== GITLINK_MODE ? entry.oid : []));
  const blobs = await repository.blobs(oids);
  const contents = new Map(oids.map((oid, index) => [oid, blobs[index]]));
  return changes.map((change) => {
    const type = typeOf(change);
    // A NUL byte makes git call source code binary; the rules must still see it.
    const textOf = (oid = '') => {
      const text = contents.get(oid)?.toString() ?? '';
      return type === 'binary' && text.includes('\uFFFD') ? '' : text;
    };
    return {
      status: change.status,
      path: change.path,
      ...(change.status === 'renamed' && change.before && { from: change.before.path }),
      type,
      before: textOf(change.before?.oid),
      after: textOf(change.after?.oid),
    };
  });
}

function typeOf({ before, after, binary }: Change): ChangedFile['type'] {
  const mode = (after ?? before)?.mode;
  if (mode === GITLINK_MODE) return 'submodule';
  if (mode === SYMLINK_MODE) return 'symlink';
  return binary ? 'binary' : 'text';
}
