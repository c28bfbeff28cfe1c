import pLimit from 'p-limit';
import { type Chunk, splitIntoChunks } from '../../review/chunks.ts';
import { readDiff } from '../../review/diff.ts';
import { NO_REVIEW, type Review, type ReviewRound, reviewRound } from '../../review/record.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { inParallel, type PipelineContext } from '../context.ts';
import { openBriefing, type RunningChecks } from './briefing.ts';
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
  checks: Evidence | RunningChecks,
  request: ReviewRequest,
): Promise<ReviewRound> {
  return pipeline.journal.step(request.name, reviewRound, async () => {
    const { repository, base, config } = pipeline;
    const { earlier: last = NO_REVIEW } = request;
    const head = checks.head.commit;
    const files = await readDiff(repository, base, head);
    const briefing = await openBriefing(pipeline, checks, request, files);
    if (request.read === 'nothing') {
      return { review: { ...last, findings: (await briefing.complete).followed }, read: false, fresh: [] };
    }

    const seen = new Map(request.read === 'new' ? last.seen : []);
    const { chunks, unread, unchanged } = splitIntoChunks(files, seen, config.review.ignore);
    const isPartial = chunks.length > 1 || seen.size > 0;
    const { reviews, missed, stop } = await readAll(pipeline, { ...request, head, isPartial, briefing }, chunks);
    const raised = reviews.flatMap(({ findings }) => findings);
    const { findings, fresh } = await recordFindings(pipeline, request, await briefing.complete, raised, files);

    const notRead = [...unread, ...missed.map((path) => ({ path, why: 'the review stopped before it', owed: true }))];
    const skipped = new Set(notRead.map(({ path }) => path));
    const sum = (key: 'refuted' | 'belowFloor') => reviews.reduce((total, chunkReview) => total + chunkReview[key], 0);
    const review: Review = {
      commit: head,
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

/**
 * Reviews the chunks, a few at a time. Once one reviewer stops early, as when the budget ends, no more start. One that
 * is done before the checks makes room for the next, and takes its turn again after them.
 */
async function readAll(pipeline: PipelineContext, shared: ReviewerContext, chunks: Chunk[]) {
  const { briefing } = shared;
  let stop: StopReason | undefined;
  const limit = pLimit(PARALLEL_REVIEWERS);
  const checkouts = new ReviewerCheckouts(pipeline, shared.head, shared.mayRun);
  const read = (chunk: Chunk, name: string, hasBegun = false): Promise<ChunkReview | undefined> =>
    limit(async () => {
      pipeline.signal.throwIfAborted();
      if (stop && !hasBegun) return undefined;
      const result = await checkouts.lend((access) => reviewChunk(pipeline, shared, chunk, name, access));
      if (result === 'ahead' || !('stop' in result)) return result;
      stop = result.stop;
      return undefined;
    }).then((result) => (result === 'ahead' ? briefing.complete.then(() => read(chunk, name, true)) : result));

  const isAhead = chunks.length > 0 && !(await briefing.latest()).evidence;
  if (isAhead) pipeline.report({ kind: 'phase', phase: 'verifying-and-reviewing' });
  const checked = briefing.complete.then(() => void pipeline.report({ kind: 'phase', phase: 'reviewing' }));
  const work = chunks.map((chunk, index) => read(chunk, `${shared.name}:reviewer:${index + 1}`));
  const results = await inParallel(pipeline, [...work, checked]);
  await checkouts.close();
  const missed = chunks.flatMap(({ paths }, index) => (results[index] ? [] : paths));
  return { reviews: results.flatMap((chunkReview) => chunkReview ?? []), missed, stop };
}
