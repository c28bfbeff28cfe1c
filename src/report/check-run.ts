import type { RepositoryConfig } from '../config/repository.ts';
import type { Verdict } from '../verify/evidence.ts';
import { type EvidenceView, evidenceDetails } from './evidence-comment.ts';
import { headline } from './wording.ts';

export interface CheckResult {
  conclusion: 'success' | 'failure' | 'neutral' | 'action_required';
  title: string;
  summary: string;
}

/** Neither green nor the change's fault. GitHub lets a neutral check merge, so `strict` asks for action instead. */
export function undecided(gate: RepositoryConfig['gate']): CheckResult['conclusion'] {
  return gate === 'strict' ? 'action_required' : 'neutral';
}

/** `complete` is false when work that should have been done on this commit was not; that is never green. */
export function checkResult(view: EvidenceView, gate: RepositoryConfig['gate'], complete: boolean): CheckResult {
  const green = complete ? 'success' : undecided(gate);
  const conclusions: Record<Verdict, CheckResult['conclusion']> = {
    proven: green,
    passed: green,
    flagged: undecided(gate),
    unverified: undecided(gate),
    failed: 'failure',
  };
  return {
    conclusion: conclusions[view.evidence.verdict],
    title: `${headline(view.evidence)}${complete ? '' : ' (unfinished)'}`,
    summary: evidenceDetails(view),
  };
}
