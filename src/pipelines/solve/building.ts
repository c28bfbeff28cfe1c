import { FatalError } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import type { Plan } from '../../agent/roles/planner.ts';
import { subjectInStyle } from '../../report/commit-message.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import { keepEnds } from '../../text/strings.ts';
import type { PipelineContext } from '../context.ts';
import type { Scrutiny } from '../examine/scrutiny.ts';
import type { Task } from '../task.ts';
import { verifyWork } from '../verifying.ts';
import { reviseAccount } from './account.ts';
import { disputesText } from './answers.ts';
import { recentSubjects } from './committing.ts';
import { FollowUps } from './follow-ups.ts';
import { carryOutSubtasks } from './subtasks.ts';
import { afterRepair, codeUntilVerified, mergeFinishes, type Work } from './verify-loop.ts';
import type { WorkingCopy } from './working-copy.ts';

/** The stored name of the conversation that carries out a plan with one subtask. */
export const CODER = 'coder';

/**
 * Carries out a plan, by one coder or as subtasks. `workingCopy` is at the task's start. Throws a `FatalError` if no
 * file was changed.
 */
export async function build(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  workingCopy: WorkingCopy,
  scrutiny: Scrutiny,
): Promise<Work> {
  const { covers } = task.earlier ?? {};
  if (task.cause === 'conflict')
    return verifyWhole(pipeline, task, plan, scrutiny, { commit: task.start, finish: { summary: '', covers } });
  if (plan.subtasks.length > 1 && !task.earlier?.plan) {
    pipeline.inBackground(workingCopy.close());
    const assembly = await carryOutSubtasks(pipeline, task, plan);
    if (assembly.stop && assembly.commit === task.start) throw toFatalError(assembly.stop);
    return verifyWhole(pipeline, task, plan, scrutiny, assembly);
  }
  const resumes = task.start !== task.base && !task.seed?.length && !task.cause;
  const work = await codeUntilVerified(
    pipeline,
    { name: CODER, task, plan, resumes, covers, scrutiny, extraPrompt: coderInstruction(task) },
    workingCopy,
  );
  if ('idle' in work) throw toFatalError(work.idle);
  // The findings of a fix are on another pull request, so what its coder disputes of them goes in the summary.
  const disputed = task.seed && work.finish && disputesText(work.finish);
  const disputes = disputed ? { summary: `Left as it is:\n\n${disputed}` } : undefined;
  return {
    ...work,
    finish: { ...mergeFinishes([{ summary: '', covers }, work.finish, disputes]), replies: work.finish?.replies },
  };
}

const toFatalError = ({ ending, reason, next }: StopReason) => new FatalError(ending, reason, next);

/** What to tell a coder that starts from earlier work. */
function coderInstruction({ start, base, earlier, cause }: Task): string {
  if (typeof cause === 'object') {
    return joinPrompt(
      tagged('ci_log', cause.log, { check: cause.check }),
      `The checkout holds the finished work on this plan (\`git diff ${base}\`), and this CI job fails on it. If the change is the cause, fix that. If the cause is the CI's machine, a service or a flaky test, change nothing, and call finish with your reason. Your title names what you add.`,
    );
  }
  return joinPrompt(
    start !== base &&
      `The checkout holds earlier work on this plan (\`git diff ${base}\`). Carry on from it: act on the guidance, which is what is asked now, and on what the evidence lacks. The discussion is older: take up only what maintainers asked for there and the checkout still lacks. Your title names what you add.`,
    tagged('earlier_evidence', earlier?.evidence && keepEnds(earlier.evidence, 12_000)),
  );
}

/** Verifies merged work. Parts that passed alone can fail together, and then one more coder fixes the whole. */
async function verifyWhole(
  pipeline: PipelineContext,
  task: Task,
  plan: Plan,
  scrutiny: Scrutiny,
  { commit, finish, stop, undone, leftOut }: Omit<Work, 'subject' | 'evidence'> & { leftOut?: string[] },
): Promise<Work> {
  // Targets that a missing subtask was to meet are no failure of the others.
  const held = stop ? { ...plan, targets: [] } : plan;
  const evidence = await verifyWork(pipeline, 'verify', commit, {
    ...task,
    ...scrutiny,
    justification: task.earlier?.justification,
    plan: held,
    covers: finish?.covers,
    leftOut,
  });
  const recent = await recentSubjects(pipeline.repository, pipeline.base);
  const subject = subjectInStyle(task.title, recent, plan.changesBehaviour !== false);
  const whole = { commit, subject, evidence, finish, stop, undone };
  const needsFixer = !stop && (task.cause !== 'conflict' || evidence.verdict === 'failed');
  if (!needsFixer || !new FollowUps(plan, { scrutiny, task }).first(evidence)) return whole;

  const account = reviseAccount(task.earlier?.account, finish, 'addition');
  const fixed = await codeUntilVerified(pipeline, {
    name: 'owner',
    task: { ...task, start: commit, parents: undefined, earlier: { ...task.earlier, account } },
    plan,
    covers: finish?.covers,
    leftOut,
    phase: 'fixing',
    scrutiny,
    reopens: { commit, subject, evidence },
    extraPrompt: `The checkout holds all the work on this plan, just merged (\`git diff ${task.base}\`). Your title names what you add.`,
  });
  return 'idle' in fixed ? whole : { ...fixed, subject, finish: afterRepair(finish, fixed.finish) };
}
