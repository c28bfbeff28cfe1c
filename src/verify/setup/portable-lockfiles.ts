import { fileName } from '../../text/lines.ts';
import type { Repository, TreeEntry } from '../../workspace/repository.ts';
import { notRun } from '../session.ts';
import type { Relocked } from '../verifier-contract.ts';
import { NODE_LOCKFILES, readNodeRegistries } from './registries/node-lockfiles.ts';
import { readPythonIndexes, rewriteUvLock } from './registries/uv-lockfile.ts';

const BINARY_LOCKFILE =
  "bun.lockb would hold the address of the server's mirror, and is binary, so the address cannot be replaced. " +
  'Change to bun.lock with `bun install --save-text-lockfile`, or update the lockfile by hand.';

/**
 * Takes the server's mirrors, which the repository's CI cannot reach, out of the lockfiles that were written for a commit.
 * The lockfiles of Poetry, Cargo and Go name no mirror.
 */
export async function portableLockfiles(
  repository: Repository,
  commit: string,
  written: TreeEntry[],
): Promise<Relocked> {
  const read = async (path: string) => (await repository.read(commit, path))?.toString() ?? '';
  const lockfiles: TreeEntry[] = [];
  for (const entry of written) {
    const text = (await repository.blobs([entry.oid]))[0]?.toString() ?? '';
    const before = await read(entry.path);
    const portable = await withoutMirrors(fileName(entry.path), text, before, read);
    if (portable === undefined) {
      const run = notRun({ state: 'head', name: 'setup', kind: 'setup', command: 'bun install --lockfile-only' });
      return { lockfiles: [], broken: { ...run, logTail: BINARY_LOCKFILE } };
    }
    if (portable === text) lockfiles.push(entry);
    else if (portable !== before) lockfiles.push({ ...entry, oid: await repository.writeBlob(portable) });
  }
  return { lockfiles };
}

/** Nothing if the lockfile names a mirror and cannot be edited. */
async function withoutMirrors(name: string, text: string, before: string, read: (path: string) => Promise<string>) {
  if (name === 'uv.lock') return rewriteUvLock(text, before, await readPythonIndexes(read));
  const rewrite = NODE_LOCKFILES[name];
  const registries = (rewrite || name === 'bun.lockb') && (await readNodeRegistries(read));
  if (!registries) return text;
  if (rewrite) return rewrite(text, before, registries);
  const { mirror, standard, named } = registries;
  if (mirror === standard || mirror === named['']) return text;
  return text.includes(mirror) && !before.includes(mirror) ? undefined : text;
}
