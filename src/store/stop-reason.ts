import { z } from 'zod';

/** Why work stopped short, and what a person can do about it. */
export const stopReason = z.object({
  ending: z.enum(['out-of-budget', 'blocked']),
  reason: z.string(),
  next: z.string(),
});
export type StopReason = z.infer<typeof stopReason>;
