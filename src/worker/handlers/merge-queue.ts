import { z } from 'zod';
import { UserError } from '../../config/user-error.ts';
import { review } from '../../pipelines/review.ts';
import type { Acceptance } from '../../pipelines/task.ts';
import type { JobOf } from '../../store/job.ts';
import { showEvidence, startCheck } from '../publish/check.ts';
import { getRecord } from '../records.ts';
import type { JobContext, RunOutcome } from '../services.ts';
import { type FetchedRepository, fetchRepository, inWorkspace, mergeBaseWith, scoped } from '../source.ts';
import { failCheck, failureNotice, toFailure } from '../stopping/trouble.ts';

const QUEUE_BRANCH = /^gh-readonly-queue\/.+\/pr-(\d+)-/;

/** A merge queue's commit gets the checks alone: a writer put it there, and its pull request has had its review. */
export async function onQueue(ctx: JobContext, { baseBranch, head }: JobOf<'queue'>): Promise<RunOutcome> {
  const { run } = ctx;
  let source: FetchedRepository | undefined;
  try {
    await startCheck(ctx, head);
    const fetched = await fetchRepository(ctx);
    source = fetched;
    if (!(await fetched.repository.resolve(head))) {
      throw new UserError('This commit has left the merge queue.', 'Add the pull request to the queue again.');
    }
    const base = await run.journal.step('base', z.string(), () =>
      mergeBaseWith(fetched, fetched.repository, baseBranch, head),
    );
    const accepted = await acceptedIn(ctx, fetched, head);
    const proposal = { accepted, title: '', body: '', discussion: [], base, head, read: 'nothing' as const };
    const view = await inWorkspace(ctx, fetched, async (context) =>
      review(await scoped(context, fetched, base), proposal),
    );
    await showEvidence(ctx, view, fetched.config.gate, true);
    const { verdict } = view.evidence;
    return { ending: 'done', reason: `the queued commit is ${verdict}`, verdict };
  } catch (error) {
    const failure = toFailure(error, ctx);
    await failCheck(ctx, head, source, failureNotice(failure, ctx));
    return failure;
  }
}

/** A queued commit holds the pull requests ahead of it too, and with them their flags. */
async function acceptedIn(
  ctx: JobContext,
  { branches, repository }: FetchedRepository,
  head: string,
): Promise<Acceptance[]> {
  const numbers = new Set([ctx.run.job.number]);
  for (const [branch, tip] of branches) {
    const number = QUEUE_BRANCH.exec(branch)?.[1];
    if (number && (await repository.mergeBase(tip, head)) === tip) numbers.add(Number(number));
  }
  const accepted = await Promise.all([...numbers].map((number) => getRecord(ctx, number, 'accepted')));
  return accepted.flatMap((some) => some ?? []);
}
