import { z } from 'zod';
import { checkRun } from '../evidence.ts';

export const setupRun = z.object({
  run: checkRun,
  log: z.string(),
  hosts: z.object({ reached: z.array(z.string()), blocked: z.array(z.string()) }),
  /** How it fell short of a full install. */
  caveat: z.string().optional(),
});
export type SetupRun = z.infer<typeof setupRun>;

export function isBroken({ run }: SetupRun): boolean {
  return run.outcome !== 'passed';
}
