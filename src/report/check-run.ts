import type { RepositoryConfig } from '../config/repository.ts';
import { type EvidenceView, evidenceDetails } from './evidence-comment.ts';
import { hasBlocker, headline, isGreen } from './wording.ts';

export interface CheckRunOutput {
  conclusion: 'success' | 'failure' | 'neutral' | 'action_required' | 'skipped' | 'cancelled';
  title: string;
  summary: string;
}

/**
 * The conclusion for a change that is neither green nor at fault. A neutral check can merge, so `strict` asks for
 * action.
 */
export function undecidedConclusion(gate: RepositoryConfig['gate']): CheckRunOutput['conclusion'] {
  return gate === 'strict' ? 'action_required' : 'neutral';
}

/** The check run for a commit. `complete` is false if work on the commit was left undone, which is never green. */
export function checkRunOutput(view: EvidenceView, gate: RepositoryConfig['gate'], complete: boolean): CheckRunOutput {
  const { evidence, review } = view;
  const blocked = hasBlocker(review);
  const fails = evidence.verdict === 'failed' || (blocked && gate === 'strict');
  return {
    conclusion: fails
      ? 'failure'
      : isGreen(evidence.verdict) && complete && !blocked
        ? 'success'
        : undecidedConclusion(gate),
    title: `${headline(evidence, review)}${complete ? '' : '; the run is unfinished'}`,
    summary: evidenceDetails(view),
  };
}
