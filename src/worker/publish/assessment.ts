import { z } from 'zod';
import type { RepositoryConfig } from '../../config/repository.ts';
import { StickyComment } from '../../github/comments.ts';
import { describeFault, remedyForFault } from '../../github/faults.ts';
import { refusedAs } from '../../github/retries.ts';
import { ensureReview } from '../../github/reviews.ts';
import { readOwnThreads, resolveThread } from '../../github/threads.ts';
import type { QaRound } from '../../pipelines/solve/qa-loop.ts';
import { evidenceComment } from '../../report/evidence-comment.ts';
import { EVIDENCE_PREFIX, reviewMarker } from '../../report/markers.ts';
import { findingComment, reviewBody } from '../../report/review-comments.ts';
import { type Review, type ReviewRound, reproducedBlockers } from '../../review/record.ts';
import { redact } from '../../text/redact.ts';
import { findThread } from '../earlier-review.ts';
import { deleteRecord, getRecord, type Records, setRecord } from '../records.ts';
import type { JobContext } from '../services.ts';
import { throwIfTransient } from '../stopping/waiting.ts';
import { showEvidence, showFailure } from './check.ts';

interface Publication {
  view: Omit<Records['assessment'], 'at' | 'supersededBy'>;
  round: QaRound;
  /** False if work that should have been done on this commit was not. */
  complete: boolean;
}

/**
 * Posts the review, the evidence and the check run. A failure goes first, and a pass last: it is green only if the others
 * are there. A fault that may pass is thrown, so that the run waits and posts the rest later. Returns what is missing in
 * the end, with a line for each thing that GitHub refused.
 */
export async function publishAssessment(
  ctx: JobContext,
  pull: number,
  gate: RepositoryConfig['gate'],
  { view, round, complete }: Publication,
) {
  const { repo, run, log, secrets } = ctx;
  // The dashboard's list of runs shows this before the verdict.
  await run.journal.step('blockers', z.number(), async () => reproducedBlockers(round.review).length);
  await showFailure(ctx, { ...view, review: round.review }, gate);

  const refused: string[] = [];
  const noteRefusal = (what: string) => (error: unknown) => {
    throwIfTransient(error, ctx);
    log.warn({ err: error }, what);
    refused.push(redact([what, describeFault(error), remedyForFault(error)].filter(Boolean).join(' '), secrets));
    return false;
  };
  const commit = view.evidence.head.commit;
  const hasThreads =
    !round.read ||
    (await run.journal
      .step('threads', z.boolean(), () => postReview(ctx, pull, commit, round))
      .catch(noteRefusal('The review could not be posted, so its findings are only in the evidence.')));
  const review = hasThreads ? round.review : withoutThreads(round);
  await resolveFixed(ctx, pull, review).catch((error) => {
    // Once the review is kept, a later try would take these threads for ones that someone opened again.
    throwIfTransient(error, ctx);
    log.warn({ err: error }, 'A thread could not be resolved.');
  });
  await setRecord(ctx, pull, 'review', review);

  const shown = { ...view, missing: [...view.missing, ...refused] };
  const at = new Date().toISOString();
  const isPosted = await new StickyComment(repo, pull, EVIDENCE_PREFIX)
    .write(evidenceComment({ ...shown, review }))
    .then(
      () => true,
      noteRefusal('The evidence comment could not be posted, so the evidence is only in the check run.'),
    );
  // `/agent accept` goes by this record, and must use neither evidence that nobody saw nor the evidence before it.
  await (isPosted ? setRecord(ctx, pull, 'assessment', { ...shown, at }) : deleteRecord(ctx, pull, 'assessment'));
  const missing = [...view.missing, ...refused];
  await showEvidence(ctx, { ...view, review, missing }, gate, complete && refused.length === 0);
  // A saved review is also outdated by newer evidence, such as that of `/agent verify`.
  if (refused.length === 0 || !round.read) await deleteRecord(ctx, pull, 'unposted');
  return missing;
}

function withoutThreads({ review, fresh }: ReviewRound): Review {
  const findings = review.findings.map((finding) =>
    fresh.includes(finding.id) ? { ...finding, inline: false } : finding,
  );
  return { ...review, findings };
}

/** Tells whether the findings got their threads on the diff. */
async function postReview({ repo, run }: JobContext, pull: number, commit: string, round: QaRound): Promise<boolean> {
  const post = async (review: Review) => {
    const fresh = review.findings.filter(({ id }) => round.fresh.includes(id));
    const comments = fresh
      .filter(({ inline }) => inline)
      .map((finding) => ({ ...finding, body: findingComment(finding) }));
    await ensureReview(repo, pull, {
      marker: reviewMarker(commit, round.runId ?? run.id),
      commit,
      body: reviewBody(review, fresh, commit, round.mended),
      comments,
    });
    return review === round.review;
  };
  return post(round.review).catch((error) => {
    // GitHub's diff can differ from git's, and it does not say which comment it refused. No finding is lost over that.
    if (!refusedAs(error, /could not be resolved|part of the diff|same hunk|diff.*too large/i)) throw error;
    return post(withoutThreads(round));
  });
}

/** Only those that this run saw fixed, so that a thread which someone opened again stays open. */
async function resolveFixed(ctx: JobContext, pull: number, { findings }: Review): Promise<void> {
  const earlier = (await getRecord(ctx, pull, 'review'))?.findings ?? [];
  const wasFixed = (id: string) => earlier.some((old) => old.id === id && old.state === 'fixed');
  const fixed = findings.filter(({ id, state, inline }) => inline && state === 'fixed' && !wasFixed(id));
  const threads = fixed.length > 0 ? await readOwnThreads(ctx.repo, pull) : [];
  for (const thread of fixed.map((finding) => findThread(finding, threads))) {
    if (thread && !thread.resolved) await resolveThread(ctx.repo, thread.id);
  }
}
