import type { z } from 'zod';
import { concurrencyGroup } from '../../github/branches.ts';
import type { Pull } from '../../github/pulls.ts';
import { quickGroup } from '../../jobs/conversation/groups.ts';
import type { Job } from '../../store/job.ts';
import { rulesFor } from '../job-kinds.ts';
import type { envelope } from './payloads.ts';

/** A job with its concurrency group, or the reason why an event gets none. */
export type Decision = { job: Job; group: string; quick: boolean } | { ignore: string };

type Envelope = z.infer<typeof envelope>;
export type Subject = { number: number; title: string; body?: string | null };

export const FROM_A_BOT = { ignore: 'a bot sent it' };

export function origin({ installation, repository, sender }: Envelope, number: number) {
  const { id, name, owner } = repository;
  return {
    installationId: installation.id,
    repository: { id, name, owner: owner.login, private: repository.private },
    sender: sender.login,
    number,
  };
}

/** Gives a job its concurrency group. A quick job waits only for other quick ones about the same thing. */
export function queued(job: Job, subject: number | Pull): Decision {
  const { id } = job.repository;
  const rules = rulesFor(job);
  const quick = Boolean(rules.quick || rules.startsQuick);
  return { job, quick, group: quick ? quickGroup(id, job.number) : concurrencyGroup(id, subject) };
}

export const issueText = ({ title, body }: Subject) => ({ title, body: body ?? '' });
