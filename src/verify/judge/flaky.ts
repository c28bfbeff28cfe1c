import type { Attempt } from '../states/result.ts';
import { type Comparison, type Findings, mergeFindings } from './findings.ts';
import { isGreen, type TestOutcome, testKey, toOutcomes } from './outcome.ts';

/**
 * How a test that failed once on head and then passed is tried further. It is broken if it fails twice more in at most
 * 10 runs on head, and then never in 15 on the base. Whatever its rate, a test that is as flaky on both sides is blamed
 * by this in fewer than 1 of 200 verifications. One that only head fails, half the time, escapes in 1 of 100 tries.
 */
export const TRIES = { head: 10, failures: 2, base: 15, minBase: 8 };

/** Further runs of both sides, for what was flaky on head. */
export type Repeats = Record<'base' | 'head', Attempt[]>;

/** What passed on the base and gave both results on head: a test on each side, or a whole check that reports none. */
export interface Suspect {
  check: string;
  test?: Record<keyof Repeats, TestOutcome>;
}

export function findSuspects({ checks, base, head, matchedTests }: Comparison): Suspect[] {
  const tests = [...matchedTests].flatMap(([was, now]) =>
    was.status === 'passed' && now.status === 'flaky' ? { check: now.check, test: { base: was, head: now } } : [],
  );
  const suites = checks.flatMap(({ name, kind }) =>
    kind === 'test' && head.get(name)?.flaky && isGreen(base.get(name)) ? { check: name } : [],
  );
  return [...tests, ...suites].filter(({ check }) => !checks.some(({ name, advisory }) => advisory && name === check));
}

/** How many of one side's further runs gave a result for the suspect, and how many of those were failures. */
export function tally({ check, test }: Suspect, side: keyof Repeats, repeats: Repeats) {
  const results = repeats[side].flatMap((attempt) => {
    const outcome = toOutcomes(attempt).get(check);
    if (!outcome || outcome.condition === 'not-run') return [];
    if (!test) return !isGreen(outcome);
    const own = outcome.cases.filter((one) => one.status !== 'skipped' && testKey(one) === testKey(test[side]));
    return own.length > 0 ? own.some(({ status }) => status === 'failed') : [];
  });
  return { runs: results.length, failures: results.filter(Boolean).length };
}

/** Blames the change for what fails at times on head, and never in at least as many runs on the base. */
export function judgeRepeats(found: Findings, comparison: Comparison, repeats: Repeats | undefined): Findings {
  if (!repeats) return found;
  const more = mergeFindings();
  const blamed = new Set<string>();
  for (const suspect of findSuspects(comparison)) {
    const [head, base] = [tally(suspect, 'head', repeats), tally(suspect, 'base', repeats)];
    if (head.failures < TRIES.failures || base.failures > 0) continue;
    const subject = suspect.test ? `"${suspect.test.head.name}"` : `The check "${suspect.check}"`;
    // The runs that raised the suspicion count too: two on head, and one on the base.
    const counts = `${subject} failed in ${head.failures + 1} of ${head.runs + 2} runs on head, and in none of ${base.runs + 1} on the base.`;
    if (base.runs < Math.max(TRIES.minBase, head.runs + 1)) {
      more.gaps.push(`${counts} There was no time for enough runs to rule out chance. Fix it, or verify again.`);
    } else {
      more.failures.push(counts);
      if (suspect.test) blamed.add(testKey(suspect.test.head));
    }
  }
  const { broken = [], flaky = [] } = Object.groupBy(found.flaky, (test) =>
    blamed.has(testKey(test)) ? 'broken' : 'flaky',
  );
  return mergeFindings({ ...found, flaky }, more, { broken });
}
