import { shellWords } from '../../../syntax/shell.ts';
import { type Check, isPreparation, type Omission } from '../../parts.ts';
import { commandKey } from '../declared-checks.ts';
import type { JobCommand, JobPlan } from './plan-job.ts';

/** Variables that only say how output looks, or who runs it. */
const COSMETIC = /COLOR|^(CI|TERM|COLUMNS|PYTHONUNBUFFERED)$|TELEMETRY/;

/** How many jobs may run the same suite, each with its own variables or services. */
const MAX_VARIANTS = 3;
/** In all jobs together. */
const MAX_COMMANDS = 300;

const isJudged = ({ role }: JobCommand) => role === 'check';
export const hasSuite = ({ commands }: JobPlan): boolean => commands.some(({ check }) => check.kind === 'test');

/** The jobs that add a check of their own, those with tests first. */
export function distinctJobs(plans: JobPlan[]): { kept: JobPlan[]; leftOut: Omission[] } {
  const preparation = ({ commands }: JobPlan) => commands.filter((one) => !isJudged(one)).length;
  const ordered = plans
    .filter(({ job }) => !job.setupOnly)
    .toSorted((a, b) => Number(hasSuite(b)) - Number(hasSuite(a)) || preparation(a) - preparation(b));
  const kept: JobPlan[] = [];
  const leftOut: Omission[] = [];
  for (const plan of ordered) {
    const variants = new Set(kept.flatMap((one) => one.commands.map(({ check }) => variantKey(one, check))));
    const judged = plan.commands.filter(isJudged);
    const isOnlyBuild = judged.every(({ check }) => isPreparation(check));
    const repeats = judged.every(({ check }) => variants.has(variantKey(plan, check)));
    if (judged.length === 0 || (repeats && isOnlyBuild) || kept.some((other) => isOtherVersion(plan, other))) continue;
    const size = [...kept, plan].reduce((sum, { commands }) => sum + commands.length, 0);
    const reason =
      size > MAX_COMMANDS ? `is past the limit of ${MAX_COMMANDS} commands in all jobs` : whyNotAgain(plan, kept);
    const { name, file, line } = plan.job;
    if (reason) leftOut.push({ name, reason, isCheck: size <= MAX_COMMANDS || !repeats, from: { path: file, line } });
    else if (!repeats) kept.push(plan);
  }
  return { kept, leftOut };
}

/** Whether two jobs are legs of one matrix that differ in a toolchain's version and not in their folders. */
function isOtherVersion(one: JobPlan, other: JobPlan): boolean {
  const versions = ({ job }: JobPlan) => job.toolchains.map(({ name, version }) => `${name}@${version}`).join();
  const folders = ({ job }: JobPlan) =>
    job.steps
      .map(({ cwd }) => cwd)
      .filter(Boolean)
      .join();
  const isLeg = one.job.workflow === other.job.workflow && one.job.id === other.job.id;
  const isSameTools = one.job.toolchains.length === other.job.toolchains.length;
  return isLeg && isSameTools && versions(one) !== versions(other) && folders(one) === folders(other);
}

/**
 * Why a job that only repeats the commands of others is not run. All jobs share one checkout and one install, so its
 * packages or its build would take the place of theirs.
 */
function whyNotAgain({ commands }: JobPlan, kept: JobPlan[]): string | undefined {
  const runs = ({ check }: JobCommand) =>
    kept.filter((plan) => plan.commands.some((one) => commandKey(one.check) === commandKey(check))).length;
  const last = commands.findLastIndex((one) => isJudged(one) && !isPreparation(one.check));
  const repeated = commands.filter((one) => isJudged(one) && !isPreparation(one.check));
  if (last === -1 || repeated.some((one) => runs(one) === 0)) return undefined;
  // A step after the last repeated command is a check of its own.
  if (commands.slice(last).some((one) => isJudged(one) && one.check.kind === 'other' && runs(one) === 0))
    return undefined;
  const fresh = commands.slice(0, last).filter((one) => runs(one) === 0);
  if (fresh.some(({ role, check }) => role === 'install' && namesPackages(check)))
    return 'repeats other checks with other packages';
  if (
    fresh.some(
      ({ role, check }) =>
        /^(sed|patch|git apply) /.test(check.command) ||
        (role === 'check' && check.kind === 'build' && repeated.some((one) => one.check.kind === 'test')),
    )
  ) {
    return 'repeats other checks on another build';
  }
  const isWorn = repeated.every((one) => runs(one) >= MAX_VARIANTS);
  return isWorn ? `repeats checks that already run in ${MAX_VARIANTS} ways` : undefined;
}

/** Whether an install says more than its program, its verb and options. */
function namesPackages({ command }: Check): boolean {
  return shellWords(command).filter((word) => !word.startsWith('-')).length > 2;
}

/** Equal for two steps that would show the same. Only a suite is worth a second run for its variables and services. */
function variantKey({ job }: JobPlan, check: Check): string {
  if (check.kind !== 'test') return commandKey(check);
  const env = Object.entries(check.env ?? {}).filter(([name]) => !COSMETIC.test(name));
  return JSON.stringify([commandKey(check), env.sort(), job.services.map(({ image }) => image.split(':')[0])]);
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
    for (const { check } of plan.commands.slice(0, last + 1)) {
      const key = variantKey(plan, check);
      const twin = byKey.get(key);
      const isOwn = check.keepsEdits || (check.kind === 'other' && plan.job.services.length > 0);
      const isShared = twin && twin.job !== check.job && !isOwn && (check.advisory || !twin.advisory);
      const added = isShared
        ? twin
        : { ...check, ...surroundings, name: uniqueName(check.name, plan.job.name), needs: [...needs] };
      if (added !== twin) checks.push(added);
      byKey.set(key, added);
      if (isPreparation(check) || (check.keepsEdits && check.kind !== 'test')) needs.push(added.name);
    }
    return needs;
  }

  for (const plan of plans) add(plan);
  return checks;
}
