import { z } from 'zod';
import type { RunRow } from '../store/overview.ts';
import { redact } from '../text/redact.ts';

const words = z.object({ title: z.string(), body: z.string().default('') });
const facts = z.union([words, z.object({ task: words }).transform(({ task }) => task)]);
const optionalText = z.string().optional().catch(undefined);

/** What every job has, and what some have. Looser than the store's schema, so that any version's job can be shown. */
export const shownJob = z.object({
  kind: z.string(),
  repository: z.object({ id: z.number(), owner: z.string(), name: z.string(), private: z.boolean().default(false) }),
  number: z.number(),
  sender: z.string(),
  issue: words.optional().catch(undefined),
  label: optionalText,
  command: optionalText,
  guidance: optionalText,
  text: optionalText,
});
type ShownJob = z.infer<typeof shownJob>;
export type ListedRepository = ShownJob['repository'];

export const fullName = ({ owner, name }: ListedRepository) => `${owner}/${name}`;

const CAUSES: Record<string, string> = {
  pull: 'Pull request',
  reply: 'Reply in a review',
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

export type ListedRun = ReturnType<typeof listedRun>;

export function listedRun(row: RunRow, secrets: string[]) {
  const job = shownJob.parse(parseRedacted(row.job, secrets));
  const asked = job.issue ?? facts.safeParse(parseRedacted(row.facts ?? 'null', secrets)).data;
  const cause =
    CAUSES[job.kind] ?? (job.command ? `/agent ${job.command}` : job.label ? `Label ${job.label}` : job.kind);
  const place = fullName(job.repository) + (job.number ? `#${job.number}` : '');
  return {
    id: row.id,
    job,
    cause,
    place,
    title: asked?.title || `${cause} in ${place}`,
    body: asked?.body ?? '',
    state: row.state,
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
