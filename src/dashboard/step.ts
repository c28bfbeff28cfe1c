import { z } from 'zod';
import { finish } from '../agent/roles/coder.ts';
import { plan, question } from '../agent/roles/planner.ts';
import { reply } from '../agent/roles/responder.ts';
import { reviewRound } from '../review/record.ts';
import { stopReason } from '../store/stop-reason.ts';
import { evidence } from '../verify/evidence.ts';

const as = <Kind extends string, T>(kind: Kind, schema: z.ZodType<T>) => schema.transform((value) => ({ kind, value }));

const known = z.union([
  as('evidence', evidence),
  as('plan', plan),
  as('review', reviewRound),
  as('question', question),
  as('answer', reply),
]);
/** Records of earlier runs hold summaries and stops too, so these count only where a role's work leaves them. */
const ofRound = z.union([
  as('stop', z.union([z.strictObject({ stop: stopReason }), z.object({ stop: stopReason, tree: z.string() })])),
  as('finish', z.object({ finish, tree: z.string() })),
]);

export type StepContent = z.infer<typeof known> | z.infer<typeof ofRound>;

/** What a step's result holds that has a view. Steps are known by shape, as their names differ between pipelines. */
export function parseStep(result: unknown): StepContent[] {
  const whole = known.safeParse(result).data;
  if (whole) return [whole];
  if (typeof result !== 'object' || result === null) return [];
  const parts = [ofRound.safeParse(result), ...Object.values(result).map((value) => known.safeParse(value))];
  return parts.flatMap(({ data }) => data ?? []);
}
