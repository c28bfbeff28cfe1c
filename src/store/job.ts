import { z } from 'zod';

const origin = z.object({
  installationId: z.number(),
  repository: z.object({ id: z.number(), owner: z.string(), name: z.string(), private: z.boolean().default(false) }),
  /** The issue or pull request. */
  number: z.number(),
  /** Whose act this is. Whether they may ask for it is settled when the job is taken. */
  sender: z.string(),
  /** The operator asked for it again, so it is no late delivery. */
  repeated: z.boolean().optional(),
});

/** The issue as the sender saw it; later edits do not reach the model. */
const issue = z.object({ title: z.string(), body: z.string() });

/**
 * What a webhook asked for. The kinds and their fields are stored under these names, so renaming one takes a migration.
 */
export const job = z.discriminatedUnion('kind', [
  /** An issue was given a label, which may be any. */
  origin.extend({ kind: z.literal('label'), label: z.string(), issue, writtenAt: z.string().optional() }),
  /** An `/agent` command, with the text after it as `guidance`. */
  origin.extend({
    kind: z.literal('command'),
    command: z.string(),
    guidance: z.string(),
    writtenAt: z.string().optional(),
    onPull: z.boolean(),
    /** For a Re-run button, which unlike a comment names the commit that is meant. */
    commit: z.string().optional(),
    issue,
  }),
  /** A pull request has a head to check. */
  origin.extend({ kind: z.literal('pull'), head: z.string(), before: z.string().optional(), retargeted: z.boolean() }),
  /** A reply in a review thread. `thread` is the id of the comment that started it. */
  origin.extend({ kind: z.literal('reply'), thread: z.number(), comment: z.number() }),
  /** A commit entered the merge queue. */
  origin.extend({ kind: z.literal('queue'), head: z.string(), baseBranch: z.string() }),
  /** A comment on an issue that holds no command. It may answer the planner's question. */
  origin.extend({
    kind: z.literal('remark'),
    text: z.string(),
    writtenAt: z.string().optional(),
    byAuthor: z.boolean(),
  }),
  /**
   * An issue was closed, is gone or lost `label`, or a pull request was closed. `lane` is the work's concurrency group.
   */
  origin.extend({
    kind: z.literal('withdrawn'),
    lane: z.string(),
    writtenAt: z.string().optional(),
    label: z.string().optional(),
    /** The issue is not in this repository any more. */
    gone: z.enum(['deleted', 'transferred']).optional(),
    pull: z.object({ merged: z.boolean(), head: z.string(), own: z.boolean() }).optional(),
  }),
  /** A branch moved. Its `number` is 0, and it becomes a `base` job for each pull request against it that needs one. */
  origin.extend({ kind: z.literal('push'), branch: z.string(), forced: z.boolean().optional() }),
  /** The base of a pull request moved. */
  origin.extend({ kind: z.literal('base') }),
  /** Another app's check run failed on one of the App's branches. Its `number` is that branch's origin. */
  origin.extend({ kind: z.literal('ci'), branch: z.string(), commit: z.string(), check: z.number() }),
  /**
   * A Re-run button was pressed, on the check run that the run `runId` made or on all of a commit's. Its `number` is 0,
   * and it becomes a `verify` command or a `queue` job.
   */
  origin.extend({ kind: z.literal('rerun'), commit: z.string(), runId: z.string().optional() }),
  /** A review asked for changes. */
  origin.extend({ kind: z.literal('changes'), guidance: z.string(), writtenAt: z.string().optional() }),
]);

export type Job = z.infer<typeof job>;
export type JobOf<Kind> = Extract<Job, { kind: Kind }>;

const ABOUT_PULLS: Job['kind'][] = ['pull', 'reply', 'queue', 'base', 'changes'];

/** Whether a job's `number` is a pull request's. */
export const isAboutPull = (asked: Job) => (asked.kind === 'command' ? asked.onPull : ABOUT_PULLS.includes(asked.kind));
