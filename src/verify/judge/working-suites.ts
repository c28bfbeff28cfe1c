// What the base's run shows of a suite: whether it is one, and whether it works here.
import { isTestCommand, runnersIn } from '../../environment/commands.ts';
import type { Environment } from '../../environment/environment.ts';
import type { Check } from '../../environment/parts.ts';
import { isAssertion } from '../output/messages.ts';
import { findOutsideObstacle } from './blame.ts';
import { type CheckOutcome, type CheckOutcomes, isGreen, isHealthy, type TestOutcome } from './outcome.ts';

/** Whether a suite shows anything here: a test of it passes, or it is green and gives no result for each. */
export function isWorking(outcome: CheckOutcome | undefined): boolean {
  if (outcome?.result.run.kind !== 'test') return false;
  return outcome.condition === 'passed' || outcome.cases.some(({ status }) => status === 'passed');
}

/**
 * The suites that work. A step that was only guessed to be one may be a smoke test or a linter, so its green exit code does
 * not count beside a sure suite that passes nothing.
 */
export function workingSuites(checks: Check[], outcomes: CheckOutcomes): Check[] {
  const suites = checks.filter(({ name, kind }) => kind === 'test' && outcomes.has(name));
  const works = ({ name }: Check) => isWorking(outcomes.get(name));
  const isSure = ({ name, job, origin, command }: Check) =>
    !job ||
    origin === 'test' ||
    outcomes.get(name)?.result.report !== undefined ||
    runnersIn(command).named.length > 0 ||
    (isTestCommand(command) && /\btests?\b/.test(command));
  const hasRedSuite = suites.some((one) => isSure(one) && !works(one) && !isGreen(outcomes.get(one.name)));
  return suites.filter((one) => works(one) && (isSure(one) || !hasRedSuite));
}

/** An environment in which each step that turned out to run tests is a suite. Nothing if there is none. */
export function withHiddenSuites(environment: Environment, base: CheckOutcomes): Environment | undefined {
  const isHidden = ({ name }: Check) => base.get(name)?.result.ranTests;
  if (!environment.checks.some(isHidden)) return undefined;
  const checks = environment.checks.map((check): Check => (isHidden(check) ? { ...check, kind: 'test' } : check));
  return { ...environment, checks };
}

/** Whether a suite passes tests and then breaks on something else, as `mvn verify javadoc:jar` does without a network. */
export const breaksLate = (outcome: CheckOutcome): boolean =>
  isWorking(outcome) && !isHealthy(outcome) && outcome.result.run.outcome === 'failed';

/** Whether a test got as far as an assertion, which shows that it is the code that is wrong. */
export const failsAssertion = ({ message }: TestOutcome): boolean =>
  isAssertion(message) && !findOutsideObstacle(message);
