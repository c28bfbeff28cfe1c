import { describeObstacle, explainOutput, findObstacle } from '../output/obstacles.ts';
import type { Comparison } from './findings.ts';
import type { CheckOutcome } from './outcome.ts';

export const CHECKS = '"checks:" in .github/agent.yml';
const KILLED = 137;
const NAME_VERSION = 'If it needs another version of a toolchain, name that under "toolchains:" in .github/agent.yml.';
const FIX_BUILD = `Make that pass on the base. ${NAME_VERSION}`;
const FIX_LOADING = `Make the code compile and load on the base. ${NAME_VERSION}`;

/** Why a check did not pass, and the remedy. `otherwise` is the remedy if its output names no obstacle. */
export function explain({ result, condition, loadFailures }: CheckOutcome, otherwise: string): string {
  if (condition === 'timed-out') return `Raise its "timeout" under ${CHECKS}, or fix what makes it hang.`;
  if (result.run.exitCode === KILLED)
    return 'It was killed, most likely for want of memory. The operator can allow it more.';
  const output = loadFailures[0]?.message || result.log;
  const obstacle = findObstacle(output);
  // To a check, which has no network, every package is missing from its registry.
  if (obstacle?.kind === 'package') return describeObstacle({ kind: 'host', line: obstacle.line });
  return explainOutput(output, otherwise);
}

/** The same for a suite. If none of its tests passed after a build that failed, that build is the cause. */
export function explainSuite(
  suite: Comparison['checks'][number],
  { checks, head }: Comparison,
  outcome: CheckOutcome,
  otherwise: string,
): string {
  const isItsBuild = ({ kind, job, project }: typeof suite) =>
    kind === 'build' && job === suite.job && project === suite.project;
  const builds = checks.slice(0, checks.indexOf(suite)).filter(isItsBuild);
  const red = builds.flatMap(({ name }) => head.get(name) ?? []).find(({ result }) => result.run.outcome === 'failed');
  return red && !outcome.cases.some(({ status }) => status === 'passed')
    ? `It comes after "${red.result.run.name}", which fails. ${explain(red, FIX_BUILD)}`
    : explain(outcome, outcome.loadFailures.length > 0 && outcome.cases.length === 0 ? FIX_LOADING : otherwise);
}
