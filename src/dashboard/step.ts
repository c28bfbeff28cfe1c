import { z } from 'zod';
import { stop } from '../agent/halt.ts';
import { finish } from '../agent/roles/coder.ts';
import { plan, question } from '../agent/roles/planner.ts';
import { reply } from '../agent/roles/responder.ts';
import { reviewRound } from '../review/record.ts';
import { evidence } from '../verify/evidence.ts';

const as = <Kind extends string, T>(kind: Kind, schema: z.ZodType<T>) => schema.transform((value) => ({ kind, value }));

const known = z.union([
  as('evidence', evidence),
  as('plan', plan),
  as('review', reviewRound),
  as('question', question),
  as('answer', reply),
  as('stop', stop),
]);
/** A summary is too common a field to be taken for a coder's anywhere else. */
const finished = as('finish', z.object({ finish }));

export type StepContent = z.infer<typeof known> | z.infer<typeof finished>;

/** What a step's result holds that has a view. Steps are known by shape, as their names differ between pipelines. */
export function contentsOf(result: unknown): StepContent[] {
  const whole = known.safeParse(result).data;
  if (whole) return [whole];
  if (typeof result !== 'object' || result === null) return [];
  const parts = [finished.safeParse(result), ...Object.values(result).map((value) => known.safeParse(value))];
  return parts.flatMap(({ data }) => data ?? []);
}
