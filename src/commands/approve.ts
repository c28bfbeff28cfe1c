import { decline } from '../jobs/publish/notices.ts';
import { couldSee } from '../jobs/trust/timing.ts';
import type { Command } from './command.ts';
import { retryIssue } from './retry.ts';

/**
 * Approves the plan that its sender saw, or the one whose hash they give. Any other text is guidance for a new plan.
 */
export const approveCommand: Command = {
  name: 'approve',
  on: 'issue',
  help: 'Approves the plan that is waiting.',
  retriedWith: 'retry',
  async run(ctx) {
    const { hashPlan } = await import('../policy/gates.ts');
    const { solveIssue } = await import('../jobs/solve/solve.ts');
    const { job, run, records } = ctx;
    const waiting = await records.getOnce(run.journal, job.number, 'waiting');
    if (!waiting?.plan) return decline(ctx, 'No plan is waiting for approval here.', 'no plan was waiting');
    const { plan, words: request, asOf } = waiting;
    const named = /^`?([\da-f]{7,64})`?\.?$/i.exec(job.guidance)?.[1]?.toLowerCase();
    if (job.guidance && !named) return retryIssue(ctx);
    if (named ? hashPlan(plan).startsWith(named) : couldSee(run, waiting))
      return solveIssue(ctx, { ...request, approval: { by: job.sender, plan }, asOf });
    const notice = `Nothing was approved: the plan that is waiting now is \`${hashPlan(plan)}\`, and this command was for another. Read it, then comment \`/agent approve\` again.`;
    return decline(ctx, notice, 'the approval was for another plan');
  },
};
