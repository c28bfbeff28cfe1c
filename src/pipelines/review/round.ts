import pLimit from 'p-limit';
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

export interface ReviewRequest {
  /** Unique in its run. */
  name: string;
  /** Parts of the request that say what the change is for. */
  intent: string[];
  earlier?: Review;
  /** `new` passes over what earlier reviews read. With `nothing`, earlier findings are only followed up. */
  read: 'all' | 'new' | 'nothing';
  mayRun: boolean;
  /** Earlier findings that nobody has seen. Once fixed, they do not silence a new one on the same lines. */
  unposted?: string[];
}

/** Follows up earlier findings, has what is new read, and keeps the findings that were neither refuted nor said before. */
export function reviewChange(
  pipeline: PipelineContext,
  evidence: Evidence,
  order: ReviewRequest,
): Promise<ReviewRound> {
  return pipeline.journal.step(order.name, reviewRound, async () => {
    const { repository, verifier, base, config } = pipeline;
    const { earlier: last = NO_REVIEW, mayRun } = order;
    const reproContext = { repository, verifier, base, head: evidence.head.commit, flags: evidence.flags };
    const files = await readDiff(repository, base, reproContext.head);
    const earlier = await followUp(
      reproContext,
      last.findings,
      files.map(({ change }) => change),
      mayRun,
    );
    const followed = earlier.map(({ finding }) => finding);
    if (order.read === 'nothing') return { review: { ...last, findings: followed }, read: false, fresh: [] };

    pipeline.report({ kind: 'phase', phase: 'reviewing' });
    const seen = new Map(order.read === 'new' ? last.seen : []);
    const { portions, unread, unchanged } = splitIntoChunks(files, seen, config.review.ignore);
    const partial =
      (portions.length > 1 || seen.size > 0) &&
      'Your diff is one part of the change; the rest is, or was, reviewed separately. Report only on yours.';
    const desk = {
      name: order.name,
      reproContext,
      mayRun,
      earlier: earlier.filter(({ finding }) => finding.state !== 'fixed' || !order.unposted?.includes(finding.id)),
      background: [...order.intent, evidencePrompt(evidence, { logs: false }), partial || ''],
    };
    const { readings, missed, stop } = await readAll(pipeline, desk, portions);
    const { findings, fresh } = await recordFindings(
      pipeline,
      desk,
      followed,
      readings.flatMap(({ findings }) => findings),
      files,
    );

    const notRead = [...unread, ...missed.map((path) => ({ path, why: 'the review stopped before it', owed: true }))];
    const skipped = new Set(notRead.map(({ path }) => path));
    const sum = (key: 'refuted' | 'belowFloor') => readings.reduce((total, reading) => total + reading[key], 0);
    const review: Review = {
      commit: reproContext.head,
      findings,
      files: files.length,
      unchanged,
      unread: notRead,
      stop,
      summary: [...new Set(readings.map(({ summary }) => summary))].slice(0, 3).join('\n\n'),
      seen: files.map(({ change: { path }, pieces }) => [
        path,
        skipped.has(path) ? (seen.get(path) ?? []) : pieces.map(({ fingerprint }) => fingerprint),
      ]),
      refuted: sum('refuted'),
      belowFloor: sum('belowFloor'),
    };
    return { review, read: readings.length > 0, fresh };
  });
}

/** Portions are taken in order. Once one reviewer halts, as when the budget ends, no further one starts. */
async function readAll(pipeline: PipelineContext, desk: ReviewerContext, portions: Chunk[]) {
  let stop: StopReason | undefined;
  const limit = pLimit(PARALLEL_REVIEWERS);
  const checkouts = new ReviewerCheckouts(pipeline, desk.reproContext.head, desk.mayRun);
  const work = portions.map((part, index) =>
    limit(async (): Promise<ChunkReview | undefined> => {
      pipeline.signal.throwIfAborted();
      const name = `${desk.name}:reviewer:${index + 1}`;
      const result = stop
        ? { stop }
        : await checkouts.lend((worktree) => reviewChunk(pipeline, desk, part, name, worktree));
      if (!('stop' in result)) return result;
      stop = result.stop;
      return undefined;
    }),
  );
  const results = await inParallel(pipeline, work);
  await checkouts.close();
  const missed = portions.flatMap(({ paths }, index) => (results[index] ? [] : paths));
  return { readings: results.flatMap((reading) => reading ?? []), missed, stop };
}
