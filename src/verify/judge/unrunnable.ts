import { isInside } from '../../ecosystems/shared/folders.ts';
import type { Project } from '../../ecosystems/shared/project.ts';
import { liesIn, projectsOf } from '../../environment/affected.ts';
import type { Environment } from '../../environment/environment.ts';
import type { Check, Omission } from '../../environment/parts.ts';
import { oneLine } from '../../text/strings.ts';
import { findObstacle, tellingLine } from '../output/obstacles.ts';
import { findOutsideObstacle } from './blame.ts';
import { findLackingSteps, lacking } from './lacking.ts';
import { allTests, type CheckOutcome, type CheckOutcomes, type TestOutcome } from './outcome.ts';
import { failsAssertion, isWorking, workingSuites } from './working-suites.ts';

/** An environment without the checks that the base shows cannot run here. `changed` are the change's files, if there is one yet. */
export function withoutUnrunnable(environment: Environment, base: CheckOutcomes, changed?: string[]): Environment {
  const { checks, projects } = environment;
  const working = workingSuites(checks, base);
  if (working.length === 0) return environment;
  const lacks = findLackingSteps(checks, base);
  const leftOut: Omission[] = [];
  const leaveOut = ({ name, from }: Check, reason: string): Check[] => {
    leftOut.push({ name, reason, isCheck: true, from });
    return [];
  };
  const kept = checks.flatMap((check) => {
    const outcome = base.get(check.name);
    if (!outcome || outcome.result.run.outcome === 'passed') return check;
    if (outcome.cases.some(failsAssertion) && !lacks.has(check.name)) return check;
    if (isWorking(outcome))
      return check.job && isBrokenVariant(outcome, base) ? leaveOut(check, failsMost(outcome)) : check;
    // Jobs share a checkout, so one may find its housekeeping done already.
    if (check.housekeeping) return [];
    const isSuite = check.kind === 'test';
    if (isSuite && !isDispensable(check, working, projects, changed))
      return check.job || lacksOutsideRoot(check, outcome) ? { ...check, optional: true } : check;
    const reason = lacks.get(check.name) ?? (isSuite && (lacking(outcome) ?? passesNoTest(outcome)));
    return reason ? leaveOut(check, reason) : check;
  });
  return { ...environment, checks: kept, leftOut: [...environment.leftOut, ...leftOut] };
}

/**
 * Whether a change can be judged without a suite that passes no test. That is so if another works in the same project, or if
 * the change lies elsewhere. The judge decides that for a project below the root, whose suite the change may fix from outside.
 */
function isDispensable(suite: Check, working: Check[], projects: Project[], changed: string[] | undefined): boolean {
  if (!suite.job && !suite.project) return false;
  const own = projectsOf(suite, projects);
  const isPeer = (other: Check) =>
    own.length > 0 ? projectsOf(other, projects).some((one) => own.includes(one)) : isInside(suite.cwd, other.cwd);
  if (suite.job && working.some(isPeer)) return true;
  if (!changed || own.some(({ dir }) => dir !== '')) return false;
  return !(own.length > 0 ? own : [suite.cwd]).some((place) => liesIn(changed, place, projects));
}

/** Whether most tests of a suite stop with an error, and each of those works in another, as beside a matrix's leg whose server differs here. */
function isBrokenVariant({ cases }: CheckOutcome, base: CheckOutcomes): boolean {
  const key = ({ file, name }: TestOutcome) => `${file}\0${name}`;
  const works = ({ status }: TestOutcome) => status === 'passed' || status === 'listed';
  const elsewhere = new Set(allTests(base).filter(works).map(key));
  const failed = cases.filter(({ status }) => status === 'failed');
  return failed.length > cases.filter(works).length && failed.every((test) => elsewhere.has(key(test)));
}

/** Whether a suite that was found in a folder of its own lacks something here, as one that drives a browser does. */
const lacksOutsideRoot = ({ project, cwd }: Check, { result }: CheckOutcome) =>
  project !== undefined && cwd !== '' && findOutsideObstacle(result.log) !== undefined;

const passesNoTest = (outcome: CheckOutcome) => `passes no test on the base here${quoteCause(outcome)}`;
const failsMost = (outcome: CheckOutcome) => `fails most of its tests on the base here${quoteCause(outcome)}`;

function quoteCause({ result: { log }, cases, loadFailures }: CheckOutcome): string {
  const output = [...loadFailures, ...cases].find(({ message }) => message)?.message ?? log;
  const line = oneLine(findObstacle(output)?.line ?? tellingLine(output), 200);
  return line && ` ("${line}")`;
}
