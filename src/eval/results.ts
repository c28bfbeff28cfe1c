import { z } from 'zod';
import { spend } from '../agent/budget.ts';
import { verdict } from '../verify/evidence.ts';

const named = { id: z.string(), title: z.string() };
const effort = { spent: spend, ms: z.number() };
const tally = z.object({ total: z.number(), failing: z.array(z.string()) });

export const unusable = z.object({ ...named, unusable: z.string() });

export const attempt = z.object({
  ...named,
  ...effort,
  /** Whether the upstream tests pass. */
  solved: z.boolean(),
  /** Why the pipeline stopped short, or no test ran. */
  reason: z.string().optional(),
  /** Absent if the pipeline proposed nothing. */
  change: z
    .object({
      verdict,
      /** Whether its pull request would not have been a draft. */
      ready: z.boolean(),
      failToPass: tally,
      passToPass: tally,
      /** Files other than tests that it touched and upstream did not. */
      beyond: z.array(z.string()),
      patch: z.string(),
    })
    .optional(),
});

const reading = z.object({
  findings: z.array(
    z.object({
      path: z.string(),
      line: z.number(),
      severity: z.string(),
      title: z.string(),
      reproduced: z.boolean(),
      /** Whether it points at the lines that differ between the bug and its fix. */
      onTarget: z.boolean(),
    }),
  ),
  /** Why the change was not read to its end. */
  reason: z.string().optional(),
});

/** The reviews of one fix: turned round, and as upstream wrote it. */
export const reviews = z.object({ ...named, ...effort, reverted: reading, untouched: reading });

const common = {
  version: z.literal(1),
  name: z.string(),
  /** Each model that was configured. */
  models: z.array(z.string()),
  /** How many tasks were asked for; there are fewer results if the run has not finished. */
  tasks: z.number(),
  /** A digest of each task that has a result, by id. */
  digests: z.record(z.string(), z.string()),
  unusable: z.array(unusable),
};

export const report = z.discriminatedUnion('kind', [
  z.object({ ...common, kind: z.literal('run'), results: z.array(attempt) }),
  z.object({ ...common, kind: z.literal('review'), results: z.array(reviews) }),
]);

export type Attempt = z.infer<typeof attempt>;
export type Reading = z.infer<typeof reading>;
export type Reviews = z.infer<typeof reviews>;
export type Report = z.infer<typeof report>;
export type Kind = Report['kind'];
