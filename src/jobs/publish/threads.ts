import { canWrite } from '../../github/repository.ts';
import { refusedAs } from '../../github/retries.ts';
import { ensureReview, readOwnReviews } from '../../github/reviews.ts';
import { type OwnThread, readOwnThreads, resolveThread } from '../../github/threads.ts';
import type { QaRound } from '../../pipelines/solve/qa-loop.ts';
import { paragraphs } from '../../report/markdown.ts';
import { findingMarker, reviewMarker } from '../../report/markers.ts';
import { findingComment, fixedByPush, reportsNothing, reviewBody } from '../../report/review-comments.ts';
import type { RecordedFinding, Review, ReviewRound } from '../../review/record.ts';
import type { ContextWith } from '../context.ts';
import { warnUnlessTransient } from '../errors.ts';
import type { Records } from '../records.ts';

// The review threads that hold the App's findings: opening them, resolving them, and reading who else resolved them.

type Context = ContextWith<'run' | 'repo' | 'records'>;

const findThread = ({ id }: RecordedFinding, threads: OwnThread[]) =>
  threads.find(({ body }) => body.startsWith(findingMarker(id)));

/**
 * Reads a pull request's stored review. A finding counts as dismissed for as long as a maintainer keeps its thread
 * resolved.
 */
export async function readReview({ run, repo, records }: Context, pull: number): Promise<Review | undefined> {
  const stored = await records.get(pull, 'review');
  if (!stored?.findings.some(({ inline }) => inline)) return stored;
  const threads = await readOwnThreads(repo, pull).catch(
    warnUnlessTransient(run, 'The review threads could not be read, so the findings stay as they were last seen.'),
  );
  if (!threads) return stored;
  const findings = stored.findings.map(async (finding): Promise<RecordedFinding> => {
    const by = findThread(finding, threads)?.resolvedBy;
    // A pull request's author can resolve its threads without write access.
    if (by && by !== repo.bot && (await canWrite(repo, by))) return { ...finding, state: 'dismissed' };
    return finding.state === 'dismissed' ? { ...finding, state: 'open' } : finding;
  });
  return { ...stored, findings: await Promise.all(findings) };
}

/** A round's review, with its new findings marked as having no thread on the diff. */
export function withoutThreads({ review, fresh }: ReviewRound): Review {
  const findings = review.findings.map((finding) =>
    fresh.includes(finding.id) ? { ...finding, inline: false } : finding,
  );
  return { ...review, findings };
}

/**
 * Posts a round's new findings as a review. Tells whether they got their threads on the diff. After a push, a review
 * with no news is not posted under another such: the evidence comment says which commit was read.
 */
export async function postReview({ repo, run, records }: Context, pull: number, commit: string, round: QaRound) {
  const isPush = run.job.kind === 'pull' && run.job.before !== undefined;
  const fixed = isPush ? (await findNewlyFixed(records, pull, round.review)).length : 0;
  const post = async (review: Review) => {
    const fresh = review.findings.filter(({ id }) => round.fresh.includes(id));
    const comments = fresh
      .filter(({ inline }) => inline)
      .map((finding) => ({ ...finding, body: findingComment(finding) }));
    const marker = reviewMarker(commit, round.runId ?? run.id);
    const body = paragraphs(reviewBody(review, fresh, commit, round.mended), fixedByPush(fixed));
    const hasNoNews = isPush && fixed === 0 && fresh.length === 0 && reportsNothing(body);
    const last = hasNoNews && (await readOwnReviews(repo, pull)).at(-1);
    if (!last || !reportsNothing(last.body)) await ensureReview(repo, pull, { marker, commit, body, comments });
    return review === round.review;
  };
  return post(round.review).catch((error) => {
    // GitHub's diff can differ from git's, and it does not say which comment it refused. No finding is lost over that.
    if (!refusedAs(error, /could not be resolved|part of the diff|same hunk|diff.*too large/i)) throw error;
    return post(withoutThreads(round));
  });
}

/** The findings that a review has as fixed, and the stored one does not. */
async function findNewlyFixed(records: Records, pull: number, { findings }: Review): Promise<RecordedFinding[]> {
  const earlier = (await records.get(pull, 'review'))?.findings ?? [];
  const wasFixed = (id: string) => earlier.some((old) => old.id === id && old.state === 'fixed');
  return findings.filter(({ id, state }) => state === 'fixed' && !wasFixed(id));
}

/** Resolves the threads of the findings that this run saw fixed. One that someone opened again stays open. */
export async function resolveFixed({ repo, records }: Context, pull: number, review: Review): Promise<void> {
  const fixed = (await findNewlyFixed(records, pull, review)).filter(({ inline }) => inline);
  const threads = fixed.length > 0 ? await readOwnThreads(repo, pull) : [];
  for (const thread of fixed.map((finding) => findThread(finding, threads))) {
    if (thread && !thread.resolved) await resolveThread(repo, thread.id);
  }
}
