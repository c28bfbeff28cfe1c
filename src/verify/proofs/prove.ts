import type { Check } from '../../environment/environment.ts';
import { linkSteps } from '../../environment/install-source.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { allFinished, type Session } from '../../environment/session.ts';
import type { Comparison } from '../judge/findings.ts';
import type { Observations } from '../judge/judge.ts';
import { allTests, toOutcomes } from '../judge/outcome.ts';
import { failToPass, turnedGreen } from '../judge/proof.ts';
import { type AttemptPlan, runAttempt, withPrerequisites } from '../states/attempt.ts';
import type { ObservedChange } from '../states/observe.ts';
import type { Attempt } from '../states/result.ts';
import type { MixedTrees } from '../states/trees.ts';

/** A test that hangs without the fix should not cost the check's whole timeout. */
const BEFORE_TIMEOUT = { minMs: 120_000, timesHead: 10 };

/** Runs what it takes to tell whether a change is proven. */
export async function prove(
  session: Session,
  provisioner: Provisioner,
  change: ObservedChange,
  comparison: Comparison,
): Promise<Pick<Observations, 'before' | 'proof' | 'proofs'> & { attempts: Attempt[] }> {
  const [trees, base] = await Promise.all([change.trees, change.baseline]);
  const attempts: Attempt[] = [];
  const run = async (state: 'before' | 'head', plan: Pick<AttemptPlan, 'checks' | 'only' | 'repeat'>) => {
    const source = state === 'before' ? change.base : change.head;
    const commit =
      state === 'head' ? source.commit : await session.repository.scratchCommit(trees.before, source.commit);
    const link = linkSteps(change.base, source);
    const attempt = await runAttempt(session, provisioner, {
      ...plan,
      state,
      commit,
      source,
      link,
      trust: change.head.trust,
    });
    attempts.push(attempt);
    return attempt;
  };
  const suites = change.checks.filter(({ kind }) => kind === 'test').map(({ name }) => name);
  if (trees.before === trees.head || suites.length === 0) return { attempts };
  const isBase = trees.before === trees.base;
  const only = isBase ? undefined : affected(comparison, trees);
  const withShortTimeout = (check: Check) => {
    const onHead = comparison.head.get(check.name)?.result.run.durationMs ?? check.timeoutMs;
    const enough = Math.max(BEFORE_TIMEOUT.minMs, BEFORE_TIMEOUT.timesHead * onHead);
    return { ...check, timeoutMs: Math.min(check.timeoutMs, enough) };
  };
  const first = isBase
    ? base[0]
    : await run('before', { checks: withPrerequisites(change.checks, suites).map(withShortTimeout), only });
  const names = failToPass(comparison, toOutcomes(first), comparison.head).map(({ check }) => check);
  if (names.length === 0) return { before: [first], attempts };

  // Both repeats cover the same tests, so a test that fails only when run apart from the rest proves nothing.
  const checks = withPrerequisites(change.checks, names);
  const [again, proof] = await allFinished([
    isBase ? base[1] : run('before', { checks: checks.map(withShortTimeout), only, repeat: true }),
    run('head', { checks, only, repeat: true }),
  ]);
  return { before: [first, again], proof, attempts };
}

/** The test files that could go from red to green, if head's reports account for each. */
function affected(comparison: Comparison, { testFiles }: MixedTrees): string[] | undefined {
  if (!testFiles) return undefined;
  const reported = new Set(allTests(comparison.head).map(({ file }) => file));
  const files = [...new Set([...testFiles, ...turnedGreen(comparison).map(({ file }) => file ?? '')])];
  return files.every((file) => reported.has(file)) ? files : undefined;
}
