import { z } from 'zod';
import { type Stop, stop, unlessHalted } from '../../agent/halt.ts';
import { type Finish, finish } from '../../agent/roles/coder.ts';
import type { Draft } from './draft.ts';

/** What one round of the coder left behind. A round that halted has a tree all the same. */
export const round = z.object({
  tree: z.string(),
  date: z.string(),
  finish: finish.optional(),
  stop: stop.optional(),
  /** Files that the coder created and that are not in the tree, because git ignores them. */
  leftOut: z.array(z.string()).optional(),
});
export type Round = z.infer<typeof round>;

/** Lets a coder work on a draft until it finishes or halts. */
export async function roundOn(draft: Draft, ask: () => Promise<Finish>): Promise<Round> {
  await draft.installed;
  const said = await unlessHalted(ask());
  return { tree: draft.tree, date: new Date().toISOString(), ...('stop' in said ? said : { finish: said }) };
}

/** Why a round fell short: it halted, or its coder says that it is blocked. */
export function stopOf({ stop, finish }: Round): Stop | undefined {
  if (stop || !finish?.blocked) return stop;
  const why = typeof finish.blocked === 'string' ? finish.blocked : finish.summary;
  return { ending: 'blocked', reason: `The coder says that it is blocked: ${why}`, next: 'Clear that up.' };
}
