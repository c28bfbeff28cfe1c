// What a red check lacked of the machine, itself or through the step that prepares for it.
import { type Check, isPreparation } from '../../environment/parts.ts';
import { SERVICE_FAILED } from '../../environment/services.ts';
import { findMissingProgram } from '../output/absent.ts';
import type { CheckOutcome, CheckOutcomes } from './outcome.ts';

/** What a check that failed could not find, as the end of a sentence about it. */
export function lacking({ result: { run, log } }: CheckOutcome): string | undefined {
  const program = run.outcome === 'failed' ? findMissingProgram(log, run.exitCode) : undefined;
  if (program) return `needs the program ${program}`;
  return run.exitCode === SERVICE_FAILED ? 'needs a service that did not start' : undefined;
}

/**
 * The same for each step of a workflow that passes nothing, by its name. One that comes straight after a build which lacks
 * something lacks that too: it fails on the missing files, and GitHub would not have started it.
 */
export function findLackingSteps(checks: Check[], outcomes: CheckOutcomes): Map<string, string> {
  const lacks = new Map<string, string>();
  for (const { name, job, needs = [] } of checks) {
    const outcome = outcomes.get(name);
    if (!job || outcome?.result.run.outcome !== 'failed') continue;
    if (outcome.cases.some(({ status }) => status === 'passed')) continue;
    const build = checks.findLast((one) => needs.includes(one.name) && isPreparation(one) && !one.housekeeping);
    const lack = (build?.kind === 'build' && lacks.get(build.name)) || lacking(outcome);
    if (lack) lacks.set(name, lack);
  }
  return lacks;
}
