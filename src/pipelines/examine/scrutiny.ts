import { z } from 'zod';
import type { Plan } from '../../agent/roles/planner.ts';
import { isProse } from '../../policy/documentation.ts';
import type { PipelineContext } from '../context.ts';
import { plannedFiles } from '../scope.ts';
import type { Task } from '../task.ts';
import type { Exam } from './exam.ts';
import { startExaminer } from './examiner.ts';

/** What the App's own work is held to beyond the checks: the examiner's tests, and mutants of its code. */
export interface Scrutiny {
  /** Waits for the examiner's tests. */
  exam?: () => Promise<Exam>;
  /** Resolves when the examiner has ended or been put off, with all that it paid for stored. */
  settled?: Promise<unknown>;
  mutate?: boolean;
}

/** Whether a plan changes behaviour. One that does not say is taken to, unless it plainly touches no code. */
export function changesBehaviour(plan: Plan): boolean {
  const files = plannedFiles(plan);
  return plan.changesBehaviour ?? (files.length === 0 || !files.every(isProse));
}

/**
 * Whether a task gets an examiner. A fix of CI or of a conflict asks for no new behaviour, and reproduced findings bring
 * independent tests of their own. Earlier tests are looked at again only after a maintainer's guidance.
 */
export function needsExaminer(task: Pick<Task, 'cause' | 'seed' | 'earlier' | 'guidance'>, plan: Plan): boolean {
  if (!changesBehaviour(plan) || task.cause || task.seed?.length) return false;
  return !task.earlier?.exam?.files.length || Boolean(task.guidance?.trim());
}

/**
 * Decides what this run's work is held to, and returns a function that starts it. The decision is stored, since stored
 * rounds are replayed by their numbers: a run that `hasBegun` without it would get new rounds among its old ones.
 */
export async function chooseScrutiny(pipeline: PipelineContext, task: Task, plan: Plan, hasBegun: boolean) {
  const { journal, config, verifier } = pipeline;
  const chosen = await journal.step('scrutiny', z.object({ examiner: z.boolean(), mutate: z.boolean() }), async () => {
    const hasTests = verifier.commands.checks.some(({ kind }) => kind === 'test');
    return { examiner: !hasBegun && config.examiner && hasTests && needsExaminer(task, plan), mutate: !hasBegun };
  });
  const earlier = config.examiner ? task.earlier?.exam : undefined;
  return (): Scrutiny => ({
    ...(chosen.examiner ? startExaminer(pipeline, task, plan) : { exam: earlier && (async () => earlier) }),
    mutate: chosen.mutate,
  });
}
