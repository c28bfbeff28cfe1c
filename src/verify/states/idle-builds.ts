import type { SetupStep } from '../../ecosystems/shared/project.ts';
import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { toOutcomes } from '../judge/outcome.ts';
import type { Attempt } from './result.ts';
import type { PlannedCheck } from './run-check.ts';
import { endsAlike, type TestSelection } from './selection.ts';

/** A quicker build costs less in every state than asking whether it is needed. */
const MIN_BUILD_MS = 2000;

/** Gives the checks that it takes to run some tests, in order. */
export type ChooseChecks = (checks: Check[], selection: TestSelection) => Promise<PlannedCheck[]>;

export const withEveryBuild: ChooseChecks = async (checks, { suites }) => withPrerequisites(checks, suites);

/**
 * Spares a change's further states the builds that their tests have no use for. Tests that are quicker than their builds
 * are run once on head without them, and do without if each then ends as it did. Head is asked and not the base, since a
 * new test that needs the build would otherwise fail before the change for want of it. `link` is its set-up.
 */
export function withoutIdleBuilds(
  head: Attempt,
  link: SetupStep[],
  runOnHead: (checks: Check[], only: string[] | undefined) => Promise<Attempt>,
): ChooseChecks {
  const onHead = toOutcomes(head);
  const setupMs = head.setup
    .filter(({ run }) => link.some(({ builds, command }) => builds && command === run.command))
    .reduce((sum, { run }) => sum + run.durationMs, 0);
  const answers: { suite: string; only: string[] | undefined; isIdle: Promise<boolean> }[] = [];
  const duration = ({ name }: Check) => onHead.get(name)?.result.run.durationMs ?? 0;

  async function ask(checks: Check[], { name }: Check, only: string[] | undefined): Promise<boolean> {
    // Under a name of its own, so that a suite which does need its build is not seen to fail on head.
    const label = (own: string) => `${own} (without the build)`;
    const bare = await runOnHead(
      checks.map((check) => ({ ...check, name: label(check.name) })),
      only,
    );
    return endsAlike(onHead.get(name), toOutcomes(bare).get(label(name)), only);
  }

  async function lighten(checks: Check[], suite: Check, only: string[] | undefined): Promise<PlannedCheck> {
    const built = onHead.get(suite.name);
    if (built?.condition !== 'sound' || built.result.run.command !== suite.command) return suite;
    const before = withPrerequisites(checks, [suite.name]).filter((check) => check !== suite);
    const first = before.findIndex(({ kind }) => kind === 'build');
    const kept = first === -1 ? before : before.slice(0, first);
    const buildMs = before
      .filter(({ kind }) => kind === 'build')
      .reduce((sum, build) => sum + duration(build), setupMs);
    const asked = built.cases.filter(({ file = '' }) => only?.includes(file) ?? true);
    const testsMs = (duration(suite) * asked.length) / built.cases.length;
    if (asked.length === 0 || buildMs < Math.max(MIN_BUILD_MS, testsMs)) return suite;

    const unbuilt = { ...suite, needs: kept.map(({ name }) => name), unbuilt: true };
    let answer = answers.find(
      (one) => one.suite === suite.name && (!one.only || only?.every((file) => one.only?.includes(file))),
    );
    if (!answer) {
      answer = { suite: suite.name, only, isIdle: ask([...kept, unbuilt], suite, only) };
      answers.push(answer);
    }
    return (await answer.isIdle) ? unbuilt : suite;
  }

  return async (checks, { suites, only }) => {
    const lean: PlannedCheck[] = [];
    for (const check of checks) lean.push(suites.includes(check.name) ? await lighten(checks, check, only) : check);
    return withPrerequisites(lean, suites);
  };
}
