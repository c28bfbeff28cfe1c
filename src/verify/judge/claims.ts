import type { Evidence } from '../evidence.ts';
import type { Claim } from '../verifier-contract.ts';
import { type Findings, mergeFindings } from './findings.ts';
import { allTests, type CheckOutcomes, isGreen, type TestOutcome, testKey } from './outcome.ts';

/** A target that does not pass, or names nothing that ran, fails the change, unless it is among the `blocked` tests. */
export function judgeTargets(targets: string[], head: CheckOutcomes, blocked: Findings['blocked'] = []): Findings {
  const excused = new Set(blocked.map(testKey));
  const isKnowable = reportsEachTest(head);
  return mergeFindings(
    ...targets.map((target) => {
      const tests = named(target, allTests(head));
      const check = tests.length === 0 ? head.get(target) : undefined;
      if (check ? isGreen(check) : allPass(tests)) return {};
      const red = tests.filter(({ status }) => status !== 'passed');
      if (red.length > 0 && red.every((test) => excused.has(testKey(test))))
        return { gaps: [`The target "${target}" fails for want of something that the environment lacks.`] };
      if (tests.length > 0 || (check && check.condition !== 'not-run')) {
        return { failures: [`The target "${target}" does not pass on head.`] };
      }
      return isKnowable
        ? { failures: [`The target "${target}" names no test that ran on head.`] }
        : {
            gaps: [
              `The target "${target}" could not be looked up, since there is no result for each test. Give the check a "report" in .github/agent.yml.`,
            ],
          };
    }),
  );
}

/** Keeps, of the tests that are said to cover each criterion, those that ran and passed on head. */
export function mapCriteria(claimed: Claim['criteria'] = [], head: CheckOutcomes): Evidence['criteria'] {
  return claimed.map(({ criterion, tests }) => {
    const passing = tests.map((name) => named(name, allTests(head))).filter(allPass);
    const names = passing.flat().flatMap(({ name, status }) => (status === 'passed' ? name : []));
    return { criterion, tests: [...new Set(names)] };
  });
}

/** The criteria for which tests were named, of which none is known to pass. */
export function uncovered(claimed: Claim['criteria'] = [], head: CheckOutcomes): string[] {
  const withTests = reportsEachTest(head) ? claimed.filter(({ tests }) => tests.length > 0) : [];
  return mapCriteria(withTests, head).flatMap(({ criterion, tests }) => (tests.length > 0 ? [] : criterion));
}

function reportsEachTest(head: CheckOutcomes): boolean {
  const suites = [...head.values()].filter(({ result }) => result.run.kind === 'test');
  return suites.length > 0 && suites.every(({ result }) => result.report);
}

function allPass(tests: TestOutcome[]): boolean {
  const ran = tests.filter(({ status }) => status !== 'skipped');
  return ran.length > 0 && ran.every(({ status }) => status === 'passed');
}

/** The tests that a name means: whole parts of `file > suite > test` in a row, however the runner joins them. */
function named(name: string, tests: TestOutcome[]): TestOutcome[] {
  const spaced = (text: string) =>
    ` > ${text
      .trim()
      .split(/ [>›] |::|#(?=\w)/)
      .join(' > ')} > `;
  const wanted = spaced(name.replace(/^\.\//, ''));
  return tests.filter(({ file, name: own }) => {
    const whole = file ? `${file} > ${own}` : own;
    const forms = [
      whole,
      whole.replace(/\[.*\]$/, ''),
      own.replaceAll(' > ', ' '),
      // As Go, unittest and Surefire write them.
      own.replaceAll(' > ', '/'),
      ...(/\s/.test(name) ? [] : [own.replace(/[./]/g, ' > ')]),
      own.replaceAll(' > ', '.'),
    ];
    return forms.some((form) => spaced(form).includes(wanted));
  });
}
