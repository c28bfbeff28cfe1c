import type { Repo } from './client.ts';
import { NO_RETRY } from './retries.ts';

// The ways to respond to people without words. GitHub takes a repeat of either as the same request.

/** Puts 👀 on a comment. It is tried once, since a late acknowledgement is of no use. */
export async function addReaction({ octokit, at }: Repo, comment: number, isOnDiff: boolean): Promise<void> {
  const { createForIssueComment, createForPullRequestReviewComment } = octokit.rest.reactions;
  const request = { ...at, comment_id: comment, content: 'eyes', ...NO_RETRY } as const;
  await (isOnDiff ? createForPullRequestReviewComment(request) : createForIssueComment(request));
}

export async function requestReview({ octokit, at }: Repo, number: number, reviewers: string[]): Promise<void> {
  await octokit.rest.pulls.requestReviewers({ ...at, pull_number: number, reviewers });
}
