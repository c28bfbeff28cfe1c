import type { Environment } from '../../environment/environment.ts';
import { isBroken, type SetupRun } from '../../environment/runs.ts';
import { formatOrigin } from '../../text/origin.ts';
import { oneLine } from '../../text/strings.ts';
import { explainOutput, findObstacle } from '../output/obstacles.ts';
import type { Attempt } from '../states/result.ts';
import type { Comparison, Findings } from './findings.ts';

/** A change that needs one of these for its set-up would get it in the repository's CI. */
const NOT_THE_CHANGES_FAULT = ['library', 'version', 'host', 'credentials'];

/** Set-up that breaks on head alone fails the change. If it breaks on both sides, nothing is verified. */
export function judgeSetup(base: Attempt, head: Attempt, unmet: Comparison['unmet'] = []): Partial<Findings> {
  const [onBase, onHead] = [base, head].map(({ setup }) => setup.find(isBroken));
  const blocked = [...new Set([...base.setup, ...head.setup].flatMap(({ hosts }) => hosts.blocked))];
  const remedy = onHead ? " If it needs to, the operator's REGISTRIES must list each." : '';
  const hosts = blocked.length > 0 ? [`Set-up was not allowed to reach ${blocked.join(', ')}.${remedy}`] : [];
  if (!onHead) {
    const nothingToCompare = onBase ? ['Set-up breaks on the base, so no result could be compared with it.'] : [];
    return { notVerified: [...nothingToCompare, ...new Set(head.setup.flatMap(describeCaveat)), ...hosts] };
  }
  const what = `${describeStep(onHead)} ${onHead.run.outcome === 'timed-out' ? 'times out' : 'breaks'}`;
  const lacks = unmet.map(({ reason }) => reason);
  if (onBase) return { gaps: [`${what} on both sides. ${explain(onHead)}`, ...lacks, ...hosts] };
  const sentence = `${what} on head, and does not on the base.`;
  return NOT_THE_CHANGES_FAULT.includes(findObstacle(onHead.log)?.kind ?? '')
    ? { gaps: [`${sentence} ${explain(onHead)}`, ...lacks, ...hosts] }
    : { failures: [withStaleLockfile(sentence, onHead), ...hosts] };
}

/** A sentence about a broken set-up, and the cause and the remedy if a lockfile broke it. */
export function withStaleLockfile(sentence: string, { staleLockfile }: SetupRun): string {
  return staleLockfile
    ? `${sentence} ${staleLockfile} is out of step with its manifest. Update it and commit it.`
    : sentence;
}

/** Fails a change whose own workflows install from a lockfile that it lacks, unless the base's did so too. */
export function judgeMissingLockfiles(known: Environment, own: Environment): Partial<Findings> {
  const missing = ({ projects, separate = {} }: Environment) =>
    [...projects, ...Object.values(separate).flatMap((one) => one.projects)].flatMap(
      (one) => one.missingLockfile ?? [],
    );
  const onBase = new Set(missing(known).map(({ path }) => path));
  const fresh = new Map(missing(own).flatMap((one) => (onBase.has(one.path) ? [] : [[one.path, one.command]])));
  return {
    failures: [...fresh].map(
      ([path, command]) =>
        `\`${oneLine(command, 200)}\` cannot run on head, which has no ${path}. Commit that lockfile, or install without it.`,
    ),
  };
}

function describeCaveat({ caveat, fullLog }: SetupRun): string[] {
  if (!caveat) return [];
  return [fullLog ? `${caveat} ${explainOutput(fullLog, '')}`.trim() : caveat];
}

function describeStep({ run, project, from }: SetupRun): string {
  return `Set-up${project ? ` of ${project}` : ''} (${oneLine(run.command, 200)}${from ? `, from ${formatOrigin(from)}` : ''})`;
}

function explain({ log }: SetupRun): string {
  return explainOutput(log, 'Give a command that works under "setup:" in .github/agent.yml.');
}
