import { z } from 'zod';
import { catchFatal } from '../../agent/errors.ts';
import { type Finish, finish } from '../../agent/roles/coder.ts';
import { type StopReason, stopReason } from '../../store/stop-reason.ts';
import type { WorkingCopy } from './working-copy.ts';

/** What one round of the coder left behind. A round that halted has a tree all the same. */
export const round = z.object({
  tree: z.string(),
  date: z.string(),
  finish: finish.optional(),
  stop: stopReason.optional(),
  /** Files that the coder created and that are not in the tree, because git ignores them. */
  leftOut: z.array(z.string()).optional(),
});
export type CoderRound = z.infer<typeof round>;

/** Lets a coder work on a draft until it finishes or halts. */
export async function runRound(workingCopy: WorkingCopy, ask: () => Promise<Finish>): Promise<CoderRound> {
  await workingCopy.installed;
  const said = await catchFatal(ask());
  return { tree: workingCopy.tree, date: new Date().toISOString(), ...('stop' in said ? said : { finish: said }) };
}

/** Why a round fell short: it halted, or its coder says that it is blocked. */
export function whyStopped({ stop, finish }: CoderRound): StopReason | undefined {
  if (stop || !finish?.blocked) return stop;
  const why = typeof finish.blocked === 'string' ? finish.blocked : finish.summary;
  return { ending: 'blocked', reason: `The coder says that it is blocked: ${why}`, next: 'Clear that up.' };
}
