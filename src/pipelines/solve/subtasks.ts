import pLimit from 'p-limit';
import { z } from 'zod';
import { catchFatal } from '../../agent/errors.ts';
import { joinPrompt } from '../../agent/prompt.ts';
import type { Finish } from '../../agent/roles/coder.ts';
import type { Plan, Subtask } from '../../agent/roles/planner.ts';
import type { Progress, SubtaskState } from '../../report/progress.ts';
import { verdictReasons } from '../../report/wording.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import { inParallel, type PipelineContext } from '../context.ts';
import type { Task } from '../task.ts';
import { leftOutFiles } from '../verifying.ts';
import { commitAs } from './committing.ts';
import { merge } from './merging.ts';
import { topologicalOrder } from './subtask-graph.ts';
import { codeUntilVerified, mergeFinishes, type Work } from './verify-loop.ts';

const PARALLEL_CODERS = 3;

/** What became of a subtask. It is done if it has no `stop`. */
interface SubtaskOutcome {
  subtask: Subtask;
  work?: Work;
  stop?: StopReason;
}

/** A commit, and the subtasks whose work it holds. It has no name in git. */
interface Branch {
  commit: string;
  holds: SubtaskOutcome[];
}

/** A subtask's outcome and, if it made a commit, the branch that ends in it. */
interface SubtaskResult {
  outcome: SubtaskOutcome;
  branch?: Branch;
}

/** The work of all subtasks, merged and not yet verified. */
interface Assembly {
  /** Holds the work of every subtask that passed its checks; `task.start` if there is none. */
  commit: string;
  finish: Finish;
  /** Set if a subtask is missing. */
  stop?: StopReason;
  undone: string[];
  /** Files that the coders created and that the commit lacks, because git ignores them. */
  leftOut: string[];
}

/** Gives each subtask a coder and a checkout as soon as those that it depends on are done, and merges their commits. */
export async function carryOutSubtasks(pipeline: PipelineContext, task: Task, plan: Plan): Promise<Assembly> {
  const limit = pLimit(PARALLEL_CODERS);
  const mergeBranches = createMerger(pipeline, task);
  const mark = ({ id, title }: Subtask, state: SubtaskState) => pipeline.report({ kind: 'subtask', id, title, state });
  const started = new Map<string, Promise<SubtaskResult>>();

  async function carryOut(subtask: Subtask): Promise<SubtaskResult> {
    const needs = await Promise.all([...new Set(subtask.dependsOn)].flatMap((id) => started.get(id) ?? []));
    const failedDependency = needs.find(({ outcome }) => outcome.stop)?.outcome;
    const start = failedDependency
      ? { stop: whySkipped(failedDependency) }
      : await catchFatal(mergeBranches(needs.flatMap(({ branch }) => branch ?? [])));
    if ('stop' in start) {
      mark(subtask, 'skipped');
      return { outcome: { subtask, stop: start.stop } };
    }
    const outcome = await limit(() => {
      mark(subtask, 'working');
      return codeSubtask(pipeline, { ...task, start: start.commit }, plan, subtask);
    });
    mark(subtask, outcome.stop ? 'failed' : 'done');
    return { outcome, branch: outcome.work && { commit: outcome.work.commit, holds: [...start.holds, outcome] } };
  }

  pipeline.report({ kind: 'phase', phase: 'coding' });
  for (const subtask of topologicalOrder(plan.subtasks))
    started.set(subtask.id, pipeline.inBackground(carryOut(subtask)));
  const results = await inParallel(pipeline, [...started.values()]);

  const { whole, refusal } = await assemble(results, mergeBranches);
  const outcomes = results.map(({ outcome }) =>
    outcome.stop || whole.holds.includes(outcome) ? outcome : { ...outcome, stop: refusal },
  );
  for (const { subtask, work, stop } of outcomes) if (work && stop) mark(subtask, 'failed');
  return {
    commit: whole.holds.length > 0 ? await replacingEarlier(pipeline, task, whole.commit) : task.start,
    finish: mergeFinishes(whole.holds.map(({ work }) => work?.finish)),
    stop: whyUnfinished(outcomes),
    undone: outcomes.flatMap(({ subtask, stop }) => (stop ? subtask.id : [])),
    leftOut: whole.holds.flatMap(({ work }) => (work ? leftOutFiles(work.evidence) : [])),
  };
}

/** Merges the branches that no other builds on. `refusal` is why one of them could not be merged. */
async function assemble(results: SubtaskResult[], mergeBranches: (branches: Branch[]) => Promise<Branch>) {
  // Work that fails its checks is left out, unless it is all that there is to show.
  const made = results.flatMap(({ outcome, branch }) => (branch ? { outcome, branch } : []));
  const passing = made.filter(({ outcome }) => outcome.work?.evidence.verdict !== 'failed');
  const kept = passing.length > 0 ? passing : made.slice(0, 1);
  const tips = kept.filter(({ outcome }) => !kept.some(({ branch }) => branch.holds.slice(0, -1).includes(outcome)));
  let whole = await mergeBranches([]);
  let refusal: StopReason | undefined;
  for (const { branch } of tips) {
    const next = await catchFatal(mergeBranches(whole.holds.length > 0 ? [whole, branch] : [branch]));
    if ('stop' in next) refusal = next.stop;
    else whole = next;
  }
  return { whole, refusal };
}

async function codeSubtask(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  subtask: Subtask,
): Promise<SubtaskOutcome> {
  const { id, title, files } = subtask;
  // The whole plan's phase stays as it is while its parts go through theirs.
  const report = (progress: Progress) => progress.kind !== 'phase' && pipeline.report(progress);
  const work = await codeUntilVerified(
    { ...pipeline, report },
    {
      name: `coder:${plan.subtasks.indexOf(subtask) + 1}`,
      task: { ...task, title, parents: undefined, pullTemplate: undefined },
      plan,
      scope: files,
      partial: true,
      extraPrompt: `Your subtask is ${id}: ${title}. Do that and its tests, nothing else. Other coders have the other steps, and the checkout already holds those that yours depends on.`,
    },
  );
  if ('idle' in work) return { subtask, stop: work.idle };
  if (work.stop || work.evidence.verdict !== 'failed') return { subtask, work, stop: work.stop };
  const broken = work.evidence.tests.broken.slice(0, 3).map(({ name }) => `"${name}"`);
  const reason = `Its checks fail${broken.length > 0 ? `: ${broken.join(', ')}.` : `. ${verdictReasons(work.evidence)[0]}`}`;
  return { subtask, work, stop: { ending: 'blocked', reason, next: 'Say how the rest should be done.' } };
}

/** Returns a function that merges branches. Subtasks with the same dependencies share one merge. */
function createMerger(pipeline: PipelineContext, task: Task) {
  const merges = new Map<string, Promise<Branch>>();
  const pair = async (one: Branch, other: Branch): Promise<Branch> => {
    const side = (branch: Branch, against: Branch) => {
      const own = branch.holds.filter((outcome) => !against.holds.includes(outcome));
      const intent = () =>
        joinPrompt(...own.map(({ subtask, work }) => `${subtask.title}\n${work?.finish?.summary ?? ''}`));
      return { commit: branch.commit, intent };
    };
    const subject = `Merge the subtask "${other.holds.at(-1)?.subtask.id}"`;
    const commit = await merge(pipeline, task, subject, side(one, other), side(other, one));
    pipeline.report({ kind: 'phase', phase: 'coding' });
    return { commit, holds: [...new Set([...one.holds, ...other.holds])] };
  };
  return async (branches: Branch[]): Promise<Branch> => {
    const id = ({ holds }: Branch) => holds.at(-1)?.subtask.id ?? '';
    let [whole = { commit: task.start, holds: [] }, ...rest] = branches.toSorted((a, b) => (id(a) < id(b) ? -1 : 1));
    for (const branch of rest) {
      const key = [whole.commit, branch.commit].sort().join();
      const merging = merges.get(key) ?? pair(whole, branch);
      merges.set(key, merging);
      whole = await merging;
    }
    return whole;
  };
}

/** Keeps an attempt that this one replaces in the history, so that the push needs no force. */
async function replacingEarlier(pipeline: PipelineContext, task: Task, commit: string): Promise<string> {
  const [earlier] = task.parents ?? [];
  if (!earlier) return commit;
  const date = await pipeline.journal.step('replaced', z.string(), async () => new Date().toISOString());
  const tree = await pipeline.repository.treeId(commit);
  return commitAs(pipeline, task, { tree, date, parents: [earlier, commit], subject: 'Replace the earlier attempt' });
}

function whySkipped({ subtask, stop }: SubtaskOutcome): StopReason {
  return { ending: 'blocked', next: '', ...stop, reason: `It depends on "${subtask.title}".` };
}

/** Why the plan is not finished, if any subtask is missing. */
function whyUnfinished(outcomes: SubtaskOutcome[]): StopReason | undefined {
  const missing = outcomes.flatMap(({ subtask, stop }) => (stop ? { subtask, stop } : []));
  const first = missing.find(({ stop }) => stop.ending === 'out-of-budget') ?? missing[0];
  const descriptions = missing.map(({ subtask, stop }) => `"${subtask.title}" is not done. ${stop.reason}`);
  const done = `${outcomes.length - missing.length} of ${outcomes.length} subtasks are done.`;
  return first && { ...first.stop, reason: [done, ...descriptions].join(' ') };
}
