import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Memories } from '../store/memories.ts';
import { withoutHidden } from '../text/hidden.ts';
import { redact } from '../text/redact.ts';
import { oneLine } from '../text/strings.ts';

/** One thing that a repository has taught. */
export const memoryEntry = z.object({
  /** Short enough to type after `/agent forget`. */
  id: z.string(),
  /** `note` is a writer's own words, and `dismissed` a finding that a writer did not want. */
  kind: z.enum(['file', 'pattern', 'pitfall', 'dismissed', 'note']),
  text: z.string(),
  /** The pull request or issue that taught it, and the writer if it is theirs. */
  source: z.object({ number: z.number(), by: z.string().optional() }),
  /** The entry lapses when one of these files no longer has this blob. */
  files: z.array(z.object({ path: z.string(), oid: z.string() })),
});
export type MemoryEntry = z.infer<typeof memoryEntry>;

export const MAX_ENTRY_CHARACTERS = 500;
const FILES_AN_ENTRY = 5;
/** For one repository, apart from writers' notes, which only a writer removes. */
const MAX_ENTRIES = 200;

/** The same lesson has the same id, so teaching it again renews it. */
export function createEntry({ kind, text, source, files }: Omit<MemoryEntry, 'id'>): MemoryEntry {
  const line = oneLine(withoutHidden(redact(text)), MAX_ENTRY_CHARACTERS);
  const kept = files.slice(0, FILES_AN_ENTRY).map(({ path, oid }) => ({ path, oid }));
  const identity = JSON.stringify([kind, line, kept.map(({ path }) => path)]);
  return { id: createHash('sha256').update(identity).digest('hex').slice(0, 8), kind, text: line, source, files: kept };
}

export async function saveEntries(memories: Memories, repositoryId: number, entries: MemoryEntry[]): Promise<void> {
  for (const entry of entries) await memories.put(repositoryId, entry);
  const learned = (await memories.all(repositoryId, memoryEntry)).filter(({ kind }) => kind !== 'note');
  await memories.remove(
    repositoryId,
    learned.slice(MAX_ENTRIES).map(({ id }) => id),
  );
}
