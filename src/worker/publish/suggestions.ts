import type { Pull } from '../../github/pulls.ts';
import { ensureReview } from '../../github/reviews.ts';
import type { Solution } from '../../pipelines/solve.ts';
import { fixReviewBody, fixSuggestion } from '../../report/fix-suggestions.ts';
import { noticeMarker } from '../../report/markers.ts';
import { asSuggestions } from '../../review/suggestions.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { JobContext } from '../services.ts';
import { type FetchedRepository, mergeBaseWith } from '../source.ts';

/** Offers a fix on a fork's pull request. Only one that is ready becomes suggestions, which a click commits. */
export async function publishSuggestions(
  { repo, run }: JobContext,
  source: FetchedRepository,
  repository: Repository,
  pull: Pull,
  solution: Solution,
) {
  const { head } = pull;
  const base = await mergeBaseWith(source, repository, pull.baseBranch, head);
  const { suggestions, complete } =
    solution.missing.length === 0
      ? await asSuggestions(repository, { base, head, fixed: solution.commit })
      : { suggestions: [], complete: false };
  const patch = await repository.diff(head, solution.commit);
  await ensureReview(repo, pull.number, {
    marker: noticeMarker(`run=${solution.round.runId ?? run.id}`),
    commit: head,
    body: fixReviewBody({ ...solution, review: solution.round.review, patch, complete }),
    comments: suggestions.map((suggestion) => ({ ...suggestion, body: fixSuggestion(suggestion.replacement) })),
  });
}
