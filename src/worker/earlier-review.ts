import { canWrite } from '../github/repository.ts';
import { type OwnThread, readOwnThreads } from '../github/threads.ts';
import { findingMarker } from '../report/markers.ts';
import type { RecordedFinding, Review } from '../review/record.ts';
import { getRecord } from './records.ts';
import type { JobContext } from './services.ts';
import { throwIfTransient } from './stopping/waiting.ts';

export const findThread = ({ id }: RecordedFinding, threads: OwnThread[]) =>
  threads.find(({ body }) => body.startsWith(findingMarker(id)));

/** The stored review, with each finding whose thread a writer has resolved dismissed, for as long as it stays so. */
export async function earlierReview(ctx: JobContext, pull: number): Promise<Review | undefined> {
  const { repo } = ctx;
  const stored = await getRecord(ctx, pull, 'review');
  if (!stored?.findings.some(({ inline }) => inline)) return stored;
  const threads = await readOwnThreads(repo, pull).catch((error) => {
    throwIfTransient(error, ctx);
    ctx.log.warn({ err: error }, 'The review threads could not be read, so the findings stay as they were last seen.');
  });
  if (!threads) return stored;
  const findings = stored.findings.map(async (finding): Promise<RecordedFinding> => {
    const by = findThread(finding, threads)?.resolvedBy;
    // A pull request's author can resolve its threads without write access.
    if (by && by !== repo.bot && (await canWrite(repo, by))) return { ...finding, state: 'dismissed' };
    return finding.state === 'dismissed' ? { ...finding, state: 'open' } : finding;
  });
  return { ...stored, findings: await Promise.all(findings) };
}
