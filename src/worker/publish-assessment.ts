import type { RepositoryConfig } from '../config/repository.ts';
import { setCheckRun } from '../github/checks.ts';
import { Comment } from '../github/comments.ts';
import { refusedAs } from '../github/repeatable.ts';
import { ensureReview, findReview } from '../github/reviews.ts';
import { checkResult } from '../report/check-run.ts';
import { type EvidenceView, evidenceComment } from '../report/evidence-comment.ts';
import { EVIDENCE_PREFIX, reviewMarker, reviewPrefix } from '../report/markers.ts';
import { findingComment, reviewBody } from '../report/review-comments.ts';
import type { Review } from '../review/finding.ts';
import type { Errand } from './services.ts';
import { troubleOf } from './trouble.ts';

export interface Findings {
  view: EvidenceView;
  review: Review | undefined;
  /** Post the review even if the commit has one. */
  again?: boolean;
  complete: boolean;
}

/** Posts the evidence, the review and, last, the check run: it is green only if the others are there. */
export async function publishAssessment(
  errand: Errand,
  pull: number,
  gate: RepositoryConfig['gate'],
  findings: Findings,
) {
  const { repo, run } = errand;
  let { view, complete } = findings;
  const commit = view.evidence.head.commit;
  const comment = new Comment(repo, pull, EVIDENCE_PREFIX);
  await comment.write(evidenceComment(view));
  try {
    if (findings.review && (findings.again || !(await findReview(repo, pull, reviewPrefix(commit))))) {
      await postReview(errand, pull, commit, findings.review);
    }
  } catch (error) {
    const { reason, next } = troubleOf(error, errand);
    view = { ...view, missing: [...(view.missing ?? []), `The review could not be posted: ${reason} ${next}`] };
    complete = false;
    await comment.write(evidenceComment(view));
  }
  await setCheckRun(repo, run.id, commit, checkResult(view, gate, complete));
}

async function postReview({ repo, run }: Errand, pull: number, commit: string, review: Review): Promise<void> {
  const post = (shown: Review) => {
    const comments = shown.findings
      .filter(({ inline }) => inline)
      .map((finding) => ({ ...finding, body: findingComment(finding, true) }));
    return ensureReview(repo, pull, {
      marker: reviewMarker(commit, run.id),
      commit,
      body: reviewBody(shown, commit),
      comments,
    });
  };
  try {
    await post(review);
  } catch (error) {
    // GitHub's diff can differ from git's, and it does not say which comment it refused. No finding is lost over that.
    if (!refusedAs(error, /could not be resolved|part of the diff|same hunk|diff.*too large/i)) throw error;
    await post({ ...review, findings: review.findings.map((finding) => ({ ...finding, inline: false })) });
  }
}
