import { z } from 'zod';
import type { RepositoryConfig } from '../../config/repository.ts';
import { addCheckRun, completeCheckRun, readOwnChecks } from '../../github/checks.ts';
import { logRefusal } from '../../github/faults.ts';
import { VERIFY_STEP } from '../../pipelines/review.ts';
import { type CheckRunOutput, checkRunOutput, undecidedConclusion } from '../../report/check-run.ts';
import type { EvidenceView } from '../../report/evidence-comment.ts';
import type { Journal } from '../../store/journal.ts';
import { type Evidence, evidence } from '../../verify/evidence.ts';
import type { JobContext } from '../context.ts';
import type { Records } from '../records.ts';
import {
  type Basis,
  type CheckFacts,
  type CheckWrite,
  isDecidedElsewhere,
  writesToFinish,
  writesToStart,
} from './standing-check.ts';

// Every check run is written here, as the rule in `standing-check.ts` decides.

type Context = Omit<JobContext, 'workspaces'>;
type Gate = RepositoryConfig['gate'];

/** Shows this run as in progress on a commit. */
export async function startCheck(ctx: Context, commit: string): Promise<void> {
  const facts = await readFacts(ctx, commit);
  await write(ctx, commit, facts, writesToStart(facts));
}

/** Ends this run's check run with its evidence. `complete` is false if work that was due on the commit was not done. */
export async function showEvidence(ctx: Context, view: EvidenceView, gate: Gate, complete: boolean): Promise<void> {
  const { verdict, head } = view.evidence;
  const basis = verdict === 'unverified' ? 'attempt' : 'verdict';
  const facts = await readFacts(ctx, head.commit);
  await write(ctx, head.commit, facts, writesToFinish(facts, checkRunOutput(view, gate, complete), basis));
}

/**
 * Posts a failure before the rest of a publication, so that it stands whatever becomes of that. If GitHub refuses, the
 * rest goes on, and ends by writing the check run again.
 */
export async function showFailureEarly(ctx: Context, view: EvidenceView, gate: Gate): Promise<void> {
  if (checkRunOutput(view, gate, true).conclusion !== 'failure') return;
  await showEvidence(ctx, view, gate, true).catch(logRefusal(ctx.run.log, 'A failure could not be posted early.'));
}

/** Ends this run's check run without evidence. Tells whether it wrote anything. */
export async function endCheck(ctx: Context, commit: string, result: CheckRunOutput, basis: Exclude<Basis, 'verdict'>) {
  const { journal, job } = ctx.run;
  const facts = { ...(await readFacts(ctx, commit)), ownFailure: await storedFailure(journal, commit) };
  if (facts.ownFailure) await deleteOverturned(ctx.records, job.number, commit);
  const writes = writesToFinish(facts, result, basis);
  await write(ctx, commit, facts, writes);
  return writes.length > 0;
}

/**
 * Ends the check run of a run that could not finish. With no configuration to name the gate, the check is taken to be
 * required. A refusal is only logged, so that people can still be told in a comment.
 */
export async function failCheck(ctx: Context, commit: string, summary: string, gate: Gate = 'strict'): Promise<void> {
  const result = { conclusion: undecidedConclusion(gate), title: 'Patchproof could not finish', summary };
  await endCheck(ctx, commit, result, 'attempt').catch(logRefusal(ctx.run.log, 'A check run could not be completed.'));
}

/** Whether another run has given a commit its verdict, or is about to. */
export async function hasVerdict(ctx: Context, commit: string): Promise<boolean> {
  return isDecidedElsewhere(await readFacts(ctx, commit));
}

async function readFacts({ repo, store, run: { id, job } }: Context, commit: string): Promise<CheckFacts> {
  const posted = await readOwnChecks(repo, commit);
  const madeFor = posted[0] && (await store.runs.jobOf(posted[0].runId))?.number;
  return {
    posted,
    runId: id,
    newestIsForeign: madeFor !== undefined && madeFor !== job.number,
    retargeted: job.kind === 'pull' && job.retargeted,
  };
}

/** The failure in a run's stored evidence. The checks do not wait for the review, so a run that breaks off may have one. */
async function storedFailure(journal: Journal, commit: string): Promise<CheckRunOutput | undefined> {
  const stored = evidence.safeParse(await journal.result(VERIFY_STEP, z.unknown())).data;
  if (stored?.verdict !== 'failed' || stored.head.commit !== commit) return undefined;
  return checkRunOutput({ evidence: stored }, 'advisory', false);
}

/**
 * Deletes older evidence that passed a commit which has failed since. `/agent accept` or a retry would publish it
 * again.
 */
async function deleteOverturned(records: Records, pull: number, commit: string): Promise<void> {
  const isOverturned = (saved?: { evidence: Evidence }) =>
    saved?.evidence.head.commit === commit && saved.evidence.verdict !== 'failed';
  if (isOverturned(await records.get(pull, 'assessment'))) await records.delete(pull, 'assessment');
  if (isOverturned((await records.get(pull, 'unposted'))?.assessment)) await records.delete(pull, 'unposted');
}

async function write({ repo, run }: Context, commit: string, { posted }: CheckFacts, writes: CheckWrite[]) {
  for (const { id, result } of writes) {
    // GitHub adds an update's annotations to those that the check run has.
    const isAnnotated = posted.some((check) => check.id === id && check.isAnnotated);
    if (id !== undefined)
      await completeCheckRun(repo, id, isAnnotated ? { ...result, annotations: undefined } : result);
    else await addCheckRun(repo, commit, posted, { runId: run.id, link: run.link, result });
  }
}
