// What the base's run shows of a suite: whether it is one, and whether it works here.
import { runnersIn } from '../../environment/commands.ts';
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
 * The names of the suites that work. A green exit code may be that of a smoke test or a linter, so it does not count beside a
 * test runner that passes nothing.
 */
export function workingSuites(outcomes: CheckOutcomes): string[] {
  const suites = [...outcomes].filter(([, { result }]) => result.run.kind === 'test');
  const isRunner = ({ result }: CheckOutcome) => !!result.report || runnersIn(result.run.command).named.length > 0;
  const hasRedRunner = suites.some(([, one]) => !isWorking(one) && !isGreen(one) && isRunner(one));
  return suites.flatMap(([name, one]) => (isWorking(one) && (!hasRedRunner || isRunner(one)) ? name : []));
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
