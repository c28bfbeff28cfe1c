import type { Finish } from '../../agent/roles/coder.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import type { Evidence } from '../../verify/evidence.ts';
import { withoutByProducts } from '../../workspace/by-products.ts';
import type { PipelineContext } from '../context.ts';
import { plannedFiles } from '../scope.ts';
import { verifyWork } from '../verifying.ts';
import { type CoderRound, type CoderTask, createCoder, whyStopped } from './coder.ts';
import { commitRound, recentSubjects } from './committing.ts';
import { feedbackFor } from './feedback.ts';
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
  const { name, task } = coderTask;
  const plan = coderTask.partial ? { ...coderTask.plan, targets: [], changesBehaviour: false } : coderTask.plan;
  const workingCopy = opened ?? (await WorkingCopy.open(pipeline, name, task));
  const [subjects, baseTree] = await Promise.all([
    recentSubjects(pipeline.repository, pipeline.base),
    pipeline.repository.treeId(task.base),
  ]);
  const code = createCoder(pipeline, coderTask, workingCopy, subjects);
  const verify = (step: string, commit: string, { finish, leftOut }: CoderRound, failFast: boolean) =>
    verifyWork(pipeline, `${name}:verify:${step}`, commit, {
      ...task,
      plan,
      covers: [...(coderTask.covers ?? []), ...(finish?.covers ?? [])],
      leftOut: [...(coderTask.leftOut ?? []), ...(leftOut ?? [])],
      failFast,
    });

  const seen: Evidence[] = [];
  let round: CoderRound | undefined;
  let feedback: string | undefined;
  let checked: Work | undefined;
  do {
    const number = seen.length + 1;
    round = carryForward(round, await code(number, feedback));
    const left = await pipeline.verifier.byProducts();
    round.tree = await withoutByProducts(pipeline.repository, {
      start: task.start,
      tree: round.tree,
      left,
      planned: plannedFiles(plan),
    });
    if (round.tree === baseTree || (round.tree === workingCopy.seeded && !coderTask.resumes)) {
      checked = undefined;
      break;
    }
    if (checked?.evidence.head.tree === round.tree) break;
    const { commit, subject } = await commitRound(pipeline, task, coderTask.plan, round, subjects);
    checked = { commit, subject, evidence: await verify(String(number), commit, round, true) };
    feedback = whyStopped(round) ? undefined : feedbackFor(checked.evidence, seen, plan);
    seen.push(checked.evidence);
  } while (feedback);
  pipeline.inBackground(workingCopy.close());
  if (!checked) return { idle: whyIdle(round) };

  // Inside the loop a failure cuts verification short; what is published comes from a full run.
  if (checked.evidence.verdict === 'failed') checked.evidence = await verify('all', checked.commit, round, false);
  return { ...checked, finish: round.finish, stop: whyStopped(round) };
}

/** A later round keeps the title, summary and coverage of an earlier one unless it gives its own. */
function carryForward(earlier: CoderRound | undefined, round: CoderRound): CoderRound {
  return earlier?.finish ? { ...round, finish: { ...earlier.finish, ...round.finish } } : round;
}

function whyIdle(round: CoderRound): StopReason {
  const stop = whyStopped(round);
  if (stop) return { ...stop, reason: `${stop.reason}\n\nNo file was changed.` };
  const ignored = round.leftOut?.length ? ` Git ignores what it created: ${round.leftOut.join(', ')}.` : '';
  const reason = `The coder changed no file, so there is nothing to propose.${ignored} It said: ${round.finish?.summary}`;
  return { ending: 'blocked', reason, next: 'If a change is needed, say more about what is wrong.' };
}

/** Merges the results of several coders into one. The first description stands. */
export function mergeFinishes(finishes: (Finish | undefined)[]): Finish {
  const all = finishes.flatMap((finish) => finish ?? []);
  return {
    summary: all.flatMap(({ summary }) => summary || []).join('\n\n'),
    description: all.find(({ description }) => description)?.description,
    covers: all.flatMap(({ covers }) => covers ?? []),
    lessons: all.flatMap(({ lessons }) => lessons ?? []),
  };
}
