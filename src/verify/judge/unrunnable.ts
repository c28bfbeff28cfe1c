import { liesIn, projectsOf } from '../../environment/affected.ts';
import type { Environment } from '../../environment/environment.ts';
import type { Check, Omission } from '../../environment/parts.ts';
import { SERVICE_FAILED } from '../../environment/services.ts';
import { oneLine } from '../../text/strings.ts';
import { findObstacle, tellingLine } from '../output/obstacles.ts';
import { findOutsideObstacle } from './blame.ts';
import type { CheckOutcome, CheckOutcomes } from './outcome.ts';
import { failsAssertion, isWorking, workingSuites } from './working-suites.ts';

/**
 * An environment without the checks that the base shows cannot run here. The change may be what fixes a suite that passes
 * no test. So a workflow's goes only if another works in its project, and any at the root if the `changed` files are not its own.
 */
export function withoutUnrunnable(environment: Environment, base: CheckOutcomes, changed?: string[]): Environment {
  const { checks, projects } = environment;
  const names = workingSuites(base);
  const working = checks.filter(({ name }) => names.includes(name));
  if (working.length === 0) return environment;
  const leftOut: Omission[] = [];
  const kept = checks.flatMap((check) => {
    const outcome = base.get(check.name);
    if (!outcome || outcome.result.run.outcome === 'passed' || isWorking(outcome)) return check;
    if (outcome.cases.some(failsAssertion)) return check;
    const own = projectsOf(check, projects);
    const isPeer = (other: Check) => own.length === 0 || projectsOf(other, projects).some((one) => own.includes(one));
    const isAside =
      changed !== undefined && !own.some((project) => project.dir !== '' || liesIn(changed, project, projects));
    const isReplaced = check.kind === 'test' && (isAside || (check.job !== undefined && working.some(isPeer)));
    if (!check.job && !(isReplaced && check.project))
      return lacksOutsideRoot(check, outcome) ? { ...check, optional: true } : check;
    // Jobs share a checkout, so one may find its housekeeping done already.
    if (check.housekeeping) return [];
    const reason = lacking(outcome) ?? (isReplaced ? passesNoTest(outcome) : undefined);
    if (!reason || (check.kind === 'test' && !isReplaced))
      return check.kind === 'test' ? { ...check, optional: true } : check;
    leftOut.push({ name: check.name, reason, isCheck: true, from: check.from });
    return [];
  });
  return { ...environment, checks: kept, leftOut: [...environment.leftOut, ...leftOut] };
}

/** Whether a suite that was found in a folder of its own lacks something here, as one that drives a browser does. */
const lacksOutsideRoot = ({ kind, project, cwd }: Check, { result }: CheckOutcome) =>
  kind === 'test' && project !== undefined && cwd !== '' && findOutsideObstacle(result.log) !== undefined;

function passesNoTest({ result: { log }, cases, loadFailures }: CheckOutcome): string {
  const output = [...loadFailures, ...cases].find(({ message }) => message)?.message ?? log;
  const line = oneLine(findObstacle(output)?.line ?? tellingLine(output), 200);
  return `passes no test on the base here${line && ` ("${line}")`}`;
}

/** What a check that failed could not find, as the end of a sentence about it. */
export function lacking({ result: { run, log } }: CheckOutcome): string | undefined {
  const end = log.slice(-4000);
  const program = /([^\s:]{1,100}): (?:command )?not found$|^make.{0,4}: ([\w-]+): No such file or directory$/m.exec(
    end,
  );
  if (program && (run.exitCode === 127 || /Error 127/.test(end)))
    return `needs the program ${program[1] ?? program[2]}`;
  return run.exitCode === SERVICE_FAILED ? 'needs a service that did not start' : undefined;
}
