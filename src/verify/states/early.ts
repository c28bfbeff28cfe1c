import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { allFinished } from '../../environment/session.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { assignBlame, findOutsideObstacle } from '../judge/blame.ts';
import type { Comparison } from '../judge/findings.ts';
import { type Attempts, compare, type Observations } from '../judge/judge.ts';
import { allTests, isGreen, type TestOutcome, testKey, toOutcomes } from '../judge/outcome.ts';
import { judgeFailures } from '../judge/regressions.ts';
import { failureCause } from '../output/messages.ts';
import { fewRelatedTests } from '../proofs/related-tests.ts';
import type { RunInState } from './attempt.ts';
import { withFilesRun } from './samples.ts';
import { namesFor, SLOW_RUN_MS } from './selection.ts';

/** The test files that are most likely to fail: the changed ones, the `suspects`, and those named after changed code. */
export function likelyToFail(files: ChangedFile[], paths: string[], suspects: string[]): string[] {
  const tests = paths.filter((path) => fileRole(path) === 'test');
  const changed = files.map(({ path }) => path).filter((path) => tests.includes(path));
  const likely = [...changed, ...suspects, ...fewRelatedTests(files, tests)];
  return [...new Set(likely)].filter((path) => paths.includes(path));
}

/** Runs only some test files on head. Returns a comparison if that already shows a new failure. */
export async function failEarly(
  change: Pick<Observations, 'files' | 'unmet'> & { checks: Check[]; baseline: Promise<Attempts> },
  only: string[],
  run: RunInState,
): Promise<Comparison | undefined> {
  if (only.length === 0) return undefined;
  const { checks, files, unmet } = change;
  const suites = checks.filter(({ kind }) => kind === 'test').map(({ name }) => name);
  const plan = { checks: withPrerequisites(checks, suites), only, narrowOnly: true };
  const first = await run('head', plan);
  if ([...toOutcomes(first).values()].every(isGreen)) return undefined;
  const base = await change.baseline;
  const against = (onBase: Attempts, ...head: Attempts) => compare({ checks, files, unmet, base: onBase, head });
  const seen = against(base, first);
  if (!breaksTest(seen)) return undefined;
  // An old test may fail only because the rest of its suite did not run, and then it does so on the base too.
  const old = [...seen.matchedTests].filter(([was, now]) => was.status === 'passed' && now.status === 'failed');
  const failing = new Set(judgeFailures(seen).broken.map(({ file }) => file));
  const isFailing = ({ file }: TestOutcome) =>
    failing.has(files.find(({ from }) => from && from === file)?.path ?? file);
  const listed = allTests(seen.base).filter((test) => test.status === 'listed' && isFailing(test));
  if (listed.some(({ file }) => !file)) return undefined;
  const onBase = [...new Set([...old.map(([was]) => was), ...listed].flatMap(({ file }) => file ?? []))];
  const repeatFailures = async () => {
    const isSlow = first.checks.some(({ run }) => run.kind === 'test' && run.durationMs >= SLOW_RUN_MS);
    const { broken } = judgeFailures(seen);
    const names = isSlow ? namesFor(broken, seen.head) : undefined;
    const some = names && (await run('head', { ...plan, names, repeat: true }));
    // Without its neighbours a test may fail for another cause.
    const causes = new Map(allTests(toOutcomes(some)).map((test) => [testKey(test), failureCause(test.message)]));
    const isAlike = broken.every((test) => causes.get(testKey(test)) === failureCause(test.message));
    return some && isAlike ? some : run('head', { ...plan, repeat: true });
  };
  const [again, alone] = await allFinished([
    repeatFailures(),
    onBase.length > 0 ? run('base', { ...plan, only: onBase, repeat: true }) : undefined,
  ]);
  const known = alone ? withFilesRun(base[0], alone, onBase) : base[0];
  const confirmed = known && against([known, alone ?? base[1]], first, again);
  return confirmed && breaksTest(confirmed) ? confirmed : undefined;
}

/** Whether a test fails on head in a way that no further state could put down to the environment. */
export function breaksTest(comparison: Comparison): boolean {
  return assignBlame(judgeFailures(comparison), comparison).broken.some(({ message }) => !findOutsideObstacle(message));
}
