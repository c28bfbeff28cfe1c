import pLimit from 'p-limit';
import { survivors, unrunCode } from '../../report/untested.ts';
import { type Chunk, splitIntoChunks } from '../../review/chunks.ts';
import { readDiff } from '../../review/diff.ts';
import { followUp } from '../../review/follow-up.ts';
import { NO_REVIEW, type Review, type ReviewRound, reviewRound } from '../../review/record.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { inParallel, type PipelineContext } from '../context.ts';
import { evidencePrompt } from '../prompts.ts';
import { ReviewerCheckouts } from './checkouts.ts';
import { recordFindings } from './recording.ts';
import { type ChunkReview, type ReviewerContext, reviewChunk } from './reviewer.ts';

const PARALLEL_REVIEWERS = 3;

/** What one round of review is to read, and what it builds on. */
export interface ReviewRequest {
  /** The name of the step. It is unique in its run. */
  name: string;
  /** Parts of the request that say what the change is for. */
  intent: string[];
  earlier?: Review;
  /** `new` passes over what earlier reviews read. With `nothing`, earlier findings are only followed up. */
  read: 'all' | 'new' | 'nothing';
  mayRun: boolean;
  /** Earlier findings that were never posted. Once fixed, they do not silence a new one on the same lines. */
  unposted?: string[];
}

/** One round of review: follows up earlier findings, has reviewers read what is new, and records what they find. */
export function reviewChange(
  pipeline: PipelineContext,
  evidence: Evidence,
  request: ReviewRequest,
): Promise<ReviewRound> {
  return pipeline.journal.step(request.name, reviewRound, async () => {
    const { repository, verifier, base, config } = pipeline;
    const { earlier: last = NO_REVIEW, mayRun } = request;
    const reproContext = { repository, verifier, base, head: evidence.head.commit, flags: evidence.flags };
    const files = await readDiff(repository, base, reproContext.head);
    const earlier = await followUp(reproContext, last.findings, files, mayRun);
    const followed = earlier.map(({ finding }) => finding);
    if (request.read === 'nothing') return { review: { ...last, findings: followed }, read: false, fresh: [] };

    pipeline.report({ kind: 'phase', phase: 'reviewing' });
    const seen = new Map(request.read === 'new' ? last.seen : []);
    const { chunks, unread, unchanged } = splitIntoChunks(files, seen, config.review.ignore);
    const partial =
      (chunks.length > 1 || seen.size > 0) &&
      'Your diff is one part of the change; the rest is, or was, reviewed separately. Report only on yours.';
    const shared = {
      name: request.name,
      reproContext,
      mayRun,
      earlier: earlier.filter(({ finding }) => finding.state !== 'fixed' || !request.unposted?.includes(finding.id)),
      leads: [...survivors(evidence), ...unrunCode(evidence)],
      background: [...request.intent, evidencePrompt(evidence, { logs: false }), partial || ''],
    };
    const { reviews, missed, stop } = await readAll(pipeline, shared, chunks);
    const raised = reviews.flatMap(({ findings }) => findings);
    const { findings, fresh } = await recordFindings(pipeline, shared, followed, raised, files);

    const notRead = [...unread, ...missed.map((path) => ({ path, why: 'the review stopped before it', owed: true }))];
    const skipped = new Set(notRead.map(({ path }) => path));
    const sum = (key: 'refuted' | 'belowFloor') => reviews.reduce((total, chunkReview) => total + chunkReview[key], 0);
    const review: Review = {
      commit: reproContext.head,
      findings,
      files: files.length,
      unchanged,
      unread: notRead,
      stop,
      summary: [...new Set(reviews.map(({ summary }) => summary))].slice(0, 3).join('\n\n'),
      seen: files.map(({ change: { path }, pieces }) => [
        path,
        skipped.has(path) ? (seen.get(path) ?? []) : pieces.map(({ fingerprint }) => fingerprint),
      ]),
      refuted: sum('refuted'),
      belowFloor: sum('belowFloor'),
    };
    return { review, read: reviews.length > 0, fresh };
  });
}

/** Reviews the chunks, a few at a time. Once one reviewer stops early, as when the budget ends, no more start. */
async function readAll(pipeline: PipelineContext, shared: ReviewerContext, chunks: Chunk[]) {
  let stop: StopReason | undefined;
  const limit = pLimit(PARALLEL_REVIEWERS);
  const checkouts = new ReviewerCheckouts(pipeline, shared.reproContext.head, shared.mayRun);
  const work = chunks.map((chunk, index) =>
    limit(async (): Promise<ChunkReview | undefined> => {
      pipeline.signal.throwIfAborted();
      const name = `${shared.name}:reviewer:${index + 1}`;
      const result = stop
        ? { stop }
        : await checkouts.lend((access) => reviewChunk(pipeline, shared, chunk, name, access));
      if (!('stop' in result)) return result;
      stop = result.stop;
      return undefined;
    }),
  );
  const results = await inParallel(pipeline, work);
  await checkouts.close();
  const missed = chunks.flatMap(({ paths }, index) => (results[index] ? [] : paths));
  return { reviews: results.flatMap((chunkReview) => chunkReview ?? []), missed, stop };
}
