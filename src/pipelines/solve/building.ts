import { FatalError } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { subjectInStyle } from '../../report/commit-message.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import { withoutHidden } from '../../text/hidden.ts';
import { keepEnds } from '../../text/strings.ts';
import type { PipelineContext } from '../context.ts';
import type { Task } from '../task.ts';
import { verifyWork } from '../verifying.ts';
import { recentSubjects } from './committing.ts';
import { feedbackFor } from './feedback.ts';
import { merge } from './merging.ts';
import { carryOutSubtasks } from './subtasks.ts';
import { codeUntilVerified, joined, type Work } from './verify-loop.ts';
import type { WorkingCopy } from './working-copy.ts';

export const CODER = 'coder';

const halt = ({ ending, reason, next }: StopReason) => new FatalError(ending, reason, next);

/** The task, with a start that holds its base. */
export async function withBaseMerged(pipeline: PipelineContext, task: Task): Promise<Task> {
  const { start, base, merge: branch, earlier } = task;
  if (!branch) return task;
  const commits = async (range: string, paths: string[]) => {
    const log = await pipeline.repository.git.text([
      'log',
      '--no-merges',
      '-20',
      '--format=- %s%n%w(0,2,2)%b',
      range,
      '--',
      ...paths,
    ]);
    return `Its commits to these files:\n${keepEnds(withoutHidden(log), 6000)}`;
  };
  const ours = async (paths: string[]) =>
    joinPrompt(`This pull request: ${earlier?.plan?.goal ?? task.title}`, await commits(`${base}..${start}`, paths));
  const theirs = async (paths: string[]) =>
    joinPrompt(`The branch ${branch}, whose work is merged already.`, await commits(`${start}..${base}`, paths));
  const subject = `Merge ${branch}`;
  const commit = await merge(
    pipeline,
    task,
    subject,
    { commit: start, intent: ours },
    { commit: base, intent: theirs },
  );
  return { ...task, start: commit };
}

/** Carries out a plan: by one coder, or as subtasks. `draft` is at the task's start. Halts if there is nothing to show. */
export async function build(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  workingCopy: WorkingCopy,
): Promise<Work> {
  const { covers } = task.earlier ?? {};
  if (task.cause === 'conflict')
    return verifyWhole(pipeline, task, plan, { commit: task.start, finish: { summary: '', covers } });
  if (plan.subtasks.length > 1 && !task.earlier?.plan) {
    pipeline.inBackground(workingCopy.close());
    const assembly = await carryOutSubtasks(pipeline, task, plan);
    if (assembly.stop && assembly.commit === task.start) throw halt(assembly.stop);
    return verifyWhole(pipeline, task, plan, assembly);
  }
  const resumes = task.start !== task.base && !task.seed?.length && !task.cause;
  const work = await codeUntilVerified(
    pipeline,
    { name: CODER, task, plan, resumes, covers, charge: coderInstruction(task) },
    workingCopy,
  );
  if ('idle' in work) throw halt(work.idle);
  return { ...work, finish: joined([{ summary: '', covers }, work.finish]) };
}

function coderInstruction({ start, base, earlier, cause }: Task): string {
  if (typeof cause === 'object') {
    return joinPrompt(
      tagged('ci_log', cause.log, { check: cause.check }),
      `The checkout holds the finished work on this plan (\`git diff ${base}\`), and this CI job fails on it. If the change is the cause, fix that. If the cause is the CI's machine, a service or a flaky test, change nothing, and call finish with your reason. Your title names what you add.`,
    );
  }
  return joinPrompt(
    start !== base &&
      `The checkout holds earlier work on this plan (\`git diff ${base}\`). Carry on from it: act on the guidance, the maintainers' comments and what the evidence lacks. Your title names what you add; your summary covers the whole change.`,
    tagged('earlier_evidence', earlier?.evidence && keepEnds(earlier.evidence, 12_000)),
  );
}

/** Verifies merged work. Parts that passed alone can fail together, and then one coder owns the whole. */
async function verifyWhole(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  { commit, finish, stop, undone }: Omit<Work, 'subject' | 'evidence'>,
): Promise<Work> {
  // Targets that a missing subtask was to meet are no failure of the others.
  const held = stop ? { ...plan, targets: [] } : plan;
  const evidence = await verifyWork(pipeline, 'verify', commit, { ...task, plan: held, covers: finish?.covers });
  const subject = subjectInStyle(task.title, await recentSubjects(pipeline), plan.changesBehaviour !== false);
  const whole = { commit, subject, evidence, finish, stop, undone };
  const isOwed = !stop && (task.cause !== 'conflict' || evidence.verdict === 'failed');
  const feedback = isOwed && feedbackFor(evidence, [], plan);
  if (!feedback) return whole;

  const mended = await codeUntilVerified(pipeline, {
    name: 'owner',
    task: { ...task, start: commit, parents: undefined },
    plan,
    covers: finish?.covers,
    phase: 'fixing',
    charge: joinPrompt(
      `The checkout holds all the work on this plan, just merged (\`git diff ${task.base}\`). Your title names what you add.`,
      feedback,
    ),
  });
  return 'idle' in mended ? whole : { ...mended, subject, finish: joined([finish, mended.finish]) };
}
