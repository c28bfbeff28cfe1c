import { z } from 'zod';

const origin = z.object({
  installationId: z.number(),
  repository: z.object({ id: z.number(), owner: z.string(), name: z.string() }),
  /** The issue or pull request. */
  number: z.number(),
  /** Whose act this is. Whether they may ask for it is settled when the job is taken. */
  sender: z.string(),
});

/** The issue as the sender saw it; later edits do not reach the model. */
const issue = z.object({ title: z.string(), body: z.string(), author: z.string() });

/** What a webhook asked for. */
export const job = z.discriminatedUnion('kind', [
  origin.extend({ kind: z.literal('label'), label: z.string(), issue }),
  origin.extend({ kind: z.literal('command'), command: z.string(), guidance: z.string(), onPull: z.boolean(), issue }),
  origin.extend({ kind: z.literal('pull'), head: z.string() }),
]);

export type Job = z.infer<typeof job>;
