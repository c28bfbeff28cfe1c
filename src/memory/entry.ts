import { z } from 'zod';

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
