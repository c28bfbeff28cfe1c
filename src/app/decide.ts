import { z } from 'zod';
import { laneOf } from '../github/branches.ts';
import { pull } from '../github/pulls.ts';
import type { Job } from '../store/job.ts';
import { parseCommand } from './command.ts';

export type Decision = { job: Job; lane: string } | { ignore: string };

const user = z.object({ login: z.string(), type: z.string().optional() });

const envelope = z.object({
  installation: z.object({ id: z.number() }),
  repository: z.object({ id: z.number(), name: z.string(), owner: user, private: z.boolean().default(false) }),
  sender: user,
});

const issue = z.object({
  number: z.number(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string().default('open'),
  pull_request: z.unknown().optional(),
});

const comment = z.object({ body: z.string(), created_at: z.iso.datetime({ offset: true }).optional() });

const labelled = envelope.extend({ issue, label: z.object({ name: z.string() }) });
const commented = envelope.extend({ issue, comment });
const pullChanged = envelope.extend({
  pull_request: pull,
  action: z.string(),
  before: z.string().optional(),
  changes: z.object({ base: z.unknown().optional() }).optional(),
});
const commentedOnDiff = envelope.extend({
  pull_request: pull,
  comment: comment.extend({ id: z.number(), in_reply_to_id: z.number().nullish() }),
});
const queued = envelope.extend({
  merge_group: z.object({ head_sha: z.string(), base_ref: z.string(), head_ref: z.string() }),
});

const FROM_A_BOT = { ignore: 'a bot sent it' };

function origin({ installation, repository, sender }: z.infer<typeof envelope>, number: number) {
  const { id, name, owner } = repository;
  return {
    installationId: installation.id,
    repository: { id, name, owner: owner.login, private: repository.private },
    sender: sender.login,
    number,
  };
}

const wordsOf = ({ title, body }: Pick<z.infer<typeof issue>, 'title' | 'body'>) => ({ title, body: body ?? '' });

function onLabel(event: z.infer<typeof labelled>): Decision {
  const { issue, label, repository, sender } = event;
  if (sender.type === 'Bot') return FROM_A_BOT;
  if (issue.state !== 'open') return { ignore: 'the issue is closed' };
  // Which label starts a run is in the repository's configuration, which the worker reads.
  const job = { ...origin(event, issue.number), kind: 'label', label: label.name, issue: wordsOf(issue) } as const;
  return { job, lane: laneOf(repository.id, issue.number) };
}

function onComment(event: z.infer<typeof commented>): Decision {
  const { issue, comment, repository, sender } = event;
  if (sender.type === 'Bot') return FROM_A_BOT;
  const command = parseCommand(comment.body);
  if (!command) return { ignore: 'the comment holds no command' };
  const subject = { writtenAt: comment.created_at, onPull: Boolean(issue.pull_request), issue: wordsOf(issue) };
  const job = { ...origin(event, issue.number), kind: 'command', ...command, ...subject } as const;
  return { job, lane: laneOf(repository.id, issue.number) };
}

function onDiffComment(event: z.infer<typeof commentedOnDiff>): Decision {
  const { pull_request: subject, comment, repository, sender } = event;
  if (sender.type === 'Bot') return FROM_A_BOT;
  const [from, lane] = [origin(event, subject.number), laneOf(repository.id, subject)];
  const command = parseCommand(comment.body);
  if (command)
    return {
      job: {
        ...from,
        kind: 'command',
        ...command,
        writtenAt: comment.created_at,
        onPull: true,
        issue: wordsOf(subject),
      },
      lane,
    };
  if (!comment.in_reply_to_id) return { ignore: "the comment is in no thread of the App's" };
  return { job: { ...from, kind: 'reply', thread: comment.in_reply_to_id, comment: comment.id }, lane };
}

function onPull(event: z.infer<typeof pullChanged>): Decision {
  const { pull_request: changed, repository, action, before, changes } = event;
  // Against another base, the same commit is another change.
  const retargeted = changes?.base !== undefined;
  if (action === 'edited' && !retargeted) return { ignore: 'only its words changed' };
  const job = { ...origin(event, changed.number), kind: 'pull', head: changed.head, before, retargeted } as const;
  return { job, lane: laneOf(repository.id, changed) };
}

function onMergeGroup(event: z.infer<typeof queued>): Decision {
  const { head_sha: head, base_ref, head_ref: ref } = event.merge_group;
  // Not `base_sha`: that may be an earlier entry of the queue, whose faults would then count as old ones.
  const baseBranch = base_ref.replace(/^refs\/heads\//, '');
  const job = { ...origin(event, Number(/\/pr-(\d+)-/.exec(ref)?.[1] ?? 0)), kind: 'queue', head, baseBranch } as const;
  return { job, lane: `${event.repository.id}@${head}` };
}

const HANDLERS: Record<string, (payload: unknown) => Decision> = {
  'issues.labeled': (payload) => onLabel(labelled.parse(payload)),
  'issue_comment.created': (payload) => onComment(commented.parse(payload)),
  'pull_request_review_comment.created': (payload) => onDiffComment(commentedOnDiff.parse(payload)),
  'merge_group.checks_requested': (payload) => onMergeGroup(queued.parse(payload)),
  ...Object.fromEntries(
    ['opened', 'reopened', 'synchronize', 'ready_for_review', 'edited'].map((action) => [
      `pull_request.${action}`,
      (payload: unknown) => onPull(pullChanged.parse(payload)),
    ]),
  ),
};

/** Turns an event into a job, or a reason to ignore it. Throws a `ZodError` if the payload lacks what is needed. */
export function decide(event: string, payload: unknown, bot: string): Decision {
  const { action, sender } = z.object({ action: z.string().optional(), sender: user.nullish() }).parse(payload);
  const handler = HANDLERS[`${event}.${action}`];
  if (!handler) return { ignore: 'nothing is done on this event' };
  // The run that pushed or opened it has verified and reviewed that commit already.
  return sender?.login === bot ? { ignore: 'the App itself sent it' } : handler(payload);
}
