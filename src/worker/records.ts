import { z } from 'zod';
import { spend } from '../agent/budget.ts';
import { finish } from '../agent/roles/coder.ts';
import { plan } from '../agent/roles/planner.ts';
import { memoryEntry } from '../memory/entry.ts';
import { qaRound } from '../pipelines/solve/qa-loop.ts';
import { acceptance, approval, task } from '../pipelines/task.ts';
import { review } from '../review/record.ts';
import { stopReason } from '../store/stop-reason.ts';
import { evidence } from '../verify/evidence.ts';
import { savedWork } from './saved-work.ts';
import type { JobContext } from './services.ts';

/** What is kept about an issue or a pull request from one run to the next. */
const RECORDS = {
  /** What the App's own pull request was made from, and why the work on its plan stopped early, if it did. */
  work: z.object({
    title: z.string(),
    body: z.string(),
    plan,
    approval: approval.optional(),
    asOf: z.string().optional(),
    stop: stopReason.optional(),
    undone: z.array(z.string()).optional(),
    keeps: task.shape.keeps,
    covers: finish.shape.covers,
    /** What it teaches if it is merged. */
    lessons: z.array(memoryEntry),
    /** The commit of the base branch that it was built on. */
    base: z.string().optional(),
  }),
  /** Finished work, from before it is published until all of it has been. */
  unpublished: savedWork,
  /** Likewise, the checks and the review of a pull request's head. */
  unposted: z.object({
    baseBranch: z.string(),
    guidance: z.string().optional(),
    forbidden: z.string().optional(),
    assessment: z.object({ evidence, round: qaRound, spent: spend }),
  }),
  /** An issue as a writer saw it when they set the App to work, and when that was. */
  vouched: z.object({ title: z.string(), body: z.string(), at: z.string() }),
  /** On an issue whose run is parked: the words that a writer let it work from, as of `asOf`, and what it has waited for since `at`. */
  waiting: z.object({
    words: task.pick({ title: true, body: true, guidance: true, answers: true }),
    asOf: z.string(),
    at: z.string(),
    question: z.string().optional(),
    plan: plan.optional(),
  }),
  /** What the evidence comment has said since `at`. */
  assessment: z.object({
    at: z.string(),
    evidence,
    spent: spend,
    summary: z.string().optional(),
    targets: z.array(z.string()).optional(),
    lessons: z.array(memoryEntry).optional(),
    missing: z.array(z.string()),
    supersededBy: z.string().optional(),
  }),
  /** Whether the App last made its own pull request a draft. */
  draft: z.boolean(),
  accepted: z.array(acceptance),
  /** The fixes that the App began by itself. `about` keeps it from taking up the same thing twice. */
  attempts: z.array(z.object({ run: z.string(), cause: z.enum(['ci', 'reviews', 'conflicts']), about: z.string() })),
  /** When, by GitHub's clock, work was last withdrawn: by removing a label, or under the empty name in any other way. */
  withdrawn: z.array(z.object({ label: z.string(), at: z.string() })),
  /** How the App's own pull request was closed, for as long as it stays so. */
  fate: z.object({ merged: z.boolean(), at: z.string() }),
  review,
  /** A fork's head that a maintainer was told of, and when. */
  shown: z.object({ head: z.string(), at: z.string() }),
};
export type Records = { [Kind in keyof typeof RECORDS]: z.infer<(typeof RECORDS)[Kind]> };
const SCHEMAS: { [Kind in keyof Records]: z.ZodType<Records[Kind]> } = RECORDS;

const recordKey = ({ run }: JobContext, number: number) => ({ repositoryId: run.job.repository.id, number });

export function getRecord<Kind extends keyof Records>(
  ctx: JobContext,
  number: number,
  kind: Kind,
): Promise<Records[Kind] | undefined> {
  return ctx.records.get(recordKey(ctx, number), kind, SCHEMAS[kind]);
}

export function setRecord<Kind extends keyof Records>(
  ctx: JobContext,
  number: number,
  kind: Kind,
  value: Records[Kind],
): Promise<void> {
  return ctx.records.put(recordKey(ctx, number), kind, value);
}

export const deleteRecord = (ctx: JobContext, number: number, kind: keyof Records) =>
  ctx.records.remove(recordKey(ctx, number), kind);

/** A record as it was when this run first looked, although the run itself goes on to change it. */
export async function getRecordOnce<Kind extends keyof Records>(ctx: JobContext, number: number, kind: Kind) {
  const look = async () => (await getRecord(ctx, number, kind)) ?? null;
  return (await ctx.run.journal.step(kind, SCHEMAS[kind].nullable(), look)) ?? undefined;
}
