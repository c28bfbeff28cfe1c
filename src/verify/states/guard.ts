import { type Check, withPrerequisites } from '../../environment/parts.ts';
import type { Comparison } from '../judge/findings.ts';
import { judgeGuard } from '../judge/guard.ts';
import type { Attempts } from '../judge/judge.ts';
import { isGreen, toOutcomes } from '../judge/outcome.ts';
import { turnedGreen } from '../judge/proof.ts';
import { fewRelatedTests } from '../proofs/related-tests.ts';
import type { RunInState } from './attempt.ts';
import type { ChooseChecks } from './idle-builds.ts';
import { repeatRed } from './repeat-red.ts';
import type { Attempt } from './result.ts';
import {
  areSlow,
  besideAny,
  endsAlike,
  reportedFiles,
  selectFiles,
  selectTests,
  type TestSelection,
  tellingSuites,
} from './selection.ts';
import { findReach, type Reach } from './side-effects.ts';
import type { MixedTrees } from './trees.ts';

/** What the guard state is made from. `checks` are the base's own commands. */
interface GuardPlan {
  trees: MixedTrees;
  checks: Check[];
  base: Attempts;
  choose: ChooseChecks;
  run: RunInState;
}

/** Runs the base's tests on the change's code, if the change could have hidden a failure of theirs. */
export async function runGuard(comparison: Comparison, plan: GuardPlan): Promise<Attempts | undefined> {
  const { trees, checks, choose, run } = plan;
  const suites = tellingSuites(checks, comparison.head);
  // Even a file that was only added may be what turned a red test green.
  const turnsGreen = turnedGreen(comparison).length > 0 || suitesTurnedGreen(comparison, suites).length > 0;
  if (trees.guard === trees.head || suites.length === 0 || !(trees.altersTests || turnsGreen)) return undefined;
  if (trees.guard === trees.base) return plan.base;

  // New tests beside old ones are no more of a threat than a new file is, so they are worth only a quick look.
  const isHarmless = trees.onlyAddsTests && !trees.sideEffect && !trees.altersSupport && !turnsGreen;
  if (isHarmless && trees.alteredTests && areSlow(trees.alteredTests, comparison.head)) return undefined;

  const flagged = (attempt: Attempt) =>
    [...toOutcomes(attempt)].flatMap((entry) => (judgeGuard(comparison, new Map([entry])).length > 0 ? entry[0] : []));
  const standAlone = async (suite: string, only: string[]) => {
    const alone = await run('head', { checks: await choose(checks, { suites: [suite], only }), only, repeat: true });
    return endsAlike(comparison.head.get(suite), toOutcomes(alone).get(suite), only);
  };

  const reach = findReach(checks, trees, !trees.onlyAddsTests);
  const selection = reach === 'suite' ? undefined : selectGuarded(comparison, suites, trees, reach);
  if (selection?.only) {
    const { only } = selection;
    const first = await run('guard', { checks: await choose(checks, selection), only });
    const outcomes = toOutcomes(first);
    const names = flagged(first);
    if (names.length === 0 && only.every((file) => reportedFiles(outcomes).has(file))) return [first];
    const mayNeedTheRest = async (name: string) =>
      outcomes.get(name)?.condition !== 'sound' || !(await standAlone(name, only));
    if (names.length > 0 && !(await Promise.all(names.map(mayNeedTheRest))).includes(true))
      return [first, await run('guard', { checks: withPrerequisites(checks, names), only, repeat: true })];
  }

  const first = await run('guard', { checks: await choose(checks, { suites, only: undefined }) });
  // Waiting out a timeout twice would only double the wait.
  const names = flagged(first).filter((name) => toOutcomes(first).get(name)?.result.run.exitCode !== null);
  const again = (planned: Check[]) => run('guard', { checks: planned, repeat: true });
  return names.length > 0 ? [first, await repeatRed(first, names, { checks, run: again, standAlone })] : [first];
}

const suitesTurnedGreen = ({ base, head }: Comparison, suites: string[]) =>
  suites.filter((name) => !isGreen(base.get(name)) && isGreen(head.get(name)));

/** The test files that are altered, turn green or are named after the changed code, if no other should need guarding. */
function selectGuarded(
  comparison: Comparison,
  suites: string[],
  { alteredTests: altered, testFiles }: MixedTrees,
  reach: Reach,
): TestSelection | undefined {
  const { base } = comparison;
  const green = selectTests(turnedGreen(comparison)).only;
  const hidesTests = (name: string) => base.get(name)?.condition !== 'sound' || base.get(name)?.loadFailures.length;
  if (!altered || !green || suitesTurnedGreen(comparison, suites).some(hidesTests)) return undefined;
  const reported = reportedFiles(base);
  const related = fewRelatedTests(comparison.files, [...reported]);
  const beside = reach === 'folder' ? besideAny([...altered, ...testFiles], [...reported]) : [];
  const only = [...new Set([...altered, ...green, ...related, ...beside])];
  const isPart = only.length < reported.size && only.every((file) => reported.has(file));
  return isPart ? selectFiles(suites, only, base) : undefined;
}
