import { z } from 'zod';
import type { Spend } from '../agent/budget.ts';
import { Halt, type Stop, unlessHalted } from '../agent/halt.ts';
import type { Plan } from '../agent/roles/planner.ts';
import type { ReviewRound } from '../review/record.ts';
import type { Evidence } from '../verify/evidence.ts';
import { planBrief } from './briefs.ts';
import { CODER, outsideScope } from './coding.ts';
import { Draft } from './draft.ts';
import { codeUntilVerified } from './fix-loop.ts';
import { makePlan } from './planning.ts';
import { whatIsMissing } from './readiness.ts';
import { reviewChange } from './reviewing.ts';
import { requestText, type Task } from './task.ts';
import { inWorkshop, type RunContext, type Workshop } from './workshop.ts';

export interface Solution {
  commit: string;
  subject: string;
  /** The model's words. */
  summary: string;
  description?: string;
  plan: Plan;
  evidence: Evidence;
  round: ReviewRound;
  /** Set if the coder did not get to the end. */
  stop?: Stop;
  /** Why this is only a draft. Empty if it is ready. */
  missing: string[];
  spent: Spend;
}

export type Solved = { solution: Solution } | { question: string } | { stop: Stop };

/** workspace → spec and plan → code ⇄ verify → review, with set-up and the baseline running meanwhile. */
export function solve(context: RunContext, task: Task): Promise<Solved> {
  return unlessHalted(
    inWorkshop(context, task.base, async (shop): Promise<Solved> => {
      const draft = await Draft.open(shop, CODER, task);
      shop.meanwhile(shop.verifier.baseline());

      const plan = await makePlan(shop, task, draft);
      if (!('goal' in plan)) return plan;
      shop.report({ kind: 'plan', plan });
      await requireWorkingSetup(shop, task, draft);

      const work = await codeUntilVerified(shop, task, plan, draft);
      const evidence = withScopeNotes(work.evidence, plan);
      const intent = [requestText('task', task), planBrief(plan)];
      const round = await reviewChange(shop, evidence, {
        intent,
        earlier: task.earlier?.review,
        read: 'new',
        mayRun: true,
      });

      const missing = whatIsMissing({ ...work, plan, review: round.review });
      return { solution: { ...work, plan, evidence, round, missing, spent: shop.budget.spent } };
    }),
  );
}

/** A broken environment is no reason to edit code. Set-up that earlier work broke is the coder's to mend. */
async function requireWorkingSetup(shop: Workshop, task: Task, draft: Draft): Promise<void> {
  const problem = await shop.journal.step('setup', z.string().nullable(), async () => {
    const broken = await draft.installed;
    if (!broken || task.start !== task.base) return null;
    const output = (broken.logTail ?? '').trimEnd().split('\n').slice(-15).join('\n').replace(/^/gm, '    ');
    return `Set-up does not work on the unchanged repository: \`${broken.command}\`\n\n${output}`;
  });
  if (problem)
    throw new Halt('blocked', problem, 'Mend the set-up, or name another with `setup` in `.github/agent.yml`.');
}

function withScopeNotes(evidence: Evidence, plan: Plan): Evidence {
  const message = 'The plan did not name this file.';
  const strays = outsideScope(plan, evidence.changes).map((path) => ({ kind: 'outside-plan', path, message }));
  return { ...evidence, notes: [...evidence.notes, ...strays] };
}
