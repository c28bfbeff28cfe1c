import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { type CheckOutcome, isHealthy, toOutcomes } from '../judge/outcome.ts';
import type { Attempt } from './result.ts';

/** A quicker build costs less in every state than asking whether it is needed. */
const MIN_BUILD_MS = 10_000;

/**
 * The checks for a change's further states, in which no suite waits for a build that it has no use for. A suite that is
 * quicker than its builds is run once on head without them, and does without if each test then ends as it did. Head is
 * asked and not the base, since a new test that needs the build would otherwise fail before the change for want of it.
 */
export async function withoutIdleBuilds(
  checks: Check[],
  onHead: Attempt,
  runOnHead: (checks: Check[]) => Promise<Attempt>,
): Promise<Check[]> {
  const built = toOutcomes(onHead);
  const duration = ({ name }: Check) => built.get(name)?.result.run.durationMs ?? 0;
  const unbuilt = checks.map((suite) => {
    if (suite.kind !== 'test' || built.get(suite.name)?.condition !== 'sound') return suite;
    const before = withPrerequisites(checks, [suite.name]).filter((check) => check !== suite);
    const first = before.findIndex(({ kind }) => kind === 'build');
    const buildMs = before.filter(({ kind }) => kind === 'build').reduce((sum, build) => sum + duration(build), 0);
    if (buildMs < Math.max(MIN_BUILD_MS, duration(suite))) return suite;
    return { ...suite, needs: before.slice(0, first).map(({ name }) => name) };
  });
  const asked = unbuilt.filter((check) => !checks.includes(check));
  if (asked.length === 0) return checks;
  const probe = withPrerequisites(
    unbuilt,
    asked.map(({ name }) => name),
  );
  // Under a name of its own, so that a suite which does need its build is not seen to fail on head.
  const label = (name: string) => `${name} (without the build)`;
  const bare = toOutcomes(await runOnHead(probe.map((check) => ({ ...check, name: label(check.name) }))));
  const isSame = ({ name }: Check) =>
    isHealthy(bare.get(label(name))) && results(bare.get(label(name))) === results(built.get(name));
  return unbuilt.map((check, index) => (asked.includes(check) && isSame(check) ? check : (checks[index] ?? check)));
}

function results(outcome: CheckOutcome | undefined): string {
  const cases = outcome?.cases.map(({ file, name, status }) => `${file}\0${name}\0${status}`) ?? [];
  return JSON.stringify([cases.sort(), outcome?.loadFailures.length]);
}
