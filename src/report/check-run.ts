import type { RepositoryConfig } from '../config/repository.ts';
import { type EvidenceView, evidenceDetails } from './evidence-comment.ts';
import { hasBlocker, headline, isGreen } from './wording.ts';

export interface CheckRunOutput {
  conclusion: 'success' | 'failure' | 'neutral' | 'action_required' | 'skipped' | 'cancelled';
  title: string;
  summary: string;
}

/** Neither green nor the change's fault. GitHub lets a neutral check merge, so `strict` asks for action instead. */
export function undecidedConclusion(gate: RepositoryConfig['gate']): CheckRunOutput['conclusion'] {
  return gate === 'strict' ? 'action_required' : 'neutral';
}

/** `complete` is false when work that should have been done on this commit was not; that is never green. */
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
