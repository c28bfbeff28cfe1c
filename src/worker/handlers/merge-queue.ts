import { z } from 'zod';
import { UserError } from '../../config/user-error.ts';
import { review } from '../../pipelines/review.ts';
import type { Acceptance } from '../../pipelines/task.ts';
import type { JobOf } from '../../store/job.ts';
import { showEvidence, startCheck } from '../publish/check.ts';
import { recall } from '../records.ts';
import type { Errand, Outcome } from '../services.ts';
import { fetchSource, inWorkspace, mergeBaseWith, type Source, scoped } from '../source.ts';
import { failCheck, noticeOf, troubleOf } from '../stopping/trouble.ts';

const QUEUE_BRANCH = /^gh-readonly-queue\/.+\/pr-(\d+)-/;

/** A merge queue's commit gets the checks alone: a writer put it there, and its pull request has had its review. */
export async function onQueue(errand: Errand, { baseBranch, head }: JobOf<'queue'>): Promise<Outcome> {
  const { run } = errand;
  let source: Source | undefined;
  try {
    await startCheck(errand, head);
    const fetched = await fetchSource(errand);
    source = fetched;
    if (!(await fetched.repository.resolve(head))) {
      throw new UserError('This commit has left the merge queue.', 'Add the pull request to the queue again.');
    }
    const base = await run.journal.step('base', z.string(), () =>
      mergeBaseWith(fetched, fetched.repository, baseBranch, head),
    );
    const accepted = await acceptedIn(errand, fetched, head);
    const proposal = { accepted, title: '', body: '', discussion: [], base, head, read: 'nothing' as const };
    const view = await inWorkspace(errand, fetched, async (context) =>
      review(await scoped(context, fetched, base), proposal),
    );
    await showEvidence(errand, view, fetched.config.gate, true);
    const { verdict } = view.evidence;
    return { ending: 'done', reason: `the queued commit is ${verdict}`, verdict };
  } catch (error) {
    const trouble = troubleOf(error, errand);
    await failCheck(errand, head, source, noticeOf(trouble, errand));
    return trouble;
  }
}

/** A queued commit holds the pull requests ahead of it too, and with them their flags. */
async function acceptedIn(errand: Errand, { branches, repository }: Source, head: string): Promise<Acceptance[]> {
  const numbers = new Set([errand.run.job.number]);
  for (const [branch, tip] of branches) {
    const number = QUEUE_BRANCH.exec(branch)?.[1];
    if (number && (await repository.mergeBase(tip, head)) === tip) numbers.add(Number(number));
  }
  const accepted = await Promise.all([...numbers].map((number) => recall(errand, number, 'accepted')));
  return accepted.flatMap((some) => some ?? []);
}
