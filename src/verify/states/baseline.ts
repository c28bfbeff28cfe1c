import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { isBroken } from '../../environment/runs.ts';
import type { Session } from '../../environment/session.ts';
import type { Attempts } from '../judge/judge.ts';
import { findLackingSteps } from '../judge/lacking.ts';
import { type CheckOutcome, isEnvironmental, isGreen, pairTests, toOutcomes } from '../judge/outcome.ts';
import { findObstacle } from '../output/obstacles.ts';
import { runAttempt } from './attempt.ts';
import { joinAttempts, predecessors } from './deferred.ts';
import { repeatRed } from './repeat-red.ts';
import { type Attempt, type CheckResult, isSampled, withResults } from './result.ts';
import type { PlannedCheck } from './run-check.ts';
import { type KnownCheck, type ProvidedTree, TreeResults } from './tree-results.ts';

/**
 * Gives the base's results for the named checks and those that they need, each from the cache if it is there. A red result
 * excuses a failure on head and can prove a fix, so it is run twice at first, and once more whenever it comes from the cache.
 */
export function runBaseline(session: Session, tree: ProvidedTree, names: string[]): Promise<Attempts> {
  const { commit, environment, trust } = tree.source;
  const { checks, link } = environment;
  const wanted = withPrerequisites(checks, names);
  const run = (planned: PlannedCheck[], repeat: boolean, sample = false) =>
    runAttempt(session, tree.provisioner, {
      state: 'base',
      commit,
      source: tree.source,
      trust,
      link,
      checks: planned,
      only: tree.only,
      repeat,
      sample,
    });
  const runRed = (earlier: Attempt, red: string[], repeat: boolean) => {
    const again = { checks, run: (planned: PlannedCheck[]) => run(planned, repeat) };
    return red.length > 0 ? repeatRed(earlier, red, again) : undefined;
  };
  const runMissing = async (missing: string[]) => {
    const first = await run(withPrerequisites(checks, missing), false, tree.sample);
    const together = findHastyFailures(first, checks).flatMap((name) => [...predecessors(checks, name), name]);
    return together.length > 0 ? withResults(first, await run(withPrerequisites(checks, together), false)) : first;
  };

  return TreeResults.use(session, tree, { checks, link }, async (results) => {
    if (!tree.sample) results.dropSamples(wanted);
    const cached = wanted.filter((check) => results.isCached(check));
    const [old, oldRepeat] = results.attempts(cached);
    const today = toOutcomes(await runRed(old, redChecks(old), false));
    for (const [name, was] of toOutcomes(old, oldRepeat)) {
      const now = today.get(name);
      if (!now || failsAsBefore(was, now)) await results.confirm(name, (known) => withToday(known, now?.result));
    }

    const missing = wanted.filter((check) => !results.isSettled(check)).map(({ name }) => name);
    if (missing.length > 0) {
      const first = await runMissing(missing);
      const repeat = await runRed(first, doubtfulChecks(first, checks), true);
      await results.add(first, repeat);
      if (first.setup.some(isBroken))
        return joinAttempts([first, repeat], results.attempts(wanted.filter((check) => results.isSettled(check))));
    }
    return results.attempts(wanted);
  });
}

const redChecks = (attempt: Attempt) =>
  [...toOutcomes(attempt)].flatMap(([name, one]) => (isGreen(one) || isEnvironmental(one.result) ? [] : name));

/** The red checks that a second run could show otherwise. It would not give a step the program that it lacks. */
function doubtfulChecks(attempt: Attempt, checks: Check[]): string[] {
  const lacks = findLackingSteps(checks, toOutcomes(attempt));
  return redChecks(attempt).filter((name) => !lacks.has(name));
}

/** The checks that were red as a sample, or without all of a step that comes before them on head. They must run again with those whole. */
function findHastyFailures(attempt: Attempt, checks: Check[]): string[] {
  const results = new Map(attempt.checks.map((result) => [result.run.name, result]));
  return doubtfulChecks(attempt, checks).filter((red) => {
    const own = results.get(red);
    // No further test would give a check the host or the program that it lacks.
    const isBlocked = own?.run.kind !== 'test' && findObstacle(own?.log ?? '') !== undefined;
    const isLacking = (name: string) => !results.has(name) || (isSampled(results.get(name)) && !isBlocked);
    return [...predecessors(checks, red), red].some(isLacking);
  });
}

/** Whether all that was red every time in the cached runs still is. */
function failsAsBefore(was: CheckOutcome, now: CheckOutcome): boolean {
  const twins = pairTests(was.cases, now.cases);
  return (
    was.flaky ||
    (was.condition === now.condition &&
      was.loadFailures.length <= now.loadFailures.length &&
      was.cases.every((test) => test.status !== 'failed' || twins.get(test)?.status === 'failed'))
  );
}

/** Cached results with today's run among them. A part of a suite cannot stand for its first run. */
function withToday({ first, repeat }: KnownCheck, today: CheckResult | undefined): KnownCheck {
  if (!today) return { first, repeat };
  const size = ({ report }: CheckResult) => report?.tests.length ?? 0;
  if (size(today) >= size(first)) return { first: today, repeat };
  // Only a repeat that differed is run whole, and it is what shows a test to be flaky.
  return { first, repeat: repeat && size(repeat) >= size(first) ? repeat : today };
}
