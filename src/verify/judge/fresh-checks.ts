import { classifySteps } from '../../environment/check-kinds.ts';
import { toArgv } from '../../environment/commands.ts';
import type { Check } from '../../environment/parts.ts';
import { isBroken } from '../../environment/runs.ts';
import { programsIn } from '../../environment/sources/version-files.ts';
import { findToolchain } from '../../environment/toolchains/catalog.ts';
import { without } from '../../text/lines.ts';
import { describeObstacle, findObstacle, tellingLine } from '../output/obstacles.ts';
import type { Attempt } from '../states/result.ts';
import { explainByEnvironment, findOutsideObstacle } from './blame.ts';
import { type Comparison, type Findings, listSome } from './findings.ts';
import { lacking } from './lacking.ts';
import { type CheckOutcome, isEnvironmental, isGreen, type TestOutcome } from './outcome.ts';
import { withStaleLockfile } from './setup.ts';

/** Judges a run on head that the base has no match for. `was` is the nearest thing to one. `subject` starts each sentence. */
export function judgeFresh(
  subject: string,
  check: Check,
  { now, was }: { now: CheckOutcome; was: CheckOutcome | undefined },
  unmet: NonNullable<Comparison['unmet']>,
): Partial<Findings> {
  const failed = now.cases.filter(({ status }) => status === 'failed');
  if (now.result.run.outcome === 'passed' && failed.length === 0) return {};
  if (lacksOwnProgram(check, now))
    return { failures: [`${subject} fails on head. It says: "${tellingLine(now.result.log)}".`] };
  if (isEnvironmental(now.result)) {
    const lack = lacking(now);
    return lack
      ? { notVerified: [`${subject} ${lack}, so it showed nothing.`] }
      : { gaps: [`${subject} did not run to its end. Fix what stops it, or what makes it hang.`] };
  }
  const [obstacle, ...others] = (failed.length > 0 ? failed.map(({ message }) => message) : [now.result.log]).map(
    (output) => findOutsideObstacle(output),
  );
  if (obstacle && others.every(Boolean))
    return { gaps: [`${subject} could not be judged here. ${describeObstacle(obstacle)}`] };
  // A version that is too old for a command often refuses it before any test starts.
  const started = programsIn(check.command).map(({ name }) => findToolchain(name));
  const isRefused = now.cases.length === 0 && (!was || isGreen(was));
  const lack = isRefused ? unmet.find(({ name }) => started.includes(findToolchain(name))) : undefined;
  const why =
    explainByEnvironment(now.result.log, { unmet }) ??
    (lack && `It says: "${tellingLine(now.result.log)}". ${lack.reason}`);
  if (why && unmet.length > 0) return { gaps: [`${subject} could not be judged here. ${why}`] };
  const broken = without(failed, was?.cases.filter(({ status }) => status === 'failed') ?? [], plainName);
  if (broken.length > 0)
    return { failures: [`${subject} fails on head: ${listSome(broken.map(({ name }) => name))}.`] };
  if (now.flaky || now.cases.some(({ status }) => status === 'flaky'))
    return { notVerified: [`${subject} fails at times.`] };
  if (was && !isGreen(was)) return { notVerified: [`${subject} is red, and shows no failure that is new.`] };
  return { failures: [`${subject} fails on head.`] };
}

/** Whether a command cannot start a file of the repository, or a tool that a package script's manifest has to provide. */
function lacksOwnProgram({ command, origin }: Check, { result: { run, log } }: CheckOutcome): boolean {
  if (run.exitCode !== 126 && run.exitCode !== 127) return false;
  const isOwnFile = /(^|: )[\w.][^\s:]*\/[^\s:]+: (No such file or directory|Permission denied|not found)$/m.test(log);
  const [program = ''] = toArgv(command);
  const isTool = classifySteps('', undefined, [{ command: program, cwd: '', prelude: [] }])[0] !== 'other';
  return isOwnFile || (origin !== undefined && isTool && findObstacle(log)?.name === program);
}

/** Runners join a test's titles in different ways, and its file may have moved. */
export const plainName = ({ name }: TestOutcome): string => name.replace(/[^\p{L}\p{N}]+/gu, '');

/** The machine may lack a toolchain or a host that only the change asks for. */
export function judgeOwnSetup({ setup }: Attempt): Partial<Findings> {
  const broken = setup.find(isBroken);
  if (!broken) return {};
  const sentence = `The set-up of the change's own checks (${broken.run.command}) breaks`;
  const isOurs = broken.hosts.blocked.length > 0 || broken.run.exitCode === 127 || broken.run.exitCode === null;
  return isOurs
    ? { notVerified: [`${sentence} here, so they did not run.`] }
    : { failures: [withStaleLockfile(`${sentence}.`, broken)] };
}
