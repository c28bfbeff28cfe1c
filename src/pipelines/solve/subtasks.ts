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
import { commitAs } from './committing.ts';
import { merge } from './merging.ts';
import { topologicalOrder } from './subtask-graph.ts';
import { codeUntilVerified, joined, type Work } from './verify-loop.ts';

const PARALLEL_CODERS = 3;

/** What became of a subtask. It is done if it has no `stop`. */
interface Piece {
  subtask: Subtask;
  work?: Work;
  stop?: StopReason;
}

/** A commit, and the subtasks whose work it holds. */
interface Line {
  commit: string;
  holds: Piece[];
}

/** A piece that made a commit has a line, which ends in it. */
interface Result {
  piece: Piece;
  line?: Line;
}

interface Assembly {
  /** Holds the work of every subtask that passed its checks; `task.start` if there is none. */
  commit: string;
  finish: Finish;
  /** Set if a subtask is missing. */
  stop?: StopReason;
  undone: string[];
}

/** Gives each subtask a coder and a worktree as soon as those that it depends on are done, and merges their commits. */
export async function carryOutSubtasks(pipeline: PipelineContext, task: Task, plan: Plan): Promise<Assembly> {
  const limit = pLimit(PARALLEL_CODERS);
  const join = joiner(pipeline, task);
  const mark = ({ id, title }: Subtask, state: SubtaskState) => pipeline.report({ kind: 'subtask', id, title, state });
  const lines = new Map<string, Promise<Result>>();

  async function carryOut(subtask: Subtask): Promise<Result> {
    const needs = await Promise.all([...new Set(subtask.dependsOn)].flatMap((id) => lines.get(id) ?? []));
    const lacking = needs.find(({ piece }) => piece.stop)?.piece;
    const start = lacking
      ? { stop: waitedFor(lacking) }
      : await catchFatal(join(needs.flatMap(({ line }) => line ?? [])));
    if ('stop' in start) {
      mark(subtask, 'skipped');
      return { piece: { subtask, stop: start.stop } };
    }
    const piece = await limit(() => {
      mark(subtask, 'working');
      return codeSubtask(pipeline, { ...task, start: start.commit }, plan, subtask);
    });
    mark(subtask, piece.stop ? 'failed' : 'done');
    return { piece, line: piece.work && { commit: piece.work.commit, holds: [...start.holds, piece] } };
  }

  pipeline.report({ kind: 'phase', phase: 'coding' });
  for (const subtask of topologicalOrder(plan.subtasks))
    lines.set(subtask.id, pipeline.inBackground(carryOut(subtask)));
  const results = await inParallel(pipeline, [...lines.values()]);

  const { whole, refusal } = await assemble(results, join);
  const pieces = results.map(({ piece }) =>
    piece.stop || whole.holds.includes(piece) ? piece : { ...piece, stop: refusal },
  );
  for (const { subtask, work, stop } of pieces) if (work && stop) mark(subtask, 'failed');
  return {
    commit: whole.holds.length > 0 ? await replacingEarlier(pipeline, task, whole.commit) : task.start,
    finish: joined(whole.holds.map(({ work }) => work?.finish)),
    stop: shortfall(pieces),
    undone: pieces.flatMap(({ subtask, stop }) => (stop ? subtask.id : [])),
  };
}

/** Merges the lines that no other builds on. `refusal` is why one of them could not be merged. */
async function assemble(results: Result[], join: (lines: Line[]) => Promise<Line>) {
  // Work that fails its checks is left out, unless it is all that there is to show.
  const made = results.filter(({ line }) => line);
  const sound = made.filter(({ piece }) => piece.work?.evidence.verdict !== 'failed');
  const tips = (sound.length > 0 ? sound : made.slice(0, 1)).filter(
    ({ piece }, _, all) => !all.some(({ line }) => line?.holds.slice(0, -1).includes(piece)),
  );
  let whole = await join([]);
  let refusal: StopReason | undefined;
  for (const { line } of tips) {
    const next = await catchFatal(join(whole.holds.length > 0 && line ? [whole, line] : [line ?? whole]));
    if ('stop' in next) refusal = next.stop;
    else whole = next;
  }
  return { whole, refusal };
}

async function codeSubtask(pipeline: PipelineContext, task: Task, plan: Plan, subtask: Subtask): Promise<Piece> {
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
      charge: `Your subtask is ${id}: ${title}. Do that and its tests, nothing else. Other coders have the other steps, and the checkout already holds those that yours depends on.`,
    },
  );
  if ('idle' in work) return { subtask, stop: work.idle };
  if (work.stop || work.evidence.verdict !== 'failed') return { subtask, work, stop: work.stop };
  const broken = work.evidence.tests.broken.slice(0, 3).map(({ name }) => `"${name}"`);
  const reason = `Its checks fail${broken.length > 0 ? `: ${broken.join(', ')}.` : `. ${verdictReasons(work.evidence)[0]}`}`;
  return { subtask, work, stop: { ending: 'blocked', reason, next: 'Say how the rest should be done.' } };
}

/** Merges lines of work. Two subtasks that wait for the same ones share the merge, and any conflict in it. */
function joiner(pipeline: PipelineContext, task: Task) {
  const merges = new Map<string, Promise<Line>>();
  const pair = async (one: Line, other: Line): Promise<Line> => {
    const side = (line: Line, against: Line) => {
      const own = line.holds.filter((piece) => !against.holds.includes(piece));
      const intent = () =>
        joinPrompt(...own.map(({ subtask, work }) => `${subtask.title}\n${work?.finish?.summary ?? ''}`));
      return { commit: line.commit, intent };
    };
    const subject = `Merge the subtask "${other.holds.at(-1)?.subtask.id}"`;
    const commit = await merge(pipeline, task, subject, side(one, other), side(other, one));
    pipeline.report({ kind: 'phase', phase: 'coding' });
    return { commit, holds: [...new Set([...one.holds, ...other.holds])] };
  };
  return async (lines: Line[]): Promise<Line> => {
    const id = ({ holds }: Line) => holds.at(-1)?.subtask.id ?? '';
    let [whole = { commit: task.start, holds: [] }, ...rest] = lines.toSorted((a, b) => (id(a) < id(b) ? -1 : 1));
    for (const line of rest) {
      const key = [whole.commit, line.commit].sort().join();
      const merging = merges.get(key) ?? pair(whole, line);
      merges.set(key, merging);
      whole = await merging;
    }
    return whole;
  };
}

/** An attempt that this one replaces stays in the history, so that the push needs no force. */
async function replacingEarlier(pipeline: PipelineContext, task: Task, commit: string): Promise<string> {
  const [earlier] = task.parents ?? [];
  if (!earlier) return commit;
  const date = await pipeline.journal.step('replaced', z.string(), async () => new Date().toISOString());
  const tree = await pipeline.repository.treeId(commit);
  return commitAs(pipeline, task, { tree, date, parents: [earlier, commit], subject: 'Replace the earlier attempt' });
}

function waitedFor({ subtask, stop }: Piece): StopReason {
  return { ending: 'blocked', next: '', ...stop, reason: `It depends on "${subtask.title}".` };
}

function shortfall(pieces: Piece[]): StopReason | undefined {
  const missing = pieces.flatMap(({ subtask, stop }) => (stop ? { subtask, stop } : []));
  const first = missing.find(({ stop }) => stop.ending === 'out-of-budget') ?? missing[0];
  const accounts = missing.map(({ subtask, stop }) => `"${subtask.title}" is not done. ${stop.reason}`);
  const done = `${pieces.length - missing.length} of ${pieces.length} subtasks are done.`;
  return first && { ...first.stop, reason: [done, ...accounts].join(' ') };
}
