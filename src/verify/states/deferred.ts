// The base is asked about a linter or a build that no suite needs only if head gives cause.
import type { Environment } from '../../environment/environment.ts';
import { type Check, withPrerequisites } from '../../environment/parts.ts';
import { absentIn } from '../judge/hollow-pass.ts';
import type { Attempts } from '../judge/judge.ts';
import { isGreen, toOutcomes } from '../judge/outcome.ts';
import { type Attempt, type CheckResult, isSampled, joinSetups, withResults } from './result.ts';

/** The names of the checks whose result on the base matters even if head passes everything. */
export function alwaysAsked({ checks }: Pick<Environment, 'checks'>): string[] {
  const hasSuites = checks.some(({ kind }) => kind === 'test');
  const isAsked = ({ kind, required, housekeeping, separate }: Check) =>
    !hasSuites || required || !!separate || kind === 'test' || (kind === 'other' && !housekeeping);
  // A compiler that is taken for a type check may still write what a later step runs.
  const mayPrepare = (check: Check, at: number) =>
    !isLinter(check) && checks.slice(at).some((later) => later.job === check.job && isAsked(later));
  const names = checks.filter((check, at) => isAsked(check) || mayPrepare(check, at)).map(({ name }) => name);
  return withPrerequisites(checks, names).map(({ name }) => name);
}

/** The checks that the base has not run, and that on head are red, rewrite files or lack something. */
export function findUnexplained(base: Attempt, head: Attempt): string[] {
  const known = toOutcomes(base);
  return [...toOutcomes(head)].flatMap(([name, outcome]) =>
    known.has(name) || (isGreen(outcome) && outcome.result.rewrote.length + absentIn(outcome).length === 0) ? [] : name,
  );
}

/**
 * The names of the earlier checks whose files a check may use or stumble on, though it does not need them by name. Only
 * a script or a suite is taken to read what a suite leaves, and only in its own job.
 */
export function predecessors(checks: Check[], name: string): string[] {
  const at = checks.findIndex((check) => check.name === name);
  const { kind = '', job } = checks[at] ?? {};
  const matters = (earlier: Check) => (/^(test|other)$/.test(kind) ? earlier.job === job : earlier.kind !== 'test');
  return checks.slice(0, at).flatMap((earlier) => (!isLinter(earlier) && matters(earlier) ? earlier.name : []));
}

const isLinter = ({ kind }: Check) => kind === 'lint' || kind === 'format';

/** Both passes over a side, with the checks that only `more` has, or has whole. */
export function joinAttempts([first, repeat]: Attempts, [moreFirst, moreRepeat]: Attempts): Attempts {
  const earlier = ({ run }: CheckResult) => first.checks.find((one) => one.run.name === run.name);
  const isNew = (result: CheckResult) => !earlier(result);
  const completes = (result: CheckResult) => isSampled(earlier(result));
  const whole = withResults(first, { checks: moreFirst.checks.filter(completes) });
  const joined = { ...joinSetups(first, moreFirst), checks: [...whole.checks, ...moreFirst.checks.filter(isNew)] };
  if (!moreRepeat) return [joined, repeat];
  const added = moreRepeat.checks.filter((result) => isNew(result) || completes(result));
  return [joined, { ...joinSetups(repeat ?? moreRepeat, moreRepeat), checks: [...(repeat?.checks ?? []), ...added] }];
}

/** Both passes over a side, with only the results of these checks. */
export function keepChecks([first, repeat]: Attempts, checks: Check[]): Attempts {
  const names = new Set(checks.map(({ name }) => name));
  const kept = (attempt: Attempt) => ({ ...attempt, checks: attempt.checks.filter(({ run }) => names.has(run.name)) });
  return [kept(first), repeat && kept(repeat)];
}
