import type { Check } from '../../environment/environment.ts';
import type { InstallSource } from '../../environment/install-source.ts';
import type { Provisioner } from '../../environment/provisioner.ts';
import { allFinished, type Session } from '../../environment/session.ts';
import type { Comparison } from '../judge/findings.ts';
import type { Attempts, Observations } from '../judge/judge.ts';
import { allTests, testKey, toOutcomes } from '../judge/outcome.ts';
import { type Fixed, failToPass, newTestMatcher, turnedGreen } from '../judge/proof.ts';
import { judgeFailures } from '../judge/regressions.ts';
import type { ChooseChecks } from '../states/idle-builds.ts';
import type { Attempt } from '../states/result.ts';
import {
  areSlow,
  namesFor,
  reportedFiles,
  reportsAll,
  selectFiles,
  selectTests,
  type TestSelection,
  tellingSuites,
  withoutVariants,
} from '../states/selection.ts';
import type { MixedTrees } from '../states/trees.ts';
import { type ReadChange, readCodeChange } from './change/read.ts';
import { measureCoverage } from './coverage/judge.ts';
import { observeCoverage } from './coverage/measure.ts';
import { runEmptied } from './emptied.ts';
import { describeChange, readFacts } from './facts.ts';
import { judgeProofs } from './index.ts';
import { mayBeLuck, repeatProof } from './luck.ts';
import { Scratch, type ScratchPlan } from './scratch.ts';
import { runTextOnly } from './text-only.ts';

/** A test that hangs without the fix should not cost the check's whole timeout. */
const TIMEOUT = { minMs: 120_000, timesHead: 10 };
/** An emptied function easily hangs its callers, and a run without a result there takes no proof away. */
const EMPTIED_TIMEOUT = { minMs: 30_000, timesHead: 3 };

/** The two sides of a change, and the states that are made from them. */
interface ChangeToProve {
  base: InstallSource;
  head: InstallSource;
  checks: Check[];
  choose: ChooseChecks;
  trees: Promise<MixedTrees>;
  baseline: Attempts;
}

type Proved = Pick<Observations, 'before' | 'proof' | 'proofs' | 'retrials'>;

/** Runs what it takes to tell whether a change is proven, and what its tests run of it. */
export async function prove(
  session: Session,
  provisioner: Provisioner,
  observed: ChangeToProve,
  comparison: Comparison,
): Promise<Proved & { attempts: Attempt[] }> {
  const scratch = new Scratch(session, provisioner, observed);
  let [change, before] = await allFinished([
    readCodeChange(session.repository, observed.base.commit, observed.head.commit, comparison.files),
    runBefore(scratch, observed, comparison, 'tests'),
  ]);
  for (;;) {
    const tests = before ? failToPass(comparison, toOutcomes(before.attempt), comparison.head) : [];
    const proved = before && tests.length > 0 ? await confirm(scratch, change, comparison, before, tests) : undefined;
    const holding = proved ? judgeProofs({ fixed: tests }, proved.proofs).fixed : [];
    if (before?.wider && !holding?.length) before = await runBefore(scratch, observed, comparison, before.wider);
    else if (proved) return { ...proved, attempts: scratch.attempts };
    else break;
  }
  if (judgeFailures(comparison).broken.length > 0)
    return { before: before && [before.attempt], attempts: scratch.attempts };
  const { seen } = await observeCoverage(scratch, change, comparison, undefined, limit(comparison, TIMEOUT));
  const proofs = {
    tests: new Map(),
    change: describeChange(change, comparison.files, seen.files, new Set()),
    coverage: measureCoverage(seen),
  };
  return { before: before && [before.attempt], proofs, attempts: scratch.attempts };
}

/** How much the before state runs: the new tests in one variant of each suite, their files in every variant, or all. */
type Grain = 'tests' | 'files' | 'suites';

/** The before state's first run, its tree, and what it was kept to. */
interface BeforeRun extends Pick<TestSelection, 'only' | 'names'> {
  attempt: Attempt;
  tree: string;
  /** What to run next if a test that it left out could go from red to green too, as through a changed fixture. */
  wider?: Grain | undefined;
}

async function runBefore(
  scratch: Scratch,
  observed: ChangeToProve,
  comparison: Comparison,
  grain: Grain,
): Promise<BeforeRun | undefined> {
  const { before: tree, base, head } = await observed.trees;
  const suites = tellingSuites(observed.checks, comparison.head);
  if (tree === head || suites.length === 0) return undefined;
  if (tree === base) return { tree, attempt: observed.baseline[0], only: undefined };
  const run = (selection: TestSelection) =>
    scratch.run({ ...selection, state: 'before', side: 'base', tree, limitMs: limit(comparison, TIMEOUT) });

  const { only, isAll, tests } = affected(comparison, await observed.trees);
  if (grain !== 'suites' && only.length > 0) {
    const names = grain === 'tests' && areSlow(only, comparison.head) ? namesFor(tests, comparison.head) : undefined;
    const every = selectFiles(suites, only, comparison.head);
    const selection = grain === 'tests' ? withoutVariants(every, comparison.head, observed.checks) : every;
    const attempt = await run({ ...selection, names });
    const outcomes = toOutcomes(attempt);
    const isExplained = [...outcomes.values()].some(
      ({ condition, loadFailures, result: { run } }) =>
        loadFailures.length > 0 ||
        ['timed-out', 'not-run', 'incomplete'].includes(condition) ||
        (run.kind === 'build' && condition === 'failed'),
    );
    if (names)
      return isExplained || reportsAll(names, outcomes)
        ? { tree, attempt, only, names, wider: 'files' }
        : runBefore(scratch, observed, comparison, 'files');
    // A runner may report a test under another file than the one that it must be given.
    const isWhole = isExplained || only.every((file) => reportedFiles(outcomes).has(file));
    if (isWhole && selection.suites.length < every.suites.length) return { tree, attempt, only, wider: 'files' };
    if (isWhole) return { tree, attempt, only, wider: isAll ? undefined : 'suites' };
  }
  return { tree, attempt: await run({ suites, only: undefined }), only: undefined };
}

/** The tests that are known to be new, changed or newly green, their files, and whether no other file could go from red to green. */
function affected(comparison: Comparison, { testFiles, altersSupport }: MixedTrees) {
  const reported = reportedFiles(comparison.head);
  const old = new Set(comparison.matchedTests.values());
  const tests = [...turnedGreen(comparison), ...allTests(comparison.head).filter((test) => !old.has(test))];
  const files = [...new Set([...testFiles, ...tests.map(({ file }) => file ?? '')])];
  const only = files.filter((file) => reported.has(file));
  const isAll = !altersSupport && only.length === files.length;
  const inFiles = allTests(comparison.head).filter(({ file = '' }) => only.includes(file));
  const chosen = [...tests, ...inFiles.filter(newTestMatcher(comparison))].filter(({ file = '' }) =>
    only.includes(file),
  );
  return { only: isAll || only.length < reported.size ? only : [], isAll, tests: [...new Set(chosen)] };
}

/**
 * Runs the tests that went from fail to pass once more on each side. The text-only tree and the marked one behave as the
 * before state and head do, so they serve as the repeats too, unless a test gives another result there. Nothing if the tests
 * ran without their neighbours, and need them.
 */
async function confirm(
  scratch: Scratch,
  change: ReadChange,
  comparison: Comparison,
  before: BeforeRun,
  tests: Fixed[],
): Promise<Proved | undefined> {
  const limitMs = limit(comparison, TIMEOUT);
  // Only the before state's run shows that this runner finds tests by their names.
  const selection = { ...selectTests(tests), names: before.names && namesFor(tests, comparison.head) };
  const facts = await readFacts(scratch, change, comparison.files, toOutcomes(before.attempt), tests);
  const doubted = tests.filter((test) => facts.get(testKey(test))?.doubt);
  const [textOnly, { seen, first: marked }, emptied] = await allFinished([
    runTextOnly(scratch, before.tree, comparison.files, change, { ...selection, limitMs }),
    observeCoverage(scratch, change, comparison, selection, limitMs),
    runEmptied(scratch, change, doubted, {
      ...selectTests(doubted),
      names: selection.names,
      limitMs: limit(comparison, EMPTIED_TIMEOUT),
    }),
  ]);
  const onText = toOutcomes(textOnly);
  for (const test of tests) {
    const own = onText.get(test.check);
    const results = own?.cases.filter((one) => testKey(one) === testKey(test)).map(({ status }) => status) ?? [];
    const passesOnText =
      test.before === 'exit code'
        ? own?.condition === 'passed'
        : results.includes('passed') && !results.includes('failed');
    // A script that also lints fails on any rewritten code, as the marks then show, and its exit code does not say why.
    const isUnclear = test.before === 'exit code' && !seen.isFaithful;
    const whenEmptied = (emptied.get(testKey(test)) ?? []).map((one) =>
      isUnclear && one === 'failed' ? 'no result' : one,
    );
    Object.assign(facts.get(testKey(test)) ?? {}, { passesOnText, emptied: whenEmptied });
  }

  /** Whether each test failed in one run as it did at first, and passed in another. */
  const holds = (without: Attempt, withIt: Attempt | undefined) => {
    const again = failToPass(comparison, toOutcomes(without), withIt ? toOutcomes(withIt) : comparison.head);
    const loaded = ({ before }: Fixed) => before !== 'did not load';
    return tests.every((test) => again.some((one) => testKey(one) === testKey(test) && (loaded(one) || !loaded(test))));
  };
  const repeat = (plan: Pick<ScratchPlan, 'state' | 'side' | 'tree' | 'only'>) =>
    scratch.run({ ...selection, ...plan, limitMs, repeat: true });
  const repeatBefore = (only: string[] | undefined) =>
    repeat({ state: 'before', side: 'base', tree: before.tree, only });
  const repeatHead = (only: string[] | undefined) => repeat({ state: 'head', side: 'head', only });
  let [again, proof] = await allFinished([
    holds(textOnly, undefined) ? textOnly : repeatBefore(selection.only),
    marked && holds(before.attempt, marked.attempt) ? marked.attempt : repeatHead(selection.only),
  ]);
  if (before.names && !holds(before.attempt, proof)) return undefined;
  // Both repeats cover the same tests, so a test that fails only when run apart from the rest proves nothing. One that
  // needs the rest in order to pass gets them on both sides.
  const needsTheRest =
    selection.only &&
    !holds(before.attempt, proof) &&
    failToPass(comparison, toOutcomes(again), toOutcomes(proof)).length === 0;
  const only = needsTheRest ? undefined : selection.only;
  const repeatBoth = () => allFinished([repeatBefore(only), repeatHead(only)]);
  if (needsTheRest) [again, proof] = await repeatBoth();
  const described = describeChange(change, comparison.files, seen.files, marked?.hits ?? new Set());
  const missesChange = marked !== undefined && seen.isFaithful && !described.isCalled;
  const isDoubted = missesChange || (await mayBeLuck(scratch, comparison.files, tests));
  return {
    before: [before.attempt, again],
    proof,
    retrials: isDoubted ? await repeatProof(comparison, [again, proof], repeatBoth) : [],
    proofs: { tests: facts, change: described, coverage: measureCoverage(seen) },
  };
}

function limit({ head }: Comparison, { minMs, timesHead }: typeof TIMEOUT): (check: Check) => number {
  return ({ name, timeoutMs }) => Math.max(minMs, timesHead * (head.get(name)?.result.run.durationMs ?? timeoutMs));
}
