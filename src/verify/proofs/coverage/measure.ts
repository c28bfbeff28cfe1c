import { fileRole } from '../../../policy/file-roles.ts';
import { isGenerated } from '../../../policy/generated.ts';
import type { Comparison } from '../../judge/findings.ts';
import { allTests, type CheckOutcomes, isHealthy, pairTests, toOutcomes } from '../../judge/outcome.ts';
import type { TestSelection } from '../../states/selection.ts';
import { isProduct } from '../change/file-kinds.ts';
import type { ReadChange } from '../change/read.ts';
import { readsSource } from '../doubts.ts';
import { relatedTests } from '../related-tests.ts';
import type { Scratch, ScratchPlan } from '../scratch.ts';
import { type MarkedRun, planCoverage, runMarked } from './collect.ts';
import { type CoverageObservations, measureCoverage } from './judge.ts';

/** Suites that end within this are run whole to settle even a single line. */
const QUICK_MS = 10_000;

/**
 * Finds out what the tests run of a change, with as few of them as it takes: the `proving` ones, then the related ones, and
 * all only while a changed function is unreached. `first` is the run of the proving tests, if there was anything to mark.
 */
export async function observeCoverage(
  scratch: Scratch,
  change: ReadChange,
  { head, files: changed }: Comparison,
  proving: TestSelection | undefined,
  limitMs: ScratchPlan['limitMs'],
): Promise<{ seen: CoverageObservations; first?: MarkedRun | undefined }> {
  const seen: CoverageObservations = {
    files: planCoverage(change),
    unread: change.unread.filter(isProduct),
    built: changed.filter(({ path, after }) => isGenerated(path, after)).map(({ path }) => path),
    hits: new Set(),
    canaries: [],
    isFaithful: true,
    isWhole: false,
  };
  const suites = [...head].filter(([, outcome]) => outcome.result.run.kind === 'test' && isHealthy(outcome));
  const all = { suites: suites.map(([name]) => name), only: undefined };
  if (seen.files.length === 0 || suites.length === 0) return { seen: { ...seen, files: [] } };

  const tests = allTests(head).filter(({ status }) => status === 'passed');
  const testFiles = [...new Set(tests.flatMap(({ file }) => file ?? []))];
  const readers = changed
    .filter(({ path, after }) => fileRole(path) === 'test' && readsSource(path, after, changed, change))
    .map(({ path }) => path);
  const run = async (selection: TestSelection) => {
    const { suites, only } = selection;
    const { attempt, hits, canaries } = await runMarked(scratch, seen.files, only ?? testFiles, {
      ...selection,
      limitMs,
    });
    for (const hit of hits) seen.hits.add(hit);
    seen.canaries.push(...canaries);
    seen.isWhole = !only && all.suites.every((name) => suites.includes(name));
    seen.isFaithful = agrees(head, toOutcomes(attempt), selection, readers);
    return { attempt, hits, canaries };
  };
  const lacks = (what: 'unrun' | 'unrunFunctions') =>
    !seen.isWhole && measureCoverage({ ...seen, isFaithful: true, built: [] })?.[what].length !== 0;

  const first = proving && (await run(proving));
  const isQuick = suites.reduce((sum, [, { result }]) => sum + result.run.durationMs, 0) <= QUICK_MS;
  const related = [
    ...changed.map(({ path }) => path).filter((path) => testFiles.includes(path)),
    ...relatedTests(
      seen.files.map(({ code }) => code.path),
      testFiles,
    ),
  ];
  const hasRun = (path: string) =>
    !proving?.names &&
    proving?.only?.includes(path) &&
    tests.every(({ file, check }) => file !== path || proving.suites.includes(check));
  const only = [...new Set(related)].filter((path) => !hasRun(path));
  const isOpen = () => lacks('unrun') || lacks('unrunFunctions');
  if (!isQuick && only.length > 0 && seen.isFaithful && isOpen())
    await run({
      suites: [...new Set(tests.filter(({ file = '' }) => only.includes(file)).map(({ check }) => check))],
      only,
    });
  // A test that fails apart from the rest may be all that went wrong, unless nothing was reached at all.
  const isWorthIt = seen.isFaithful || seen.hits.size > 0;
  if (isWorthIt && (isQuick ? isOpen() : lacks('unrunFunctions'))) await run(all);
  return { seen, first };
}

/** Whether the selected tests that pass on head passed again. Those of `ignored` files may notice the marks themselves. */
function agrees(
  head: CheckOutcomes,
  marked: CheckOutcomes,
  { suites, only, names }: TestSelection,
  ignored: string[],
): boolean {
  return suites.every((name) => {
    const [plain, again] = [head.get(name), marked.get(name)];
    if (!plain || !again) return false;
    if (plain.condition === 'passed') return again.condition === 'passed';
    const pairs = pairTests(plain.cases, again.cases);
    const expected = plain.cases.filter(
      ({ status, file = '' }) => status === 'passed' && (only?.includes(file) ?? true) && !ignored.includes(file),
    );
    return expected
      .filter(({ name }) => names?.includes(name) ?? true)
      .every((test) => pairs.get(test)?.status === 'passed');
  });
}
