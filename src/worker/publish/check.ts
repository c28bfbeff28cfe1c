import { z } from 'zod';
import type { RepositoryConfig } from '../../config/repository.ts';
import { addCheckRun, completeCheckRun, readOwnChecks } from '../../github/checks.ts';
import { VERIFY_STEP } from '../../pipelines/review.ts';
import { type CheckRunOutput, checkRunOutput } from '../../report/check-run.ts';
import type { EvidenceView } from '../../report/evidence-comment.ts';
import { type Evidence, evidence as evidenceSchema } from '../../verify/evidence.ts';
import { deleteRecord, getRecord } from '../records.ts';
import type { JobContext } from '../services.ts';
import {
  type Basis,
  type CheckFacts,
  type CheckWrite,
  isDecidedElsewhere,
  writesToFinish,
  writesToStart,
} from '../standing-check.ts';

// Every check run is written here, as the rule in `standing-check.ts` decides.

type Gate = RepositoryConfig['gate'];

/** Shows this run as in progress on a commit. */
export async function startCheck(ctx: JobContext, commit: string): Promise<void> {
  const facts = await readFacts(ctx, commit);
  await write(ctx, commit, facts, writesToStart(facts));
}

/** Ends this run's check run with its evidence. `complete` is false if work that was due on the commit was not done. */
export async function showEvidence(ctx: JobContext, view: EvidenceView, gate: Gate, complete: boolean): Promise<void> {
  const { verdict, head } = view.evidence;
  const basis = verdict === 'unverified' ? 'attempt' : 'verdict';
  const facts = await readFacts(ctx, head.commit);
  await write(ctx, head.commit, facts, writesToFinish(facts, checkRunOutput(view, gate, complete), basis));
}

/** Posts a failure at once, so that it stands whatever becomes of the rest of the publication. A pass has to wait. */
export async function showFailure(ctx: JobContext, view: EvidenceView, gate: Gate): Promise<void> {
  if (checkRunOutput(view, gate, true).conclusion === 'failure') await showEvidence(ctx, view, gate, true);
}

/** Ends this run's check run without evidence. Tells whether it wrote anything. */
export async function endCheck(
  ctx: JobContext,
  commit: string,
  result: CheckRunOutput,
  basis: Exclude<Basis, 'verdict'>,
) {
  const facts = { ...(await readFacts(ctx, commit)), ownFailure: await storedFailure(ctx, commit) };
  if (facts.ownFailure) await forgetOverturned(ctx, commit);
  const writes = writesToFinish(facts, result, basis);
  await write(ctx, commit, facts, writes);
  return writes.length > 0;
}

/** Whether another run has given a commit its verdict, or is about to. */
export async function hasVerdict(ctx: JobContext, commit: string): Promise<boolean> {
  return isDecidedElsewhere(await readFacts(ctx, commit));
}

async function readFacts({ repo, runs, run: { id, job } }: JobContext, commit: string): Promise<CheckFacts> {
  const posted = await readOwnChecks(repo, commit);
  const madeFor = posted[0] && (await runs.jobOf(posted[0].runId))?.number;
  return {
    posted,
    runId: id,
    newestIsForeign: madeFor !== undefined && madeFor !== job.number,
    retargeted: job.kind === 'pull' && job.retargeted,
  };
}

/** The checks run before the review, so a run that breaks off may already know that they fail. */
async function storedFailure({ run }: JobContext, commit: string): Promise<CheckRunOutput | undefined> {
  const evidence = evidenceSchema.safeParse(await run.journal.result(VERIFY_STEP, z.unknown())).data;
  if (evidence?.verdict !== 'failed' || evidence.head.commit !== commit) return undefined;
  return checkRunOutput({ evidence }, 'advisory', false);
}

/** `/agent accept` and `/agent retry` publish kept evidence, which must not undo a failure that was found since. */
async function forgetOverturned(ctx: JobContext, commit: string): Promise<void> {
  const { number } = ctx.run.job;
  const isOverturned = (kept?: { evidence: Evidence }) =>
    kept?.evidence.head.commit === commit && kept.evidence.verdict !== 'failed';
  if (isOverturned(await getRecord(ctx, number, 'assessment'))) await deleteRecord(ctx, number, 'assessment');
  if (isOverturned((await getRecord(ctx, number, 'unposted'))?.assessment)) await deleteRecord(ctx, number, 'unposted');
}

async function write({ repo, run, linkTo }: JobContext, commit: string, { posted }: CheckFacts, writes: CheckWrite[]) {
  for (const { id, result } of writes) {
    if (id !== undefined) await completeCheckRun(repo, id, result);
    else await addCheckRun(repo, commit, posted, { runId: run.id, link: linkTo?.(run), result });
  }
}
