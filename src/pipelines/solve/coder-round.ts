import { z } from 'zod';
import { catchFatal } from '../../agent/errors.ts';
import { type Finish, finish } from '../../agent/roles/coder.ts';
import { type StopReason, stopReason } from '../../store/stop-reason.ts';
import type { WorkingCopy } from './working-copy.ts';

/** The stored result of one round of a coder. A round that stopped early has a tree too. */
export const coderRound = z.object({
  tree: z.string(),
  date: z.string(),
  finish: finish.optional(),
  stop: stopReason.optional(),
  /** Files that the coder created and that are not in the tree, because git ignores them. */
  leftOut: z.array(z.string()).optional(),
});
export type CoderRound = z.infer<typeof coderRound>;

/** Lets a coder work until it finishes or has to stop. */
export async function runRound(workingCopy: WorkingCopy, ask: () => Promise<Finish>): Promise<CoderRound> {
  await workingCopy.installed;
  const said = await catchFatal(ask());
  return { tree: workingCopy.tree, date: new Date().toISOString(), ...('stop' in said ? said : { finish: said }) };
}

/** Why a round ended early, if it did: it had to stop, or its coder says that it is blocked. */
export function whyStopped({ stop, finish }: CoderRound): StopReason | undefined {
  if (stop || !finish?.blocked) return stop;
  const why = typeof finish.blocked === 'string' ? finish.blocked : finish.summary;
  return { ending: 'blocked', reason: `The coder says that it is blocked: ${why}`, next: 'Clear that up.' };
}
