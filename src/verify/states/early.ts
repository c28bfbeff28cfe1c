import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { allFinished } from '../../environment/session.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { assignBlame, findOutsideObstacle } from '../judge/blame.ts';
import type { Comparison } from '../judge/findings.ts';
import { type Attempts, compare, type Observations } from '../judge/judge.ts';
import { allTests, isGreen, testKey, toOutcomes } from '../judge/outcome.ts';
import { judgeFailures } from '../judge/regressions.ts';
import { failureCause, isAssertion } from '../output/messages.ts';
import { fewRelatedTests } from '../proofs/related-tests.ts';
import type { RunInState } from './attempt.ts';
import type { Attempt } from './result.ts';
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
  const onBase = findFilesToAsk(seen);
  if (!onBase) return undefined;
  const [again, alone] = await allFinished([
    repeatFailures(seen, (names) => run('head', { ...plan, names, repeat: true })),
    onBase.length > 0 ? run('base', { ...plan, only: onBase, repeat: true }) : undefined,
  ]);
  const settled = alone ? withFilesRun(base[0], alone, onBase) : base[0];
  const confirmed = settled && against([settled, alone ?? base[1]], first, again);
  return confirmed && breaksTest(confirmed) ? confirmed : undefined;
}

/**
 * The files to run on the base before a failure is believed. An old test may fail only because the rest of its suite did not
 * run, and a listed one may have been red all along. Nothing if such a test's file is not known.
 */
function findFilesToAsk(seen: Comparison): string[] | undefined {
  const { base, matchedTests, files, unmet = [] } = seen;
  const old = [...matchedTests].flatMap(([was, now]) =>
    was.status === 'passed' && now.status === 'failed' ? was : [],
  );
  const known = new Set([...matchedTests.values()].map(testKey));
  // Nothing on the base could excuse a new test that gets a wrong value, unless something is known to be missing.
  const excusable = judgeFailures(seen).broken.filter(
    (test) => known.has(testKey(test)) || !isAssertion(test.message) || unmet.length > 0,
  );
  const failing = new Set(excusable.map(({ file }) => files.find(({ path }) => path === file)?.from ?? file));
  const listed = allTests(base).filter(({ status, file }) => status === 'listed' && failing.has(file));
  if (listed.some(({ file }) => !file)) return undefined;
  return [...new Set([...old, ...listed].flatMap(({ file }) => file ?? []))];
}

/** Runs head's failing files again. After a slow run it keeps to the failing tests, if those then fail for the same causes. */
async function repeatFailures(seen: Comparison, run: (names?: string[]) => Promise<Attempt>): Promise<Attempt> {
  const isSlow = [...seen.head.values()].some(({ result }) => result.report && result.run.durationMs >= SLOW_RUN_MS);
  const { broken } = judgeFailures(seen);
  const names = isSlow ? namesFor(broken, seen.head) : undefined;
  const some = names && (await run(names));
  const causes = new Map(allTests(toOutcomes(some)).map((test) => [testKey(test), failureCause(test.message)]));
  return some && broken.every((test) => causes.get(testKey(test)) === failureCause(test.message)) ? some : run();
}

/** Whether a test fails on head in a way that no further state could put down to the environment. */
export function breaksTest(comparison: Comparison): boolean {
  return assignBlame(judgeFailures(comparison), comparison).broken.some(({ message }) => !findOutsideObstacle(message));
}
