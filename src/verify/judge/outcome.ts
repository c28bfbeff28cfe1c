import { SERVICE_FAILED } from '../../environment/services.ts';
import { mentionsFullDisk } from '../../sandbox/limits/disk.ts';
import type { Evidence } from '../evidence.ts';
import type { Attempt, CheckResult } from '../states/result.ts';
import { pairUp } from '../tampering/pairing.ts';

/** One test's result in one state. */
export interface TestOutcome {
  check: string;
  name: string;
  file?: string | undefined;
  status: 'passed' | 'failed' | 'skipped' | 'flaky' | 'listed';
  message?: string | undefined;
  /** The line of `file` at which it failed. */
  line?: number | undefined;
  mayHaveSubtests?: boolean | undefined;
}

/**
 * - `sound`: a whole report, with an exit code that agrees with it.
 * - `passed`, `failed`: an exit code and no report.
 * - `incomplete`: the runner stopped before its end.
 * - `disagrees`: the exit code says one thing and the report another.
 */
export type Condition = 'sound' | 'passed' | 'failed' | 'incomplete' | 'disagrees' | 'timed-out' | 'not-run';

/** What one check showed in one state, over one attempt or two. */
export interface CheckOutcome {
  result: CheckResult;
  condition: Condition;
  cases: TestOutcome[];
  loadFailures: { file?: string | undefined; message: string }[];
  /** The check as a whole broke once and then did not. */
  flaky: boolean;
}

/** One state's outcomes, by the name of the check. */
export type CheckOutcomes = Map<string, CheckOutcome>;
type ListedTest = Evidence['tests']['broken'][number];

/** Each check's outcome. A result that the repeat contradicts is flaky. */
export function toOutcomes(first: Attempt | undefined, repeat?: Attempt): CheckOutcomes {
  const again = new Map(repeat?.checks.map((result) => [result.run.name, toOutcome(result)]));
  return new Map(
    first?.checks.map((result) => [result.run.name, reconcile(toOutcome(result), again.get(result.run.name))]),
  );
}

/** Whether a check's result can be believed. Some of its tests may still fail. */
export function isHealthy(outcome: CheckOutcome | undefined): boolean {
  return outcome?.condition === 'sound' || outcome?.condition === 'passed';
}

/** Whether a check can be believed and passed. */
export function isGreen(outcome: CheckOutcome | undefined): boolean {
  return isHealthy(outcome) && outcome?.result.run.outcome === 'passed';
}

/** Whether the machine, not the code, decided the result. */
export function isEnvironmental(result: CheckResult): boolean {
  const { exitCode } = result.run;
  // The shell's codes for a program that is missing, cannot be run or was killed.
  return exitCode === null || [SERVICE_FAILED, 126, 127, 137, 143].includes(exitCode) || ranOutOfDisk(result);
}

/**
 * Whether a red check says that the disk was full. The sandbox throws for the shortages that it sees. These words could
 * be anyone's, so they may only ever take an excuse or a proof away.
 */
export function ranOutOfDisk(result: CheckResult): boolean {
  return result.run.outcome !== 'passed' && reportsFullDisk(result);
}

/** Whether a check's output or a test's message says that the disk is full. */
export function reportsFullDisk({ log, report }: CheckResult): boolean {
  return mentionsFullDisk(log) || (report?.tests ?? []).some(({ message = '' }) => mentionsFullDisk(message));
}

export function allTests(outcomes: CheckOutcomes): TestOutcome[] {
  return [...outcomes.values()].flatMap(({ cases }) => cases);
}

/** A test as the evidence lists it. */
export function toListedTest({ name, check, file, message }: Omit<TestOutcome, 'status'>): ListedTest {
  return { name, check, ...(file && { file }), ...(message && { message }) };
}

/** Whether a file or package that did not load holds this test. Where either is unknown, it may. */
export function covers(failure: { file?: string | undefined }, { file }: Pick<TestOutcome, 'file'>): boolean {
  if (!failure.file || failure.file === '.' || !file) return true;
  return file === failure.file || file.startsWith(`${failure.file}/`);
}

/**
 * The load failures that `other` does not account for. One file can have several, as when two of its suites fail to
 * start.
 */
export function loadFailuresBeyond(
  { loadFailures }: CheckOutcome,
  other: CheckOutcome | undefined,
): CheckOutcome['loadFailures'] {
  return pairUp(other?.loadFailures ?? [], loadFailures, [
    ({ file, message }) => `${file}\0${message}`,
    ({ file }) => file ?? '',
  ]).gained;
}

/**
 * Maps each of `from` to its namesake in `to`. Names repeat in real suites: as many on both sides pair in order, and
 * otherwise equal results pair first, so that only a surplus of failures counts as a change.
 */
export function pairTests(
  from: TestOutcome[],
  to: TestOutcome[],
  toKey: (test: TestOutcome) => string = testKey,
): Map<TestOutcome, TestOutcome> {
  const pairs = new Map<TestOutcome, TestOutcome>();
  const namesakes = Map.groupBy(to, toKey);
  for (const [key, ours] of Map.groupBy(from, toKey)) {
    const theirs = namesakes.get(key) ?? [];
    const free = new Set(theirs);
    const join = (one: TestOutcome, other: TestOutcome | undefined) =>
      other && free.delete(other) && pairs.set(one, other);
    if (ours.length !== theirs.length) {
      const byStatus = Map.groupBy(theirs.toReversed(), ({ status }) => status);
      for (const one of ours) join(one, byStatus.get(one.status)?.pop());
    }
    const rest = [...free];
    for (const [index, one] of ours.filter((one) => !pairs.has(one)).entries()) join(one, rest[index]);
  }
  return pairs;
}

/** Equal for the same test in two states. */
export function testKey({ check, file, name }: Omit<TestOutcome, 'status'>): string {
  return `${check}\0${file ?? ''}\0${name}`;
}

function toOutcome(result: CheckResult): CheckOutcome {
  const cases = result.report?.tests.map((test) => ({ ...test, check: result.run.name })) ?? [];
  return {
    result,
    condition: classifyResult(result),
    cases,
    loadFailures: result.report?.loadFailures ?? [],
    flaky: false,
  };
}

function classifyResult({ run, report }: CheckResult): Condition {
  if (!report || run.outcome === 'timed-out' || run.outcome === 'not-run') return run.outcome;
  if (!report.complete) return 'incomplete';
  const isRed = report.loadFailures.length > 0 || report.tests.some(({ status }) => status === 'failed');
  return isRed === (run.outcome === 'failed') ? 'sound' : 'disagrees';
}

function reconcile(first: CheckOutcome, again: CheckOutcome | undefined): CheckOutcome {
  if (!again) return first;
  // On head a linter first runs after the suites, and may also complain of their coverage reports. Its repeat runs as on the base.
  if (/^(lint|format)$/.test(first.result.run.kind) && [first, again].every(({ condition }) => condition === 'failed'))
    return again;
  // A repeat that gives less than the first attempt did is no recovery.
  const recovered =
    isHealthy(again) &&
    (again.result.report !== undefined || first.result.report === undefined) &&
    again.cases.length >= first.cases.length &&
    (!isHealthy(first) || again.loadFailures.length < first.loadFailures.length);
  // A test that failed by chance may have hidden another cause of the exit code, such as a coverage threshold.
  const staysRed =
    again.condition === 'disagrees' && again.result.run.outcome === 'failed' && first.condition === 'sound';
  const [kept, other] =
    recovered || (staysRed && again.cases.length >= first.cases.length) ? [again, first] : [first, again];
  const pairs = pairTests(kept.cases, other.cases);
  const cases = kept.cases.map((one): TestOutcome => {
    const twin = pairs.get(one);
    const results = [one.status, twin?.status];
    const differ = results.includes('passed') && results.includes('failed');
    return differ ? { ...one, status: 'flaky', message: one.message ?? twin?.message } : one;
  });
  return { ...kept, cases, flaky: recovered };
}
