import { count } from '../../text/strings.ts';
import type { Verdict } from '../evidence.ts';
import type { Findings } from './findings.ts';

/** The first verdict that applies, and why. */
export function decideVerdict({ failures, gaps, flags, fixed, broken, unproven }: Findings): {
  verdict: Verdict;
  reasons: string[];
} {
  if (failures.length > 0 || broken.length > 0) {
    const tests = `${count(broken.length, 'test fails', 'tests fail')} on head and did not fail on the base.`;
    return { verdict: 'failed', reasons: [...(broken.length > 0 ? [tests] : []), ...failures] };
  }
  if (gaps.length > 0) return { verdict: 'unverified', reasons: gaps };
  if (flags.length > 0) {
    const reason = `Nothing newly fails, but ${count(flags.length, 'flag needs', 'flags need')} a maintainer's eye.`;
    return { verdict: 'flagged', reasons: [reason] };
  }
  const tests = count(
    fixed.length,
    'test fails without the change and passes',
    'tests fail without the change and pass',
  );
  const [lack, ...others] = unproven;
  if (lack) {
    const shown = fixed.length > 0 ? `${tests} with it` : 'Nothing newly fails';
    const sentences = others.map((clause) => clause.charAt(0).toUpperCase() + clause.slice(1));
    return { verdict: 'passed', reasons: [`${shown}, but ${lack}`, ...sentences] };
  }
  if (fixed.length > 0) return { verdict: 'proven', reasons: [`${tests} with it.`] };
  return { verdict: 'passed', reasons: ['Nothing newly fails, and no test was shown to fail without the change.'] };
}
