import type { TreeEntry } from '../workspace/repository.ts';
import type { MemoryEntry } from './entry.ts';

/** The most memory that one request to the model carries. */
export const MAX_MEMORY_CHARACTERS = 4000;

const KINDS: Record<MemoryEntry['kind'], string> = {
  note: "A maintainer's note",
  dismissed: 'A finding that a maintainer dismissed',
  pitfall: 'A pitfall',
  pattern: 'A pattern',
  file: 'About these files',
};

/** The entries whose files are, in this tree, as they were. */
export function validEntries(entries: MemoryEntry[], tree: readonly TreeEntry[]): MemoryEntry[] {
  if (entries.length === 0) return [];
  const oids = new Map(tree.map(({ path, oid }) => [path, oid]));
  return entries.filter(({ files }) => files.every(({ path, oid }) => oids.get(path) === oid));
}

/** Lists the entries that fit: maintainers' notes, then those whose files `subject` names, then the newest others. */
export function selectMemories(entries: MemoryEntry[], subject: string): string {
  const text = subject.toLowerCase();
  const isNamed = ({ path }: { path: string }) => text.includes(path.replace(/^.*\/|(?<=\w)\.\w+$/g, '').toLowerCase());
  const rank = ({ kind, files }: MemoryEntry) => (kind === 'note' ? 0 : files.some(isNamed) ? 1 : 2);
  let room = MAX_MEMORY_CHARACTERS;
  return entries
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ kind, text, source, files }) => {
      const origin = [`#${source.number}`, ...files.map(({ path }) => path)].join(', ');
      return `- ${KINDS[kind]} (${origin}): ${text}`;
    })
    .filter(({ length }) => {
      if (length >= room) return false;
      room -= length + 1;
      return true;
    })
    .join('\n');
}
