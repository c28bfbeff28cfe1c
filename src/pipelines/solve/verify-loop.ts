import { joinPrompt } from '../../agent/prompt.ts';
import type { Finish } from '../../agent/roles/coder.ts';
import { heardIn } from '../../agent/transcript.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { withoutByProducts } from '../../workspace/by-products.ts';
import type { PipelineContext } from '../context.ts';
import { plannedFiles } from '../scope.ts';
import { verifyWork } from '../verifying.ts';
import { type LaterWork, reviseAccount } from './account.ts';
import { disputesText, withAnswers } from './answers.ts';
import { type CoderRound, type CoderTask, createCoder, whyStopped } from './coder.ts';
import { commitRound, recentSubjects } from './committing.ts';
import { isWorse } from './feedback.ts';
import { FollowUps } from './follow-ups.ts';
import { WorkingCopy } from './working-copy.ts';

/** A commit, and the runtime's evidence on it. */
export interface Work {
  commit: string;
  subject: string;
  evidence: Evidence;
  finish?: Finish;
  /** Set if the coder did not get to the end. */
  stop?: StopReason;
  /** The ids of the subtasks that are missing from it. */
  undone?: string[];
}

/** The coder left the files as they were, for the reason given. */
interface Idle {
  idle: StopReason;
  finish?: Finish;
}

/**
 * Has a coder write a change, commits it and verifies it. Failures go back to the coder until the checks pass, it has
 * to stop, or it makes no progress. `opened` is its working copy, if the caller has one already.
 */
export async function codeUntilVerified(
  pipeline: PipelineContext,
  coderTask: CoderTask,
  opened?: WorkingCopy,
): Promise<Work | Idle> {
  const { name, task, scrutiny } = coderTask;
  const plan = coderTask.partial ? { ...coderTask.plan, targets: [], changesBehaviour: false } : coderTask.plan;
  const workingCopy = opened ?? (await WorkingCopy.open(pipeline, name, task));
  const [subjects, baseTree] = await Promise.all([
    recentSubjects(pipeline.repository, pipeline.base),
    pipeline.repository.treeId(task.base),
  ]);
  const code = createCoder(pipeline, coderTask, workingCopy, subjects);
  const justification = coderTask.answered?.justification ?? task.earlier?.justification;
  const verify = (step: string, commit: string, { finish, leftOut }: CoderRound, failFast: boolean) =>
    verifyWork(pipeline, `${name}:verify:${step}`, commit, {
      ...task,
      ...scrutiny,
      justification,
      plan,
      covers: [...(coderTask.covers ?? []), ...(finish?.covers ?? [])],
      leftOut: [...(coderTask.leftOut ?? []), ...(leftOut ?? [])],
      failFast,
    });

  /** A round's tree as a verified commit. Nothing if it changes no file. */
  async function check(number: number, round: CoderRound, last: Work | undefined): Promise<Work | undefined> {
    const findLeft = pipeline.verifier.byProducts;
    const planned = plannedFiles(plan);
    const tree = await withoutByProducts(pipeline.repository, {
      start: task.start,
      tree: round.tree,
      findLeft,
      planned,
    });
    const said = { finish: round.finish, stop: whyStopped(round) };
    if (last?.evidence.head.tree === tree) return { ...last, ...said };
    if (tree === baseTree || (tree === workingCopy.seeded && !coderTask.resumes)) return undefined;
    const { commit, subject } = await commitRound(pipeline, task, coderTask.plan, { ...round, tree }, subjects);
    return { commit, subject, evidence: await verify(String(number), commit, round, true), ...said };
  }

  const followUps = new FollowUps(plan, coderTask);
  let round: CoderRound | undefined;
  let said: CoderRound;
  let work: Work | undefined = coderTask.reopens;
  let followUp = work && followUps.first(work.evidence);
  let dispute = coderTask.answered?.examination?.dispute;
  /** The work as it was before its untested code went back. It was good enough, so it is never given up for worse. */
  let untrimmed: Work | undefined;
  let number = 0;
  do {
    if (followUp?.about === 'untested') untrimmed = work;
    const latest = await code(++number, followUp?.text);
    // Work from before a maintainer's comment is nothing to fall back on, and the examiner may have new tests for it.
    const wasSteered = (await heardIn(pipeline.journal, name, number)).length > 0;
    if (wasSteered) untrimmed = undefined;
    // A coder that is sent back for a flag or a missing test is asked to explain itself in its summary.
    const explains = followUp?.about === 'checks' && work?.evidence.verdict !== 'failed';
    round = carryForward(round, latest, wasSteered || explains ? 'addition' : 'repair');
    said = latest;
    if (followUp?.about === 'exam') dispute = latest.finish && (disputesText(latest.finish) || latest.finish.summary);
    work = untrimmed && whyStopped(round) ? undefined : await check(number, round, wasSteered ? undefined : work);
    followUp = work && !work.stop ? followUps.next(work.evidence, round.finish) : undefined;
  } while (followUp);
  pipeline.inBackground(workingCopy.close());
  if (untrimmed && (!work || isWorse(work.evidence, untrimmed.evidence))) work = untrimmed;
  if (!work) return { idle: whyIdle(said), finish: round.finish };

  // Inside the loop a failure cuts verification short; what is published comes from a full run.
  const evidence = work.evidence.verdict === 'failed' ? await verify('all', work.commit, round, false) : work.evidence;
  return { ...work, evidence: withAnswers(evidence, dispute, work.finish?.justification) };
}

/** The rounds make one commit, so a later one keeps what an earlier one said of it, and adds its own claims. */
function carryForward({ finish: first }: Partial<CoderRound> = {}, round: CoderRound, kind: LaterWork): CoderRound {
  if (!first) return round;
  const later = round.finish;
  const finish = {
    ...first,
    ...later,
    ...reviseAccount(first, later, kind),
    title: (later?.whole && later.title) || first.title,
    whole: later?.whole || first.whole,
    blocked: later?.blocked === true ? later.summary : later?.blocked,
  };
  return { ...round, finish };
}

function whyIdle(round: CoderRound): StopReason {
  const stop = whyStopped(round);
  if (stop) return { ...stop, reason: `${stop.reason}\n\nNo file was changed.` };
  const ignored = round.leftOut?.length ? ` Git ignores what it created: ${round.leftOut.join(', ')}.` : '';
  const said = round.finish && joinPrompt(round.finish.summary, disputesText(round.finish));
  const reason = `The coder changed no file, so there is nothing to propose.${ignored} It said: ${said}`;
  return { ending: 'blocked', reason, next: 'If a change is needed, say more about what is wrong.' };
}

/** The result of finished work after another coder has repaired it. */
export function afterRepair(finish: Finish | undefined, repair: Finish | undefined): Finish {
  return { ...mergeFinishes([finish, repair]), ...reviseAccount(finish, repair, 'repair') };
}

/** Merges the results of several coders into one. The first description stands. */
export function mergeFinishes(finishes: (Finish | undefined)[]): Finish {
  const all = finishes.flatMap((finish) => finish ?? []);
  return {
    summary: all.flatMap(({ summary }) => summary || []).join('\n\n'),
    description: all.find(({ description }) => description)?.description,
    whole: all.some(({ whole }) => whole),
    covers: all.flatMap(({ covers }) => covers ?? []),
    demonstration: all.findLast(({ demonstration }) => demonstration)?.demonstration,
    lessons: all.flatMap(({ lessons }) => lessons ?? []),
  };
}
