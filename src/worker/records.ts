import { z } from 'zod';
import { stop } from '../agent/halt.ts';
import { plan } from '../agent/roles/planner.ts';
import { canWrite } from '../github/reads.ts';
import { type OwnThread, readOwnThreads } from '../github/threads.ts';
import { findingMarker } from '../report/markers.ts';
import { type Recorded, type Review, review } from '../review/record.ts';
import type { Errand } from './services.ts';

const RECORDS = {
  /** What the App's own pull request was made from, and why the work on its last commit stopped early, if it did. */
  work: z.object({ title: z.string(), body: z.string(), plan, commit: z.string(), stop: stop.optional() }),
  review,
  /** The last commit on which a review was begun. */
  begun: z.string(),
  /** A fork's head that a maintainer was told of, and when. */
  shown: z.object({ head: z.string(), at: z.string() }),
};
type Records = { [Kind in keyof typeof RECORDS]: z.infer<(typeof RECORDS)[Kind]> };
const SCHEMAS: { [Kind in keyof Records]: z.ZodType<Records[Kind]> } = RECORDS;

const keyOf = ({ run }: Errand, number: number) => ({ repositoryId: run.job.repository.id, number });

export function recall<Kind extends keyof Records>(
  errand: Errand,
  pull: number,
  kind: Kind,
): Promise<Records[Kind] | undefined> {
  return errand.records.get(keyOf(errand, pull), kind, SCHEMAS[kind]);
}

export function keep<Kind extends keyof Records>(
  errand: Errand,
  pull: number,
  kind: Kind,
  value: Records[Kind],
): Promise<void> {
  return errand.records.put(keyOf(errand, pull), kind, value);
}

export const threadOf = ({ id }: Recorded, threads: OwnThread[]) =>
  threads.find(({ body }) => body.startsWith(findingMarker(id)));

/** The stored review, with each finding whose thread a writer has resolved dismissed, for as long as it stays so. */
export async function earlierReview(errand: Errand, pull: number): Promise<Review | undefined> {
  const { repo } = errand;
  const stored = await recall(errand, pull, 'review');
  if (!stored?.findings.some(({ inline }) => inline)) return stored;
  const threads = await readOwnThreads(repo, pull);
  const findings = stored.findings.map(async (finding): Promise<Recorded> => {
    const by = threadOf(finding, threads)?.resolvedBy;
    // A pull request's author can resolve its threads without write access.
    if (by && by !== repo.bot && (await canWrite(repo, by))) return { ...finding, state: 'dismissed' };
    return finding.state === 'dismissed' ? { ...finding, state: 'open' } : finding;
  });
  return { ...stored, findings: await Promise.all(findings) };
}
