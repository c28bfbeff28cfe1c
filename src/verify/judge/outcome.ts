import { SERVICE_FAILED } from '../../environment/services.ts';
import { mentionsFullDisk } from '../../sandbox/limits/disk.ts';
import type { Evidence } from '../evidence.ts';
import type { Attempt, CheckResult } from '../states/result.ts';
import { pairUp } from '../tampering/pairing.ts';

/** One test's result in one state. */
export interface Case {
  check: string;
  name: string;
  file?: string | undefined;
  status: 'passed' | 'failed' | 'skipped' | 'flaky';
  message?: string | undefined;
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
  cases: Case[];
  loadFailures: { file?: string | undefined; message: string }[];
  /** The check as a whole broke once and then did not. */
  flaky: boolean;
}

export type CheckOutcomes = Map<string, CheckOutcome>;
type ListedTest = Evidence['tests']['broken'][number];

/** Each check's outcome. A result that the repeat contradicts is flaky. */
export function settle(first: Attempt | undefined, repeat?: Attempt): CheckOutcomes {
  const again = new Map(repeat?.checks.map((result) => [result.run.name, toOutcome(result)]));
  return new Map(
    first?.checks.map((result) => [result.run.name, reconcile(toOutcome(result), again.get(result.run.name))]),
  );
}

export function isHealthy(outcome: CheckOutcome | undefined): boolean {
  return outcome?.condition === 'sound' || outcome?.condition === 'passed';
}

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

export function reportsFullDisk({ log, report }: CheckResult): boolean {
  return mentionsFullDisk(log) || (report?.tests ?? []).some(({ message = '' }) => mentionsFullDisk(message));
}

export function allCases(outcomes: CheckOutcomes): Case[] {
  return [...outcomes.values()].flatMap(({ cases }) => cases);
}

export function listed({ name, check, file, message }: Omit<Case, 'status'>): ListedTest {
  return { name, check, ...(file && { file }), ...(message && { message }) };
}

/** Whether a file or package that did not load holds this test. Where either is unknown, it may. */
export function covers(failure: { file?: string | undefined }, { file }: Pick<Case, 'file'>): boolean {
  if (!failure.file || failure.file === '.' || !file) return true;
  return file === failure.file || file.startsWith(`${failure.file}/`);
}

/** The load failures that `other` does not account for. One file can have several, as when two of its suites fail to start. */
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
export function pair(from: Case[], to: Case[], keyOf: (test: Case) => string = identity): Map<Case, Case> {
  const pairs = new Map<Case, Case>();
  const namesakes = Map.groupBy(to, keyOf);
  for (const [key, ours] of Map.groupBy(from, keyOf)) {
    const theirs = namesakes.get(key) ?? [];
    const free = new Set(theirs);
    const join = (one: Case, other: Case | undefined) => other && free.delete(other) && pairs.set(one, other);
    if (ours.length !== theirs.length) {
      const byStatus = Map.groupBy(theirs.toReversed(), ({ status }) => status);
      for (const one of ours) join(one, byStatus.get(one.status)?.pop());
    }
    const rest = [...free];
    for (const [index, one] of ours.filter((one) => !pairs.has(one)).entries()) join(one, rest[index]);
  }
  return pairs;
}

export function identity({ check, file, name }: Omit<Case, 'status'>): string {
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
  // A repeat that gives less than the first attempt did is no recovery.
  const recovered =
    isHealthy(again) &&
    (again.result.report !== undefined || first.result.report === undefined) &&
    again.cases.length >= first.cases.length &&
    (!isHealthy(first) || again.loadFailures.length < first.loadFailures.length);
  const [kept, other] = recovered ? [again, first] : [first, again];
  const pairs = pair(kept.cases, other.cases);
  const cases = kept.cases.map((one): Case => {
    const twin = pairs.get(one);
    const results = [one.status, twin?.status];
    const differ = results.includes('passed') && results.includes('failed');
    return differ ? { ...one, status: 'flaky', message: one.message ?? twin?.message } : one;
  });
  return { ...kept, cases, flaky: recovered };
}
