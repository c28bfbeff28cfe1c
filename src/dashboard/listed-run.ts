import { z } from 'zod';
import type { RunRow } from '../store/overview.ts';
import { redact } from '../text/redact.ts';

const issueText = z.object({ title: z.string(), body: z.string().default('') });
/** Where the stored facts of a run hold its title and body. */
const facts = z.union([issueText, z.object({ task: issueText }).transform(({ task }) => task)]);
const optionalText = z.string().optional().catch(undefined);

/** The fields of a job that are shown. It is looser than the store's schema, so that any version's job can be read. */
export const listedJob = z.object({
  kind: z.string(),
  repository: z.object({ id: z.number(), owner: z.string(), name: z.string(), private: z.boolean().default(false) }),
  number: z.number(),
  sender: z.string(),
  issue: issueText.optional().catch(undefined),
  label: optionalText,
  command: optionalText,
  guidance: optionalText,
  text: optionalText,
});
type ListedJob = z.infer<typeof listedJob>;
export type ListedRepository = ListedJob['repository'];

export const fullName = ({ owner, name }: ListedRepository) => `${owner}/${name}`;

/** What started a run, by the stored kind of its job. */
const TRIGGERS: Record<string, string> = {
  pull: 'Pull request',
  reply: 'Comment on a line',
  queue: 'Merge queue',
  remark: 'Comment',
  withdrawn: 'Closed or unlabelled',
  push: 'Push',
  base: 'Base moved',
  ci: 'Failed CI',
  changes: 'Changes requested',
  rerun: 'Re-run button',
};

/** Parses stored JSON with the secrets taken out of every text in it, before anything can cut one in half. */
function parseRedacted(json: string, secrets: string[]): unknown {
  return JSON.parse(json, (_, value) => (typeof value === 'string' ? redact(value, secrets) : value));
}

/** What became of a run that ended by waiting for a maintainer, who is to act on the issue `number`. */
export type WaitState = { open: true; needs: 'answer' | 'approval'; number: number } | { open: false; label: string };

/** A run as the dashboard shows it. */
export type ListedRun = ReturnType<typeof listedRun>;

/** A stored run as the list and its own page show it, with the server's `secrets` redacted. */
export function listedRun(row: RunRow, secrets: string[], wait?: WaitState) {
  const job = listedJob.parse(parseRedacted(row.job, secrets));
  const issue = job.issue ?? facts.safeParse(parseRedacted(row.facts ?? 'null', secrets)).data;
  const trigger =
    TRIGGERS[job.kind] ?? (job.command ? `/agent ${job.command}` : job.label ? `Label ${job.label}` : job.kind);
  const location = fullName(job.repository) + (job.number ? `#${job.number}` : '');
  return {
    id: row.id,
    job,
    trigger,
    location,
    title: issue?.title || `${trigger} in ${location}`,
    body: issue?.body ?? '',
    state: row.state,
    wait,
    paused: row.state === 'queued' && row.due_at !== null,
    verdict: row.verdict,
    /** How many reproduced blockers were open when it published. */
    blockers: Number(row.blockers ?? 0),
    pull: row.pull,
    usd: row.usd ?? 0,
    reason: row.reason && redact(row.reason, secrets),
    stopping: row.cancel_reason !== null && row.ended_at === null,
    createdAt: row.created_at,
    dueAt: row.due_at,
    endedAt: row.ended_at,
  };
}
