import { z } from 'zod';

const origin = z.object({
  installationId: z.number(),
  repository: z.object({ id: z.number(), owner: z.string(), name: z.string(), private: z.boolean().default(false) }),
  /** The issue or pull request. */
  number: z.number(),
  /** Whose act this is. Whether they may ask for it is settled when the job is taken. */
  sender: z.string(),
});

/** The issue as the sender saw it; later edits do not reach the model. */
const issue = z.object({ title: z.string(), body: z.string() });

/** What a webhook asked for. */
export const job = z.discriminatedUnion('kind', [
  origin.extend({ kind: z.literal('label'), label: z.string(), issue }),
  origin.extend({
    kind: z.literal('command'),
    command: z.string(),
    guidance: z.string(),
    writtenAt: z.string().optional(),
    onPull: z.boolean(),
    issue,
  }),
  origin.extend({ kind: z.literal('pull'), head: z.string(), before: z.string().optional(), retargeted: z.boolean() }),
  /** `thread` is the id of the comment that started it. */
  origin.extend({ kind: z.literal('reply'), thread: z.number(), comment: z.number() }),
  origin.extend({ kind: z.literal('queue'), head: z.string(), baseBranch: z.string() }),
]);

export type Job = z.infer<typeof job>;
export type JobOf<Kind> = Extract<Job, { kind: Kind }>;

export const isAboutPull = (asked: Job) => asked.kind !== 'label' && (asked.kind !== 'command' || asked.onPull);

const QUICK_COMMANDS = ['cancel', 'remember', 'forget'];

/** Whether a job needs no model and runs no command. It then has a lane of its own, and waits for no other work. */
export const isQuick = (asked: Job) => asked.kind === 'command' && QUICK_COMMANDS.includes(asked.command);
