import { z } from 'zod';
import type { RepositoryConfig } from '../../config/repository.ts';
import { UserError } from '../../config/user-error.ts';
import { review } from '../../pipelines/review.ts';
import type { JobOf } from '../../store/job.ts';
import type { RunOutcome } from '../../store/runs.ts';
import { contains } from '../../workspace/history.ts';
import type { Mirror } from '../../workspace/mirrors.ts';
import type { JobContext } from '../context.ts';
import { toFailure } from '../errors.ts';
import { failCheck, showEvidence, startCheck } from '../publish/check-run.ts';
import { failureNotice } from '../publish/failure.ts';
import { verdictReason } from '../publish/outcome.ts';
import { mergeBaseWith, withBaseScope } from '../repository/fetched.ts';

const QUEUE_BRANCH = /^gh-readonly-queue\/.+\/pr-(\d+)-/;

/** A commit entered the merge queue. It gets the checks alone: a maintainer put it there, and it has had its review. */
export async function onMergeQueue(ctx: JobContext, { number, baseBranch, head }: JobOf<'queue'>): Promise<RunOutcome> {
  const { run, records, workspaces } = ctx;
  let gate: RepositoryConfig['gate'] | undefined;
  try {
    await startCheck(ctx, head);
    const source = await workspaces.fetch();
    gate = source.config.gate;
    if (!(await source.repository.resolve(head)))
      throw new UserError('This commit has left the merge queue.', 'Add the pull request to the queue again.');
    const base = await run.journal.step('base', z.string(), () => mergeBaseWith(source, baseBranch, head));
    const pulls = new Set([number, ...(await findQueuedPulls(source, head))]);
    const lists = await Promise.all([...pulls].map((pull) => records.get(pull, 'accepted')));
    const accepted = lists.flatMap((list) => list ?? []);
    const change = { accepted, title: '', body: '', discussion: [], base, head, read: 'nothing' as const };
    const view = await workspaces.open(
      source,
      async (context) => review(await withBaseScope(context, source, base), change),
      baseBranch,
    );
    await showEvidence(ctx, view, gate, true);
    const { verdict } = view.evidence;
    return { ending: 'done', reason: verdictReason('the queued commit', view.evidence), verdict };
  } catch (error) {
    const failure = toFailure(error, run);
    await failCheck(ctx, head, failureNotice(failure, run), gate);
    return failure;
  }
}

/** The pull requests that a queued commit holds. Those ahead of it are among them, and bring their accepted flags. */
async function findQueuedPulls({ branches, repository }: Mirror, head: string): Promise<number[]> {
  const numbers: number[] = [];
  for (const [branch, tip] of branches) {
    const number = QUEUE_BRANCH.exec(branch)?.[1];
    if (number && (await contains(repository, head, tip))) numbers.push(Number(number));
  }
  return numbers;
}
