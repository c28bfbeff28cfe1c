import { z } from 'zod';
import type { Spend } from '../agent/budget.ts';
import { digest } from '../ecosystems/shared/tree.ts';
import { verdict } from '../verify/evidence.ts';
import { type EvalTask, toIssue } from './tasks/task.ts';

/** The fields that identify a task in a result. `digest` changes with any field of the task. */
const taskFields = { id: z.string(), title: z.string(), digest: z.string() };

export const taskSummary = (task: EvalTask) => ({
  id: task.instance_id,
  title: toIssue(task).title,
  digest: digest(task),
});

const effort = {
  usd: z.number(),
  /** Some of `usd` rests on an assumed price. */
  estimated: z.boolean(),
  turns: z.number(),
  durationMs: z.number(),
  tokens: z.object({ input: z.number(), cacheWrite: z.number(), cacheRead: z.number(), output: z.number() }),
};

/** The fields of a result that say what it took. */
export function toEffort({ usd, estimated, turns, input, cacheWrite, cacheRead, output }: Spend, durationMs: number) {
  return { usd, estimated, turns, durationMs, tokens: { input, cacheWrite, cacheRead, output } };
}

const tally = z.object({ total: z.number(), failing: z.array(z.string()) });

/** A task that cannot be graded on this machine, and why. */
export const unusable = z.object({ ...taskFields, reason: z.string() });

/** The result of solving one task. */
export const fixResult = z.object({
  ...taskFields,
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
      filesBeyond: z.array(z.string()),
      patch: z.string(),
    })
    .optional(),
});

/** The result of reviewing one change. */
const reviewResult = z.object({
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

/** The two reviews of one task: of its fix reverted, and of the fix as upstream wrote it. */
export const reviewPair = z.object({ ...taskFields, ...effort, reverted: reviewResult, untouched: reviewResult });

const common = {
  version: z.literal(1),
  name: z.string(),
  /** Each model that was configured. */
  models: z.array(z.string()),
  /** How many tasks were asked for; there are fewer results if the run has not finished. */
  tasks: z.number(),
  unusable: z.array(unusable),
};

/** What report.json holds besides its figures. The names of its fields are promised to users. */
export const report = z.discriminatedUnion('kind', [
  z.object({ ...common, kind: z.literal('run'), results: z.array(fixResult) }),
  z.object({ ...common, kind: z.literal('review'), results: z.array(reviewPair) }),
]);

export type FixResult = z.infer<typeof fixResult>;
export type ReviewTaskResult = z.infer<typeof reviewResult>;
export type ReviewPair = z.infer<typeof reviewPair>;
export type TaskResult = FixResult | ReviewPair;
export type Report = z.infer<typeof report>;
export type EvalKind = Report['kind'];
