import { z } from 'zod';
import { spend } from '../agent/budget.ts';
import { catchFatal, FatalError } from '../agent/errors.ts';
import { finish } from '../agent/roles/coder.ts';
import { type Plan, plan } from '../agent/roles/planner.ts';
import { memoryEntry } from '../memory/entry.ts';
import { needsApproval } from '../policy/gates.ts';
import { type StopReason, stopReason } from '../store/stop-reason.ts';
import { type Evidence, evidence } from '../verify/evidence.ts';
import { type PipelineContext, type RunContext, withPipeline } from './context.ts';
import { draftReasons } from './readiness.ts';
import { outsideScope, plannedFiles } from './scope.ts';
import { build, CODER, withBaseMerged } from './solve/building.ts';
import { collectLessons } from './solve/lessons.ts';
import { makePlan } from './solve/planning.ts';
import { qaRound, reviewAndFix } from './solve/qa-loop.ts';
import { unfinished } from './solve/unfinished.ts';
import { WorkingCopy } from './solve/working-copy.ts';
import { type Task, task } from './task.ts';

/** `summary`, `description` and `covers` are the model's words. */
export const solution = finish.pick({ summary: true, description: true, covers: true }).extend({
  commit: z.string(),
  subject: z.string(),
  plan,
  evidence,
  round: qaRound,
  /** Set if the coders did not get to the end. */
  stop: stopReason.optional(),
  /** The ids of the subtasks that are missing from it. */
  undone: z.array(z.string()).optional(),
  keeps: task.shape.keeps,
  /** Why this is only a draft. Empty if it is ready. */
  missing: z.array(z.string()),
  /** What the repository's memory gains if this is merged. */
  lessons: z.array(memoryEntry),
  spent: spend,
});
export type Solution = z.infer<typeof solution>;

/** `unapproved` is a plan that waits for a writer. */
export type SolveResult = { solution: Solution } | { question: string } | { unapproved: Plan } | { stop: StopReason };

/** workspace → spec and plan → (question | approval) → code ⇄ verify → review ⇄ fix, with set-up running meanwhile. */
export function solve(context: RunContext, given: Task): Promise<SolveResult> {
  // In a large repository this takes longest, so it goes first. A merge would move the start.
  const checkout = given.merge ? undefined : context.workspace.beginCheckout(given.start);
  return catchFatal(
    withPipeline(context, given.base, async (pipeline): Promise<SolveResult> => {
      const task = await withBaseMerged(pipeline, given);
      pipeline.inBackground(pipeline.verifier.baseline());
      const workingCopy = await WorkingCopy.open(pipeline, CODER, task, { checkout });

      const plan = await makePlan(pipeline, task, workingCopy);
      if (!('goal' in plan)) return plan;
      pipeline.report({ kind: 'plan', plan });
      if (task.canWait && !task.earlier?.plan && !task.approval && needsApproval(plan, pipeline.config))
        return { unapproved: plan };
      await requireWorkingSetup(pipeline, task, workingCopy);

      const { work, round, keeps } = await reviewAndFix(
        pipeline,
        task,
        plan,
        await build(pipeline, task, plan, workingCopy),
      );
      const { stop, undone } = await unfinished(pipeline, task, plan, work);
      const { commit, subject, finish: { summary = '', description, covers } = {} } = work;
      const evidence = withNotes(
        work.evidence,
        [...plannedFiles(plan), ...keeps.map(({ path }) => path)],
        pipeline.resolved,
      );
      const missing = draftReasons({ evidence, plan, stop, review: round.review });
      const lessons = await collectLessons(pipeline, task, plan, work);
      const words = { subject, summary, description, covers };
      return {
        solution: {
          ...words,
          commit,
          plan,
          evidence,
          round,
          stop,
          undone,
          keeps,
          missing,
          lessons,
          spent: pipeline.budget.spent,
        },
      };
    }),
  );
}

/** A broken environment is no reason to edit code. Set-up that earlier work broke is the coder's to mend. */
async function requireWorkingSetup(pipeline: PipelineContext, task: Task, workingCopy: WorkingCopy): Promise<void> {
  const problem = await pipeline.journal.step('setup', z.string().nullable(), async () => {
    const broken = await workingCopy.installed;
    if (!broken || task.start !== task.base) return null;
    const output = (broken.logTail ?? '').trimEnd().split('\n').slice(-15).join('\n').replace(/^/gm, '    ');
    return `Set-up does not work on the unchanged repository: \`${broken.command}\`\n\n${output}`;
  });
  if (problem)
    throw new FatalError('blocked', problem, 'Mend the set-up, or name another with `setup` in `.github/agent.yml`.');
}

function withNotes(evidence: Evidence, scope: string[], resolved: Set<string>): Evidence {
  const message = 'The plan did not name this file.';
  const strays = outsideScope(scope, evidence.changes)
    .filter((path) => !evidence.flags.some((flag) => flag.kind === 'unapproved-gate' && flag.path === path))
    .map((path) => ({ kind: 'outside-plan', path, message }));
  const merges = [...resolved].map((path) => ({
    kind: 'conflict-resolved',
    path,
    message: 'The model resolved a merge conflict here.',
  }));
  return { ...evidence, notes: [...evidence.notes, ...strays, ...merges] };
}
