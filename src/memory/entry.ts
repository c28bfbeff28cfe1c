import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Memories } from '../store/memories.ts';
import { withoutHidden } from '../text/hidden.ts';
import { redact } from '../text/redact.ts';
import { oneLine } from '../text/strings.ts';

/** One fact that is remembered about a repository. This shape is stored, so its field names stay as they are. */
export const memoryEntry = z.object({
  /** Short enough to type after `/agent forget`. */
  id: z.string(),
  /** A `note` is a maintainer's own text, and `dismissed` is a finding that a maintainer did not want. */
  kind: z.enum(['file', 'pattern', 'pitfall', 'dismissed', 'note']),
  text: z.string(),
  /** The pull request or issue that it comes from, and the maintainer if they wrote it. */
  source: z.object({ number: z.number(), by: z.string().optional() }),
  /** The entry expires when one of these files no longer has this blob. */
  files: z.array(z.object({ path: z.string(), oid: z.string() })),
});
export type MemoryEntry = z.infer<typeof memoryEntry>;

export const MAX_ENTRY_CHARACTERS = 500;
const MAX_FILES_PER_ENTRY = 5;
/** The limit for one repository. It does not count maintainers' notes, which only a maintainer removes. */
const MAX_ENTRIES = 200;

/** Makes an entry whose id comes from its content, so that learning the same thing again renews it. */
export function createEntry({ kind, text, source, files }: Omit<MemoryEntry, 'id'>): MemoryEntry {
  const line = oneLine(withoutHidden(redact(text)), MAX_ENTRY_CHARACTERS);
  const kept = files.slice(0, MAX_FILES_PER_ENTRY).map(({ path, oid }) => ({ path, oid }));
  const identity = JSON.stringify([kind, line, kept.map(({ path }) => path)]);
  return { id: createHash('sha256').update(identity).digest('hex').slice(0, 8), kind, text: line, source, files: kept };
}

/** Stores entries, and removes the oldest if the repository then has too many. */
export async function saveEntries(memories: Memories, repositoryId: number, entries: MemoryEntry[]): Promise<void> {
  for (const entry of entries) await memories.put(repositoryId, entry);
  const learned = (await memories.all(repositoryId, memoryEntry)).filter(({ kind }) => kind !== 'note');
  await memories.remove(
    repositoryId,
    learned.slice(MAX_ENTRIES).map(({ id }) => id),
  );
}
