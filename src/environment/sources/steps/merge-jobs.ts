import { digest } from '../../../ecosystems/shared/tree.ts';
import { type Check, isPreparation, mayUseServices, type Omission, type Separation } from '../../parts.ts';
import { commandKey } from '../declared-checks.ts';
import { isUnusual } from '../workflows/matrix.ts';
import { differ, type JobInstall } from './job-installs.ts';
import type { JobCommand, JobPlan } from './plan-job.ts';

/** Variables that only say how output looks, or who runs it. */
const COSMETIC = /^(\w*(COLOR|TELEMETRY)\w*|CI|TERM|COLUMNS|PYTHONUNBUFFERED)=/;
/** Variables that are empty, lead to a server or name a version or a locale. A job sets them for its suite, and not for its linter. */
const FOR_SUITES =
  /^\w*=$|^(\w*_)?(URL|URI|DSN|HOST|PORT|USER(NAME)?|PASSWORD|KEY|TOKEN|VERSION|DB|DATABASE)(_\w*)?=|^(PG|TZ=|LANG=|LC_)/;

/** One command that fails if it has run before. */
const WORKS_ONCE = /^(mkdir|ln|patch|git apply) [^\n;&|#]*$/;

/** In all jobs together. */
const MAX_COMMANDS = 300;

const isJudged = ({ role }: JobCommand) => role === 'check';
const edits = ({ check }: JobCommand) => /^(sed|patch|git apply) /.test(check.command);
/** A bare `make` is of no known kind, since it may run tests too. */
const isBuild = ({ kind, command }: Check) => kind === 'build' || /^make( -\S+)*( all)?$/.test(command);
export const hasSuite = ({ commands }: JobPlan): boolean => commands.some(({ check }) => check.kind === 'test');

/** The jobs that add a check of their own, those with tests first. One that cannot share the others' install is marked `separate`. */
export function distinctJobs(
  plans: JobPlan[],
  readInstall: (plan: JobPlan) => JobInstall,
): { kept: JobPlan[]; leftOut: Omission[] } {
  const jobs = plans.filter(({ job }) => !job.setupOnly);
  const installs = new Map(jobs.length > 1 ? jobs.map((plan) => [plan.job, readInstall(plan)]) : []);
  // The plainest suite is the main one.
  const preparation = ({ job, commands }: JobPlan) =>
    [...(installs.get(job)?.packages.values() ?? [])].flatMap((words) => words.split(' ')).length +
    commands.filter(edits).length;
  const ordered = jobs.toSorted((a, b) => Number(hasSuite(b)) - Number(hasSuite(a)) || preparation(a) - preparation(b));
  const differs = (part: keyof JobInstall, one: JobPlan, other: JobPlan) =>
    differ(installs.get(one.job)?.[part] ?? new Map(), installs.get(other.job)?.[part] ?? new Map());
  const kept: JobPlan[] = [];
  const leftOut: Omission[] = [];
  for (const plan of ordered) {
    const sharing = kept.filter(({ separate }) => !separate);
    const passesBuild = ordered.some((other) => takesBuild(other, plan) || takesBuild(plan, other));
    const isTied = passesBuild || ordered.some((other) => lacksOwnBuild(other, plan) || lacksOwnBuild(plan, other));
    const collides = !isTied && sharing.some((other) => differs('builds', plan, other));
    const separations: [boolean, Separation][] = [
      [sharing.some((other) => differs('packages', plan, other)), 'packages'],
      [collides || altersBuild(plan, sharing), 'build'],
      [sharing.some((other) => differs('interpreter', plan, other)), 'interpreter'],
    ];
    const separate = separations.find(([applies]) => applies)?.[1];
    const peers = kept.filter((other) => !differs('packages', plan, other) && !altersBuild(plan, [other]));
    const judged = plan.commands.filter(isJudged);
    const repeats = isCovered(plan, peers, variantKey);
    const otherVersions = kept.filter((other) => isOtherVersion(plan, other));
    const isUnreleased = otherVersions.length > 0 && isUnusual({ versions: versions(plan.job) });
    const legs = otherVersions.filter((other) => peers.includes(other));
    if (repeats || isUnreleased || isCovered(plan, legs, withoutNumbers)) continue;
    // Its install could fail a change, which the job itself never does.
    if (separate && judged.every(({ check }) => check.advisory)) continue;

    const { name, file, line } = plan.job;
    const say = (reason: string, named = name) =>
      leftOut.push({ name: named, reason, isCheck: true, from: { path: file, line } });
    const size = [...kept, plan].reduce((sum, { commands }) => sum + commands.length, 0);
    if (size > MAX_COMMANDS) say(`is past the limit of ${MAX_COMMANDS} commands in all jobs`);
    else if (isCovered(plan, legs, withoutOptions)) say('repeats a suite with another version and other options');
    else if (!separate) kept.push(plan);
    else if (!passesBuild) kept.push({ ...plan, separate });
    else if (separate === 'build' || isCovered(plan, kept, (_, { check }) => commandKey(check)))
      say(`repeats other checks with ${OTHER[separate]}`);
    else {
      kept.push(plan);
      say(
        `The job "${name}" (${file}:${line}) asks for ${OTHER[separate]}. It ran with the install of the others, since a build passes between them.`,
        '',
      );
    }
  }
  return { kept, leftOut };
}

const OTHER: Record<Separation, string> = {
  packages: 'other packages',
  interpreter: 'another interpreter',
  build: 'another build',
};

/** Whether a job waits for one that builds and runs no suite. It most likely takes that one's artifacts, and so needs its checkout. */
function takesBuild(plan: JobPlan, awaited: JobPlan): boolean {
  const builds = awaited.commands.some((one) => isJudged(one) && one.check.kind === 'build');
  return (
    waitsFor(plan, awaited) &&
    !hasSuite(awaited) &&
    (builds || (!!plan.job.takesArtifacts && lacksOwnBuild(plan, awaited)))
  );
}

/** Whether a job that builds nothing waits for one that does. However it calls make, it has only that one's build to work on. */
function lacksOwnBuild(plan: JobPlan, awaited: JobPlan): boolean {
  const builds = ({ commands }: JobPlan) => commands.some((one) => isJudged(one) && isBuild(one.check));
  return waitsFor(plan, awaited) && builds(awaited) && !builds(plan);
}

const waitsFor = ({ job }: JobPlan, { job: awaited }: JobPlan) =>
  job.workflow === awaited.workflow && job.needs.includes(awaited.id);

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

const servers = ({ job }: JobPlan): string => job.services.map(({ image }) => image.split(':')[0]).join();

/** Whether a job edits the sources, or builds them in a way of its own, ahead of a check that others run without that. */
function altersBuild({ commands }: JobPlan, others: JobPlan[]): boolean {
  const known = new Set(others.flatMap((other) => other.commands.map(({ check }) => commandKey(check))));
  const isKnown = ({ check }: JobCommand) => known.has(commandKey(check));
  const last = commands.findLast((one) => isJudged(one) && !isPreparation(one.check) && isKnown(one));
  const rebuilds = (one: JobCommand) => isJudged(one) && one.check.kind === 'build' && last?.check.kind === 'test';
  const earlier = commands.slice(0, last ? commands.indexOf(last) : 0);
  return earlier.some((one) => !isKnown(one) && (edits(one) || rebuilds(one)));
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
    const awaited = plans.filter(
      ({ job, separate }) =>
        job.workflow === plan.job.workflow && plan.job.needs.includes(job.id) && !separate && !plan.separate,
    );
    // A job that waits for a build often takes its artifacts.
    const built = awaited.flatMap(add).filter((name) => checks.some((one) => one.name === name && isBuild(one)));
    needs.push(...built);
    const surroundings = forJob(plan);
    const last = plan.commands.findLastIndex(isJudged);
    let isCleaned = false;
    for (const command of plan.commands.slice(0, last + 1)) {
      const { check } = command;
      const key = [variantKey(plan, command), plan.separate && plan.key].join('\0');
      const twin = byKey.get(key);
      const isOwn =
        check.keepsEdits ||
        (isCleaned && isPreparation(check)) ||
        (isPreparation(check) && plan.job.services.length > 0);
      const isShared = twin && twin.job !== check.job && !isOwn && (check.advisory || !twin.advisory);
      const added: Check = isShared
        ? twin
        : {
            ...check,
            ...surroundings,
            // Jobs share a checkout, in which the other has done this already.
            ...(twin &&
              check.housekeeping &&
              WORKS_ONCE.test(check.command) && { command: `${check.command} || true` }),
            ...(plan.separate && { separate: plan.separate }),
            name: uniqueName(check.name, plan.job.name),
            needs: [...needs],
          };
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

/** A job's commands, each with its `setting`. It holds no line, so that moving a step changes none. */
export function withSettings(
  plan: JobPlan,
  { services = [], toolchains = [] }: Pick<Check, 'services' | 'toolchains'>,
): JobPlan {
  const commands = plan.commands.map((command, index) => {
    const setting = digest([
      command.variables.filter((one) => !COSMETIC.test(one)),
      mayUseServices(command.check) ? services.map(({ written }) => written) : [],
      toolchains.flatMap(({ name, version }) => (version ? [name, version] : [])),
      plan.commands
        .slice(0, index)
        .filter((one) => !isJudged(one))
        .map(({ check }) => commandKey(check)),
    ]);
    return { ...command, check: { ...command.check, setting } };
  });
  return { ...plan, commands };
}
