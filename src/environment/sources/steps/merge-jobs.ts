import { shellWords } from '../../../syntax/shell.ts';
import { runnersIn } from '../../commands.ts';
import { type Check, isPreparation, type Omission } from '../../parts.ts';
import { commandKey } from '../declared-checks.ts';
import { isUnusual } from '../workflows/matrix.ts';
import type { JobCommand, JobPlan } from './plan-job.ts';

/** Variables that only say how output looks, or who runs it. */
const COSMETIC = /^(\w*(COLOR|TELEMETRY)\w*|CI|TERM|COLUMNS|PYTHONUNBUFFERED)=/;
/** Variables that are empty, lead to a server or name a version or a locale. A job sets them for its suite, and not for its linter. */
const FOR_SUITES =
  /^\w*=$|^(\w*_)?(URL|URI|DSN|HOST|PORT|USER(NAME)?|PASSWORD|KEY|TOKEN|VERSION|DB|DATABASE)(_\w*)?=|^(PG|TZ=|LANG=|LC_)/;

/** How many jobs may run the same command, each with its own variables or services. */
const MAX_VARIANTS = 3;
/** In all jobs together. */
const MAX_COMMANDS = 300;

const isJudged = ({ role }: JobCommand) => role === 'check';
const edits = ({ check }: JobCommand) => /^(sed|patch|git apply) /.test(check.command);
export const hasSuite = ({ commands }: JobPlan): boolean => commands.some(({ check }) => check.kind === 'test');

/** The jobs that add a check of their own, those with tests first. A large suite runs in one setting alone, such as one database. */
export function distinctJobs(plans: JobPlan[], isLargeSuite: boolean): { kept: JobPlan[]; leftOut: Omission[] } {
  const preparation = ({ commands }: JobPlan) => commands.filter((one) => one.role === 'install' || edits(one)).length;
  const ordered = plans
    .filter(({ job }) => !job.setupOnly)
    .toSorted((a, b) => Number(hasSuite(b)) - Number(hasSuite(a)) || preparation(a) - preparation(b));
  const kept: JobPlan[] = [];
  const leftOut: Omission[] = [];
  for (const plan of ordered) {
    const variants = new Set(kept.flatMap((one) => one.commands.map((command) => variantKey(one, command))));
    const judged = plan.commands.filter(isJudged);
    const isOnlyBuild = judged.every(({ check }) => isPreparation(check));
    const repeats = judged.every((command) => variants.has(variantKey(plan, command)));
    const otherVersions = kept.filter((other) => isOtherVersion(plan, other));
    const isUnreleased = otherVersions.length > 0 && isUnusual({ versions: versions(plan.job) });
    if ((repeats && isOnlyBuild) || isUnreleased || isCovered(plan, otherVersions, withoutNumbers)) continue;
    const size = [...kept, plan].reduce((sum, { commands }) => sum + commands.length, 0);
    const reasons: [boolean, string][] = [
      [size > MAX_COMMANDS, `is past the limit of ${MAX_COMMANDS} commands in all jobs`],
      [isCovered(plan, otherVersions, withoutOptions), 'repeats a suite with another version and other options'],
      [
        isLargeSuite && !repeats && hasSuite(plan) && isCovered(plan, kept, byRunner),
        'repeats a large suite in another setting',
      ],
    ];
    const reason = reasons.find(([applies]) => applies)?.[1] ?? whyNotAgain(plan, kept);
    const { name, file, line } = plan.job;
    if (reason) leftOut.push({ name, reason, isCheck: size <= MAX_COMMANDS || !repeats, from: { path: file, line } });
    else if (!repeats) kept.push(plan);
  }
  return { kept, leftOut };
}

/** Whether two legs of a matrix work in the same folders with different versions of their toolchains. */
function isOtherVersion({ job: one }: JobPlan, { job: other }: JobPlan): boolean {
  const folders = ({ steps }: JobPlan['job']) => steps.flatMap(({ cwd }) => cwd || []).join();
  const areLegs = one.workflow === other.workflow && one.id === other.id;
  return areLegs && versions(one).join() !== versions(other).join() && folders(one) === folders(other);
}

const versions = ({ toolchains }: JobPlan['job']) => toolchains.map(({ version = '' }) => version);

/** Whether others have each of a job's checks, as `key` tells them apart. */
function isCovered(plan: JobPlan, others: JobPlan[], key: (plan: JobPlan, command: JobCommand) => string): boolean {
  const keys = (one: JobPlan) => one.commands.filter(isJudged).map((command) => key(one, command));
  const known = new Set(others.flatMap(keys));
  return keys(plan).every((one) => known.has(one));
}

/** `tox -e py311` and `tox -e py312` are one check. */
const withoutNumbers = (plan: JobPlan, command: JobCommand) => variantKey(plan, command).replace(/\d[\d.]*/g, '');

function withoutOptions(plan: JobPlan, command: JobCommand): string {
  const { check } = command;
  const cut = check.kind === 'test' ? check.command.replace(/\s-.*/s, '').trim() : check.command;
  return withoutNumbers(plan, { ...command, check: { ...check, command: cut } });
}

/** A suite by its runner's own arguments, whatever starts that and whatever its variables. */
function byRunner(plan: JobPlan, command: JobCommand): string {
  const { kind, cwd, command: script } = command.check;
  const { program = script, args = [] } = runnersIn(script).direct?.invocation ?? {};
  return kind === 'test' ? [cwd, program, ...args].join('\0') : variantKey(plan, command);
}

const servers = ({ job }: JobPlan): string => job.services.map(({ image }) => image.split(':')[0]).join();

/**
 * Why a job that only repeats the commands of others is not run. All jobs share one checkout and one install, so its
 * packages or its build would take the place of theirs.
 */
function whyNotAgain({ commands }: JobPlan, kept: JobPlan[]): string | undefined {
  const runs = ({ check }: JobCommand) =>
    kept.filter((plan) => plan.commands.some((one) => commandKey(one.check) === commandKey(check))).length;
  const last = commands.findLastIndex((one) => isJudged(one) && !isPreparation(one.check));
  const repeated = commands.filter((one) => isJudged(one) && !isPreparation(one.check));
  const isWorn = (some: JobCommand[]) => some.every((one) => runs(one) >= MAX_VARIANTS);
  const worn = `repeats checks that already run in ${MAX_VARIANTS} ways`;
  if (last === -1) return isWorn(commands.filter(isJudged)) ? worn : undefined;
  if (repeated.some((one) => runs(one) === 0)) return undefined;
  // A step after the last repeated command is a check of its own.
  if (commands.slice(last).some((one) => isJudged(one) && one.check.kind === 'other' && runs(one) === 0))
    return undefined;
  const fresh = commands.slice(0, last).filter((one) => runs(one) === 0);
  if (fresh.some(({ role, check }) => role === 'install' && namesPackages(check)))
    return 'repeats other checks with other packages';
  const rebuilds = (one: JobCommand) =>
    isJudged(one) && one.check.kind === 'build' && repeated.some(({ check }) => check.kind === 'test');
  if (fresh.some((one) => edits(one) || rebuilds(one))) return 'repeats other checks on another build';
  return isWorn(repeated) ? worn : undefined;
}

/** Whether an install says more than its program, its verb and options. */
function namesPackages({ command }: Check): boolean {
  return shellWords(command).filter((word) => !word.startsWith('-')).length > 2;
}

/** Equal for two steps that would show the same. Only a suite is worth a second run for its services. */
function variantKey(plan: JobPlan, { check, variables }: JobCommand): string {
  const isSuite = check.kind === 'test';
  const telling = variables.filter((one) => !COSMETIC.test(one) && (isSuite || !FOR_SUITES.test(one)));
  return [commandKey(check), ...telling, isSuite ? servers(plan) : ''].join('\0');
}

/**
 * The checks of all jobs in the order that they run, each with a name of its own and with what it needs. A command that
 * several jobs have runs once, unless it prepares something that is the job's own. `forJob` gives a job's services and toolchains.
 */
export function mergeChecks(
  plans: JobPlan[],
  forJob: (plan: JobPlan) => Pick<Check, 'services' | 'toolchains'>,
): Check[] {
  const byKey = new Map<string, Check>();
  const checks: Check[] = [];
  const prerequisites = new Map<JobPlan, string[]>();
  const uniqueName = (name: string, job: string) => {
    const isTaken = (candidate: string) => checks.some((check) => check.name === candidate);
    let unique = isTaken(name) ? `${job}: ${name}` : name;
    for (let count = 2; isTaken(unique); count++) unique = `${job}: ${name} #${count}`;
    return unique;
  };

  function add(plan: JobPlan): string[] {
    const known = prerequisites.get(plan);
    if (known) return known;
    const needs: string[] = [];
    prerequisites.set(plan, needs);
    const awaited = plans.filter(({ job }) => job.workflow === plan.job.workflow && plan.job.needs.includes(job.id));
    // A job that waits for a build often takes its artifacts.
    const built = awaited
      .flatMap(add)
      .filter((name) => checks.some((one) => one.name === name && one.kind === 'build'));
    needs.push(...built);
    const surroundings = forJob(plan);
    const last = plan.commands.findLastIndex(isJudged);
    let isCleaned = false;
    for (const command of plan.commands.slice(0, last + 1)) {
      const { check } = command;
      const key = variantKey(plan, command);
      const twin = byKey.get(key);
      const isOwn =
        check.keepsEdits ||
        (isCleaned && isPreparation(check)) ||
        (isPreparation(check) && plan.job.services.length > 0);
      const isShared = twin && twin.job !== check.job && !isOwn && (check.advisory || !twin.advisory);
      const added: Check = isShared
        ? twin
        : { ...check, ...surroundings, name: uniqueName(check.name, plan.job.name), needs: [...needs] };
      if (added !== twin) checks.push(added);
      // What an earlier job built may be gone.
      isCleaned ||= added !== twin && /^(rm|mv) |\b(clean|rimraf)\b/.test(check.command);
      byKey.set(key, added);
      if (isPreparation(check) || (check.keepsEdits && check.kind !== 'test')) needs.push(added.name);
    }
    return needs;
  }

  for (const plan of plans) add(plan);
  return checks;
}
