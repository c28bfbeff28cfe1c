import { posix } from 'node:path';
import { isInside } from '../../ecosystems/shared/folders.ts';
import { stopsAtRed } from '../../environment/commands.ts';
import { formatOrigin } from '../../text/origin.ts';
import { NOT_CHECKED } from '../absent-content.ts';
import { describeObstacle, findObstacle, tellingLine } from '../output/obstacles.ts';
import { explainByEnvironment } from './blame.ts';
import { judgeDiagnostics } from './diagnostics.ts';
import { CHECKS, explain, explainSuite } from './explain-check.ts';
import { type Comparison, type Findings, listSome, mergeFindings } from './findings.ts';
import { absentIn, judgeHollowPass } from './hollow-pass.ts';
import { type CheckOutcome, type Condition, isGreen, isHealthy, ranOutOfDisk } from './outcome.ts';

type JudgedCheck = Comparison['checks'][number];

const CORRECT_IT = `Correct its command under ${CHECKS}.`;
const GIVE_REPORT = `Give it a "report" under ${CHECKS}.`;
const CORRECT_REPORT = `Make the command write it, or correct its "report" under ${CHECKS}, as a path from the repository's root.`;

/** Judges each check as a whole: its exit code, and whether its report can be believed. */
export function judgeChecks(comparison: Comparison): Findings {
  const { checks, head } = comparison;
  const anyTestRan = [...head.values()].some(ranTests);
  const ran = checks.filter(({ name }) => head.has(name) && head.get(name)?.condition !== 'not-run');
  const found = mergeFindings(
    ...ran.map((check) => {
      const own = judgeCheck(check, comparison, anyTestRan);
      if (!check.advisory) return own;
      const allowed = [...own.failures, ...own.gaps].map((sentence) => `${sentence} CI allows this step to fail.`);
      return { notVerified: [...own.notVerified, ...allowed] };
    }),
  );
  const passes = (outcome: CheckOutcome | undefined) => isHealthy(outcome) && absentIn(outcome).length === 0;
  const showsNothing = checks.every(({ name, kind }) => kind !== 'test' && !passes(head.get(name)));
  return showsNothing
    ? { ...found, gaps: [...found.gaps, `No check passes on head. Add one that does under ${CHECKS}.`] }
    : found;
}

function judgeCheck(check: JudgedCheck, comparison: Comparison, anyTestRan: boolean): Findings {
  const [before, after] = [comparison.base.get(check.name), comparison.head.get(check.name)];
  if (!after) return mergeFindings();
  const subject = describeCheck(check);
  if (anyTestRan && isIdleSuite(check, [before, after], comparison))
    return mergeFindings({ notVerified: [`${subject} starts no test on either side. ${explain(after, CORRECT_IT)}`] });
  const findings = mergeFindings(
    check.kind === 'test'
      ? judgeSuite(check, comparison, before, after, anyTestRan)
      : judgeOther(check, comparison, before, after),
    judgeLingering(subject, before, after),
  );
  if (check.required && before && before.condition !== 'not-run' && before.result.run.outcome !== 'passed')
    findings.gaps.push(
      `The required check "${check.name}" is red on the base. ${explain(before, 'Make it pass there first.')}`,
    );
  if (before && ranOutOfDisk(before.result) && after.result.run.outcome !== 'passed')
    findings.gaps.push(
      `${subject} ran out of disk space on the base, so what fails there excuses nothing. The operator can give it more.`,
    );
  if (after.flaky) findings.notVerified.push(`${subject} broke once on head and not on a repeat.`);
  return findings;
}

/** A runner that does not exit would hang CI too, unless it has workers there. */
function judgeLingering(subject: string, base: CheckOutcome | undefined, head: CheckOutcome): Partial<Findings> {
  const [before = 0, after = 0] = [base, head].map((side) => side?.result.report?.lingered);
  const sentence = `${subject} did not exit after its last test, and was ended.`;
  if (after > before)
    return {
      gaps: [`${sentence} That is new on head. Close what the tests leave open, such as a connection or a timer.`],
    };
  return after > 0 ? { notVerified: [`${sentence} So it was on the base.`] } : {};
}

/** Such a suite often needs what is not here, and should not make every change elsewhere unverifiable. */
function isIdleSuite(
  { optional, cwd }: JudgedCheck,
  sides: (CheckOutcome | undefined)[],
  { files, checks }: Comparison,
): boolean {
  const inner = checks.filter((other) => other.kind === 'test' && other.cwd !== cwd && isInside(other.cwd, cwd));
  const isOwn = (path: string) =>
    isInside(path, cwd) && !NOT_CHECKED.test(path) && !inner.some((other) => isInside(path, other.cwd));
  const isTouched = files.some(({ path, from = path }) => isOwn(path) || isOwn(from));
  return !!optional && !isTouched && sides.every((side) => side?.result.run.outcome === 'failed' && !ranTests(side));
}

function judgeOther(
  check: JudgedCheck,
  comparison: Comparison,
  base: CheckOutcome | undefined,
  head: CheckOutcome,
): Partial<Findings> {
  if (isHealthy(head)) return judgeHollowPass(describeCheck(check), base, head, comparison.files);
  if (!base || isNewlyRed(base, head)) return judgeNewlyRed(check, comparison, head);
  const compared = judgeDiagnostics(check, base, head, comparison.files);
  if (compared && !check.outsideCi) return compared;
  if (compared) {
    const { failures = [], gaps = [], notVerified = [] } = compared;
    return { notVerified: [...notVerified, ...[...failures, ...gaps].map((one) => `${one} No workflow runs it.`)] };
  }
  const mentions = ({ result }: CheckOutcome, path: string) =>
    result.log.split(posix.relative(`/${check.cwd}`, `/${path}`)).length;
  const named = comparison.files.filter(({ path, from }) => mentions(head, path) > mentions(base, from ?? path));
  const lead = named.length > 0 ? ` On head it says more about ${listSome(named.map(({ path }) => path))}.` : '';
  const why = explain(head, 'Make it pass on the base.');
  return {
    notVerified: [`${describeCheck(check)} is red on the base too, so it cannot show a new problem.${lead} ${why}`],
  };
}

function isNewlyRed(base: CheckOutcome, head: CheckOutcome): boolean {
  return (
    isHealthy(base) ||
    base.condition === 'not-run' ||
    (head.condition === 'timed-out' && base.condition !== 'timed-out')
  );
}

function judgeNewlyRed(check: JudgedCheck, comparison: Comparison, head: CheckOutcome): Partial<Findings> {
  const sentence = `${describeCheck(check)} ${describeCondition(head)} on head, and did not on the base.`;
  // A suite may print on every run that it cannot reach some host, and that explains no new failure.
  const usual = comparison.base.get(check.name)?.result.log ?? '';
  const why = !explainByEnvironment(usual, comparison) && explainByEnvironment(head.result.log, comparison);
  if (why) return { gaps: [`${sentence} ${why}`] };
  const obstacle = findObstacle(head.result.log);
  return { failures: [obstacle?.kind === 'lockfile' ? `${sentence} ${describeObstacle(obstacle)}` : sentence] };
}

function judgeSuite(
  check: JudgedCheck,
  comparison: Comparison,
  base: CheckOutcome | undefined,
  head: CheckOutcome,
  anyTestRan: boolean,
): Partial<Findings> {
  const subject = describeCheck(check);
  const hadTests = base !== undefined && ranTests(base);
  const isEmpty = head.result.report?.complete && !ranTests(head) && head.condition !== 'timed-out';
  if (isEmpty && !(isGreen(base) && head.result.run.outcome === 'failed')) {
    // One workspace without tests says nothing about the others.
    const isEmptyWorkspace = check.cwd !== '' && anyTestRan && !hadTests && head.loadFailures.length === 0;
    const why = isGreen(head)
      ? `Add a test, or name the right command under ${CHECKS}.`
      : explainSuite(check, comparison, head, CORRECT_IT);
    return isEmptyWorkspace
      ? { notVerified: [`${subject} ran no test.`] }
      : { gaps: [`${subject} ran no test. ${why}`] };
  }
  if (head.condition === 'sound') return isGreen(head) || isGreen(base) ? {} : judgeStillRed(check);
  if (head.condition === 'passed') {
    const why = head.result.problem ? ` ${head.result.problem}` : '';
    if (base?.result.report)
      return {
        gaps: [`${subject} reported each test on the base and none on head.${why} Restore the runner's reporting.`],
      };
    if (head.result.problem)
      return { gaps: [`${subject} gave no usable report.${why} ${check.report ? CORRECT_REPORT : GIVE_REPORT}`] };
    return { notVerified: [`${subject} gives no result for each test, so only its exit code was used.`] };
  }
  // With failing tests gone, an exit code that stays red may have another, older cause.
  const wasHidden = head.condition === 'disagrees' && !isGreen(base);
  if (!wasHidden && (!base || isNewlyRed(base, head))) return judgeNewlyRed(check, comparison, head);
  if (head.condition === 'failed') {
    const remedy =
      check.report && head.result.problem
        ? `${head.result.problem} ${CORRECT_REPORT}`
        : `Make it pass on the base, or give it a "report" under ${CHECKS}.`;
    return {
      gaps: [
        `${subject} is red on both sides and gives no result for each test. ${explainSuite(check, comparison, head, remedy)}`,
      ],
    };
  }
  const sentence = `${subject} ${describeCondition(head)} on head, and is not green on the base either. ${explainSuite(check, comparison, head, CORRECT_IT)}`;
  const detected = base && breaksAlike(base, head) && findDetectedSuite(check, head, comparison);
  if (!detected) return { gaps: [sentence] };
  // What follows the tests may be a linter.
  const { failures = [], gaps = [] } = judgeDiagnostics(check, base, head, comparison.files) ?? {};
  return { failures, gaps, notVerified: [`${sentence} The project's tests ran in "${detected.name}".`] };
}

/** Whether a suite gets as far on head as on the base, and stops for the same cause. */
function breaksAlike(base: CheckOutcome, head: CheckOutcome): boolean {
  const cause = ({ result: { log } }: CheckOutcome) =>
    (findObstacle(log)?.line ?? tellingLine(log)).replace(/\d+/g, '');
  const files = new Set(head.cases.map(({ file }) => file));
  return (
    base.condition === head.condition && cause(base) === cause(head) && base.cases.every(({ file }) => files.has(file))
  );
}

/** For a workflow's suite that breaks, the project's own test command, if that gave a whole report. They must share a test file. */
function findDetectedSuite(
  { job }: JudgedCheck,
  broken: CheckOutcome,
  { checks, head }: Comparison,
): JudgedCheck | undefined {
  if (!job || broken.result.run.outcome !== 'failed') return undefined;
  const files = new Set(broken.cases.flatMap(({ file }) => file ?? []));
  return checks.find(({ name, project }) => {
    const own = head.get(name);
    return project !== undefined && own?.condition === 'sound' && own.cases.some(({ file = '' }) => files.has(file));
  });
}

/** The reports that were written are whole, and say nothing of the suites that never began. */
function judgeStillRed({ name, command }: JudgedCheck): Partial<Findings> {
  const stops = stopsAtRed(command);
  if (!stops) return {};
  const sentence = `The check "${name}" is red on both sides, and may stop at its first red suite. Give each suite a check of its own under ${CHECKS}.`;
  return { [stops === 'surely' ? 'gaps' : 'notVerified']: [sentence] };
}

function ranTests({ cases }: CheckOutcome): boolean {
  return cases.some(({ status }) => status !== 'skipped');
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

/** Names a check, and the place that it was read from. */
function describeCheck({ name, from }: JudgedCheck): string {
  return `The check "${name}"${from ? ` (${formatOrigin(from)})` : ''}`;
}
