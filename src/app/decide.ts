import { z } from 'zod';
import { laneOf } from '../github/branches.ts';
import { pull } from '../github/pulls.ts';
import type { Job } from '../store/job.ts';
import { parseCommand } from './command.ts';

export type Decision = { job: Job; lane: string } | { ignore: string };

const user = z.object({ login: z.string(), type: z.string().optional() });

const envelope = z.object({
  installation: z.object({ id: z.number() }),
  repository: z.object({ id: z.number(), name: z.string(), owner: user }),
  sender: user,
});

const issue = z.object({
  number: z.number(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string().default('open'),
  user: user.nullable(),
  pull_request: z.unknown().optional(),
});

const labelled = envelope.extend({ issue, label: z.object({ name: z.string() }) });
const commented = envelope.extend({ issue, comment: z.object({ body: z.string() }) });
const pullChanged = envelope.extend({ pull_request: pull });

function origin({ installation, repository, sender }: z.infer<typeof envelope>, number: number) {
  const { id, name, owner } = repository;
  return {
    installationId: installation.id,
    repository: { id, name, owner: owner.login },
    sender: sender.login,
    number,
  };
}

function issueOf({ title, body, user }: z.infer<typeof issue>) {
  return { title, body: body ?? '', author: user?.login ?? 'ghost' };
}

function onLabel(event: z.infer<typeof labelled>): Decision {
  const { issue, label, repository } = event;
  if (issue.state !== 'open') return { ignore: 'the issue is closed' };
  // Which label starts a run is in the repository's configuration, which the worker reads.
  const job = { ...origin(event, issue.number), kind: 'label', label: label.name, issue: issueOf(issue) } as const;
  return { job, lane: laneOf(repository.id, issue.number) };
}

function onComment(event: z.infer<typeof commented>): Decision {
  const { issue, comment, repository } = event;
  const command = parseCommand(comment.body);
  if (!command) return { ignore: 'the comment holds no command' };
  const subject = { onPull: Boolean(issue.pull_request), issue: issueOf(issue) };
  const job = { ...origin(event, issue.number), kind: 'command', ...command, ...subject } as const;
  return { job, lane: laneOf(repository.id, issue.number) };
}

function onPull(event: z.infer<typeof pullChanged>): Decision {
  const { pull_request: changed, repository } = event;
  const job = { ...origin(event, changed.number), kind: 'pull', head: changed.head } as const;
  return { job, lane: laneOf(repository.id, changed) };
}

const HANDLERS: Record<string, (payload: unknown) => Decision> = {
  'issues.labeled': (payload) => onLabel(labelled.parse(payload)),
  'issue_comment.created': (payload) => onComment(commented.parse(payload)),
  ...Object.fromEntries(
    ['opened', 'reopened', 'synchronize', 'ready_for_review'].map((action) => [
      `pull_request.${action}`,
      (payload: unknown) => onPull(pullChanged.parse(payload)),
    ]),
  ),
};

/** Turns an event into a job, or a reason to ignore it. Throws a `ZodError` if the payload lacks what is needed. */
export function decide(event: string, payload: unknown): Decision {
  const { action, sender } = z.object({ action: z.string().optional(), sender: user.nullish() }).parse(payload);
  const handler = HANDLERS[`${event}.${action}`];
  if (!handler) return { ignore: 'nothing is done on this event' };
  // The App's own comments and pushes come back as events too.
  if (sender?.type === 'Bot') return { ignore: 'a bot sent it' };
  return handler(payload);
}
