import { posix } from 'node:path';
import { stopsAtRed } from '../../environment/commands.ts';
import { isBroken } from '../../environment/runs.ts';
import type { Attempt } from '../states/result.ts';
import { type Comparison, type Findings, listSome, mergeFindings } from './findings.ts';
import { type CheckOutcome, type Condition, isEnvironmental, isGreen, isHealthy, ranOutOfDisk } from './outcome.ts';

type JudgedCheck = Comparison['checks'][number];

/** Judges each check as a whole: its exit code, and whether its report can be believed. */
export function judgeChecks({ checks, files, base, head }: Comparison): Findings {
  const anyTestRan = [...head.values()].some(ranTests);
  const showsNothing = checks.every(({ name, kind }) => kind !== 'test' && !isHealthy(head.get(name)));
  return mergeFindings(
    { gaps: showsNothing ? ['No check passes on head.'] : [] },
    ...checks.flatMap((check) => {
      const [before, after] = [base.get(check.name), head.get(check.name)];
      if (!after || after.condition === 'not-run') return [];
      if (anyTestRan && isIdleSuite(check, [before, after], files)) {
        return { notVerified: [`The check "${check.name}" starts no test on either side.${cause(after)}`] };
      }
      const isRed = before !== undefined && before.condition !== 'not-run' && before.result.run.outcome !== 'passed';
      return [
        check.kind === 'test' ? judgeSuite(check, before, after, anyTestRan) : judgeOther(check, before, after, files),
        check.required && isRed ? { gaps: [`The required check "${check.name}" is red on the base.`] } : {},
        before && ranOutOfDisk(before.result) && after.result.run.outcome !== 'passed'
          ? {
              gaps: [
                `The check "${check.name}" ran out of disk space on the base, so what fails there excuses nothing.`,
              ],
            }
          : {},
        after.flaky ? { notVerified: [`The check "${check.name}" broke once on head and not on a repeat.`] } : {},
      ];
    }),
  );
}

/** Such a suite often needs what is not here, and should not make every change elsewhere unverifiable. */
function isIdleSuite(
  { optional, cwd }: JudgedCheck,
  sides: (CheckOutcome | undefined)[],
  files: Comparison['files'],
): boolean {
  const isTouched = files.some(({ path, from }) => [path, from].some((one) => one?.startsWith(`${cwd}/`)));
  return !!optional && !isTouched && sides.every((side) => side?.result.run.outcome === 'failed' && !ranTests(side));
}

function judgeOther(
  { name, cwd }: JudgedCheck,
  base: CheckOutcome | undefined,
  head: CheckOutcome,
  files: Comparison['files'],
): Partial<Findings> {
  if (isHealthy(head)) return {};
  if (!base || isHealthy(base) || base.condition === 'not-run' || newlyTimesOut(base, head)) {
    return { failures: [`The check "${name}" ${describeCondition(head)} on head, and did not on the base.`] };
  }
  const mentions = ({ result }: CheckOutcome, path: string) =>
    result.log.split(posix.relative(`/${cwd}`, `/${path}`)).length;
  const named = files.filter(({ path, from }) => mentions(head, path) > mentions(base, from ?? path));
  const lead = named.length > 0 ? ` On head it says more about ${listSome(named.map(({ path }) => path))}.` : '';
  return {
    notVerified: [`The check "${name}" is red on the base too, so it cannot show a new problem.${lead}${cause(head)}`],
  };
}

function judgeSuite(
  check: JudgedCheck,
  base: CheckOutcome | undefined,
  head: CheckOutcome,
  anyTestRan: boolean,
): Partial<Findings> {
  const subject = `The check "${check.name}"`;
  const hadTests = base !== undefined && ranTests(base);
  const isEmpty = head.result.report?.complete && !ranTests(head) && head.condition !== 'timed-out';
  if (isEmpty && !(isGreen(base) && head.result.run.outcome === 'failed')) {
    // One workspace without tests says nothing about the others.
    const isEmptyWorkspace = check.cwd !== '' && anyTestRan && !hadTests && head.loadFailures.length === 0;
    return { [isEmptyWorkspace ? 'notVerified' : 'gaps']: [`${subject} ran no test.`] };
  }
  if (head.condition === 'sound') return isGreen(head) || isGreen(base) ? {} : judgeStillRed(check);
  if (head.condition === 'passed') {
    const why = head.result.problem ? ` ${head.result.problem}` : '';
    if (base?.result.report) return { gaps: [`${subject} reported each test on the base and none on head.${why}`] };
    if (head.result.problem) return { gaps: [`${subject} gave no usable report.${why}`] };
    return { notVerified: [`${subject} gives no result for each test, so only its exit code was used.`] };
  }
  // With failing tests gone, an exit code that stays red may have another, older cause.
  const wasHidden = head.condition === 'disagrees' && !isGreen(base);
  if (!wasHidden && (!base || isHealthy(base) || base.condition === 'not-run' || newlyTimesOut(base, head))) {
    return { failures: [`${subject} ${describeCondition(head)} on head, and did not on the base.`] };
  }
  if (head.condition === 'failed') {
    return { gaps: [`${subject} is red on both sides and gives no result for each test.${cause(head)}`] };
  }
  return { gaps: [`${subject} ${describeCondition(head)} on head, and is not green on the base either.`] };
}

/** The reports that were written are whole, and say nothing of the suites that never began. */
function judgeStillRed({ name, command }: JudgedCheck): Partial<Findings> {
  const stops = stopsAtRed(command);
  if (!stops) return {};
  const sentence = `The check "${name}" is red on both sides, and may stop at its first red suite. Give each suite a check of its own.`;
  return { [stops === 'surely' ? 'gaps' : 'notVerified']: [sentence] };
}

function ranTests({ cases }: CheckOutcome): boolean {
  return cases.some(({ status }) => status !== 'skipped');
}

function newlyTimesOut(base: CheckOutcome, head: CheckOutcome): boolean {
  return head.condition === 'timed-out' && base.condition !== 'timed-out';
}

/** What went wrong with a check, as the verb phrase of a sentence. */
export function describeCondition({ condition, result }: CheckOutcome): string {
  const phrases: Partial<Record<Condition, string>> = {
    'timed-out': 'times out',
    incomplete: 'stops before the end of its tests',
    disagrees:
      result.run.exitCode === 0
        ? 'exits with 0 although tests fail'
        : `exits with ${result.run.exitCode} although no test fails`,
  };
  return phrases[condition] ?? 'fails';
}

function cause({ result }: CheckOutcome): string {
  if (!isEnvironmental(result)) return '';
  const program = /([^\s:]{1,100}): (?:command )?not found/.exec(result.log.slice(-4000))?.[1];
  const service = /^Service .{1,100} did not become ready\./m.exec(result.log)?.[0];
  return program ? ` The program ${program} is not installed.` : service ? ` ${service}` : '';
}

/** Set-up that breaks on head alone fails the change. If it breaks on both sides, nothing is verified. */
export function judgeSetup(base: Attempt, head: Attempt): Partial<Findings> {
  const [onBase, onHead] = [base, head].map(({ setup }) => setup.find(isBroken));
  const blocked = [...new Set([...base.setup, ...head.setup].flatMap(({ hosts }) => hosts.blocked))];
  const hosts = blocked.length > 0 ? [`Set-up was not allowed to reach ${blocked.join(', ')}.`] : [];
  if (!onHead) {
    const nothingToCompare = onBase ? ['Set-up breaks on the base, so no result could be compared with it.'] : [];
    return { notVerified: [...nothingToCompare, ...head.setup.flatMap(({ caveat }) => caveat ?? []), ...hosts] };
  }
  const what = `Set-up (${onHead.run.command}) ${onHead.run.outcome === 'timed-out' ? 'times out' : 'breaks'}`;
  return onBase
    ? { gaps: [`${what} on both sides.`, ...hosts] }
    : { failures: [`${what} on head, and does not on the base.`, ...hosts] };
}
