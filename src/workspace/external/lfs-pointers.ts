import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Repository, TreeEntry } from '../repository.ts';

const MAX_POINTER_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*$/;

/** A file's content in Git LFS. `oid` is its SHA-256. */
export interface LfsObject {
  oid: string;
  size: number;
}

/** A committed pointer, with the object that it stands for. */
export interface LfsPointer extends LfsObject {
  path: string;
  /** The id and the text of the pointer's own blob. */
  blob: string;
  text: string;
}

/** The object that a file's text points to, if it is a pointer. */
export function parsePointer(text: string): LfsObject | undefined {
  const [, oid, size] = POINTER.exec(text) ?? [];
  return oid ? { oid, size: Number(size) } : undefined;
}

/** Where git-lfs keeps an object below its folder of objects. */
export const lfsObjectPath = (oid: string) => `${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;

/** Returns a test of whether a tree's `.gitattributes` put a path in Git LFS. */
export async function lfsMatcher(repository: Repository, entries: readonly TreeEntry[]) {
  // A deeper file overrides a higher one, and a later line an earlier one.
  const files = entries
    .filter(({ path }) => posix.basename(path) === '.gitattributes')
    .sort((one, other) => one.path.length - other.path.length);
  const texts = await repository.blobs(files.map(({ oid }) => oid));
  const rules = files.flatMap(({ path }, index) =>
    [...String(texts[index] ?? '').matchAll(/^[ \t]*([^#\s]\S*)[ \t](?:.*[ \t])?([-!]filter|filter=\S+)/gm)].map(
      ([, pattern = '', filter]) => {
        const glob = posix.join(posix.dirname(path), pattern.includes('/') ? '' : '**', pattern);
        return { matches: picomatch(glob, { dot: true, posix: true }), inLfs: filter === 'filter=lfs' };
      },
    ),
  );
  return (path: string): boolean => rules.findLast(({ matches }) => matches(path))?.inLfs ?? false;
}

/** The pointers among a tree's files. */
export async function findPointers(repository: Repository, entries: readonly TreeEntry[]): Promise<LfsPointer[]> {
  const isInLfs = await lfsMatcher(repository, entries);
  const files = entries.filter(({ path, mode }) => mode.startsWith('100') && isInLfs(path));
  const sizes = await repository.sizes(files.map(({ oid }) => oid));
  const small = files.filter((_, index) => (sizes[index] ?? 0) <= MAX_POINTER_BYTES);
  const texts = await repository.blobs(small.map(({ oid }) => oid));
  return small.flatMap(({ path, oid: blob }, index) => {
    const text = String(texts[index] ?? '');
    const object = parsePointer(text);
    return object ? { ...object, path, blob, text } : [];
  });
}
