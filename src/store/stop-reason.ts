import { z } from 'zod';

/** Why work stopped early, and what a person can do about it. Steps and records hold this shape, so its names stay. */
export const stopReason = z.object({
  ending: z.enum(['out-of-budget', 'blocked']),
  reason: z.string(),
  next: z.string(),
});
export type StopReason = z.infer<typeof stopReason>;
