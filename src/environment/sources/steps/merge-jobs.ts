import { type Check, isPreparation, type Omission } from '../../parts.ts';
import { commandKey } from '../declared-checks.ts';
import type { JobCommand, JobPlan } from './plan-job.ts';

/** Variables that only say how output looks, or who runs it. */
const COSMETIC = /COLOR|^(CI|TERM|COLUMNS|PYTHONUNBUFFERED)$|TELEMETRY/;

const isJudged = ({ role }: JobCommand) => role === 'check';
export const hasSuite = ({ commands }: JobPlan): boolean => commands.some(({ check }) => check.kind === 'test');

/**
 * The jobs that add a check of their own, those with tests first. All jobs share one install, so one that repeats another's
 * commands with further packages would only swap them for all.
 */
export function distinctJobs(plans: JobPlan[]): { kept: JobPlan[]; leftOut: Omission[] } {
  const preparation = ({ commands }: JobPlan) => commands.filter((one) => !isJudged(one)).length;
  const ordered = plans
    .filter(({ job }) => !job.setupOnly)
    .toSorted((a, b) => Number(hasSuite(b)) - Number(hasSuite(a)) || preparation(a) - preparation(b));
  const kept: JobPlan[] = [];
  const leftOut: Omission[] = [];
  for (const plan of ordered) {
    const known = new Set(kept.flatMap(({ commands }) => commands.map(({ check }) => commandKey(check))));
    const variants = new Set(kept.flatMap((one) => one.commands.map(({ check }) => variantKey(one, check))));
    const isNew = ({ check }: JobCommand) => !known.has(commandKey(check));
    const judged = plan.commands.filter(isJudged);
    if (judged.every(({ check }) => variants.has(variantKey(plan, check))) && !swapsPackages(plan, isNew)) continue;
    if (judged.some(isNew) || !swapsPackages(plan, isNew)) kept.push(plan);
    else if (judged.length > 0) {
      const { name, file, line } = plan.job;
      leftOut.push({
        name,
        reason: 'repeats other checks with other packages',
        isCheck: true,
        from: { path: file, line },
      });
    }
  }
  return { kept, leftOut };
}

function swapsPackages({ commands }: JobPlan, isNew: (command: JobCommand) => boolean): boolean {
  return commands.some((one) => one.role === 'install' && isNew(one));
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
