import type { Spend } from '../agent/budget.ts';
import type { Plan } from '../agent/roles/planner.ts';
import { type Evidence, evidence as evidenceSchema } from '../verify/evidence.ts';
import { claimFor } from './committing.ts';
import { type Reviewed, reviewChange } from './reviewing.ts';
import { type Request, requestText } from './task.ts';
import { inWorkshop, type RunContext } from './workshop.ts';

export interface Proposal extends Request {
  /** The merge base. */
  base: string;
  head: string;
  /** If this is the App's own work, the plan that it is still held to. */
  plan?: Plan;
}

export interface Assessment {
  evidence: Evidence;
  reviewed: Reviewed;
  spent: Spend;
}

/** workspace → verify → reviewer. */
export function review(context: RunContext, proposal: Proposal): Promise<Assessment> {
  const { base, head, plan } = proposal;
  return inWorkshop(context, base, async (shop) => {
    const evidence = await shop.journal.step('verify', evidenceSchema, async () => {
      shop.report({ kind: 'phase', phase: 'verifying' });
      return shop.verifier.verify(plan ? await claimFor(shop, plan, head) : { head });
    });
    const reviewed = await reviewChange(shop, evidence, [requestText('pull_request', proposal)]);
    return { evidence, reviewed, spent: shop.budget.spent };
  });
}
