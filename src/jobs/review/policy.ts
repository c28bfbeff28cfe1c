import type { RepositoryConfig } from '../../config/repository.ts';
import { pullOrigin } from '../../github/branches.ts';
import type { Pull } from '../../github/pulls.ts';
import { canWrite } from '../../github/repository.ts';
import type { ChangeToReview } from '../../pipelines/review.ts';
import { classifyAuthor } from '../../policy/authors.ts';
import { type CheckRunOutput, undecidedConclusion } from '../../report/check-run.ts';
import type { Review } from '../../review/record.ts';
import type { ContextWith } from '../context.ts';

/** Ends the summary of a check run on which less was done than a maintainer can ask for. */
export const HOW_TO_ASK =
  'Someone with write access can comment `/agent review` to have this commit checked and reviewed.';

/**
 * The class of a pull request's author, and whether that class's commits are run, and are read, without being asked.
 */
interface ReviewPolicy {
  author: ReturnType<typeof classifyAuthor>;
  runs: boolean;
  reads: boolean;
  /** Set if it is a maintainer's `/agent pause` that keeps them from being read. */
  paused?: boolean;
}

/** How much of a change the model reads, why no command may run on it if none may, and a maintainer's guidance. */
export type ReviewScope = Pick<ChangeToReview, 'read' | 'forbidden' | 'guidance'>;

export async function readReviewPolicy(
  { repo, run, records }: ContextWith<'run' | 'repo' | 'records'>,
  config: RepositoryConfig,
  pull: Pull,
): Promise<ReviewPolicy> {
  const isOwn = pullOrigin(pull, repo.bot) !== undefined;
  const authorWrites = isOwn || (!pull.authorIsBot && (await canWrite(repo, pull.author)));
  const senderWrites = authorWrites && (!pull.fromFork || (await canWrite(repo, run.job.sender)));
  const author = classifyAuthor({ ...pull, authorWrites, senderWrites });
  const setting = config.review[author];
  const reads = setting === 'review' || setting === 'both';
  const paused = reads && (await records.get(pull.number, 'paused')) !== undefined;
  return {
    author,
    runs: setting === 'verify' || setting === 'both',
    reads: reads && !paused,
    paused,
  };
}

/** Decides what a new head gets without being asked: a review of some scope, or only a check run that says why not. */
export function decideReview(
  { author, runs, reads, paused }: ReviewPolicy,
  config: Pick<RepositoryConfig, 'review' | 'gate'>,
  pull: { draft: boolean; isOwn: boolean },
): ReviewScope | { skip: CheckRunOutput } {
  if (!runs && paused)
    return { skip: { conclusion: undecidedConclusion(config.gate), title: 'Reviews are paused', summary: HOW_TO_ASK } };
  if (!runs && !reads)
    return { skip: { conclusion: 'skipped', title: `Skipped: review.${author} is off`, summary: HOW_TO_ASK } };
  // The App's own draft is waiting for just such a push.
  if (pull.draft && !config.review.drafts && !pull.isOwn) {
    const title = 'Waiting: the pull request is a draft';
    return { skip: { conclusion: undecidedConclusion(config.gate), title, summary: HOW_TO_ASK } };
  }
  const why =
    author === 'outsiders'
      ? 'this commit comes from someone without write access'
      : `review.${author} is set to review only`;
  const forbidden = runs ? undefined : `No command was run, because ${why}. ${HOW_TO_ASK}`;
  return { read: reads ? 'new' : 'nothing', forbidden };
}

/** Whether the model has read a commit to the end. */
export const isReviewed = (review: Review | undefined, head: string) => review?.commit === head && !review.stop;
