import { z } from 'zod';
import type { RepositoryConfig } from '../../config/repository.ts';
import { addCheckRun, completeCheckRun, readOwnChecks } from '../../github/checks.ts';
import { VERIFY_STEP } from '../../pipelines/review.ts';
import { type CheckResult, checkResult } from '../../report/check-run.ts';
import type { EvidenceView } from '../../report/evidence-comment.ts';
import { type Evidence, evidence as evidenceSchema } from '../../verify/evidence.ts';
import { drop, recall } from '../records.ts';
import type { Errand } from '../services.ts';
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
export async function startCheck(errand: Errand, commit: string): Promise<void> {
  const facts = await readFacts(errand, commit);
  await write(errand, commit, facts, writesToStart(facts));
}

/** Ends this run's check run with its evidence. `complete` is false if work that was due on the commit was not done. */
export async function showEvidence(errand: Errand, view: EvidenceView, gate: Gate, complete: boolean): Promise<void> {
  const { verdict, head } = view.evidence;
  const basis = verdict === 'unverified' ? 'attempt' : 'verdict';
  const facts = await readFacts(errand, head.commit);
  await write(errand, head.commit, facts, writesToFinish(facts, checkResult(view, gate, complete), basis));
}

/** Posts a failure at once, so that it stands whatever becomes of the rest of the publication. A pass has to wait. */
export async function showFailure(errand: Errand, view: EvidenceView, gate: Gate): Promise<void> {
  if (checkResult(view, gate, true).conclusion === 'failure') await showEvidence(errand, view, gate, true);
}

/** Ends this run's check run without evidence. Tells whether it wrote anything. */
export async function endCheck(errand: Errand, commit: string, result: CheckResult, basis: Exclude<Basis, 'verdict'>) {
  const facts = { ...(await readFacts(errand, commit)), ownFailure: await storedFailure(errand, commit) };
  if (facts.ownFailure) await forgetOverturned(errand, commit);
  const writes = writesToFinish(facts, result, basis);
  await write(errand, commit, facts, writes);
  return writes.length > 0;
}

/** Whether another run has given a commit its verdict, or is about to. */
export async function hasVerdict(errand: Errand, commit: string): Promise<boolean> {
  return isDecidedElsewhere(await readFacts(errand, commit));
}

async function readFacts({ repo, runs, run: { id, job } }: Errand, commit: string): Promise<CheckFacts> {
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
async function storedFailure({ run }: Errand, commit: string): Promise<CheckResult | undefined> {
  const evidence = evidenceSchema.safeParse(await run.journal.result(VERIFY_STEP, z.unknown())).data;
  if (evidence?.verdict !== 'failed' || evidence.head.commit !== commit) return undefined;
  return checkResult({ evidence }, 'advisory', false);
}

/** `/agent accept` and `/agent retry` publish kept evidence, which must not undo a failure that was found since. */
async function forgetOverturned(errand: Errand, commit: string): Promise<void> {
  const { number } = errand.run.job;
  const isOverturned = (kept?: { evidence: Evidence }) =>
    kept?.evidence.head.commit === commit && kept.evidence.verdict !== 'failed';
  if (isOverturned(await recall(errand, number, 'assessment'))) await drop(errand, number, 'assessment');
  if (isOverturned((await recall(errand, number, 'unposted'))?.assessment)) await drop(errand, number, 'unposted');
}

async function write({ repo, run, linkTo }: Errand, commit: string, { posted }: CheckFacts, writes: CheckWrite[]) {
  for (const { id, result } of writes) {
    if (id !== undefined) await completeCheckRun(repo, id, result);
    else await addCheckRun(repo, commit, posted, { runId: run.id, link: linkTo?.(run), result });
  }
}
