// Finds the toolchains whose version a change raises, and whether its tree still promises the old one.
import semver from 'semver';
import { isInside, parentFolder } from '../ecosystems/shared/folders.ts';
import type { Toolchain } from '../ecosystems/shared/toolchains.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import type { Environment } from './environment.ts';
import type { Check, ToolchainRequest } from './parts.ts';
import { toolchainRequests } from './requests.ts';
import { commandKey } from './sources/declared-checks.ts';
import { VERSION_FILES } from './sources/version-files.ts';
import { findToolchain, reportedName } from './toolchains/catalog.ts';
import { type Constraint, mergeRequests } from './toolchains/needs.ts';
import type { HostToolchains } from './toolchains.ts';

/** A toolchain of which a change asks for a later version than some check of the base ran with. */
export interface RaisedVersion {
  toolchain: Toolchain;
  old: string;
  wanted: Constraint;
  /** What still asks for the old version or an earlier one: a job that runs the same tests with it, or a version file. */
  promise?: { by: 'job' | 'file'; request: ToolchainRequest } | undefined;
}

/** The environments to compare. `used` is the part of the base's that judges the change, and `known` the whole. */
export type Environments = Record<'used' | 'known' | 'own', Environment>;

/** What another environment has for a check: the same step, or else the nearest thing to it. */
function twinIn({ checks }: Pick<Environment, 'checks'>, check: Check): Check | undefined {
  const inJob = checks.filter(({ job }) => job === check.job);
  const isSame = (other: Check) => commandKey(other) === commandKey(check);
  return inJob.find(isSame) ?? checks.find(isSame) ?? inJob.find(({ cwd }) => cwd === check.cwd) ?? inJob[0];
}

/** Makes the function that says which versions a check gets in an environment. */
function needsIn(environment: Environment) {
  const shared = toolchainRequests(environment);
  return (check: Check) => mergeRequests([...(twinIn(environment, check)?.toolchains ?? []), ...shared]);
}

/** Leaves out a toolchain whose version the change also lowers somewhere, since a break could hide behind that. */
export async function findRaisedVersions(
  { used, known, own }: Environments,
  found: HostToolchains['found'],
  head: Tree,
): Promise<RaisedVersion[]> {
  const [before, after] = [needsIn(known), needsIn(own)];
  const moves = used.checks.flatMap((check) => {
    const needs = before(check);
    return after(check).flatMap(({ toolchain, range, constraints }) => {
      const was = needs.find((one) => one.toolchain === toolchain)?.range;
      if (was === undefined || was === range) return [];
      const ran = semver.coerce(found.find(({ name }) => name === reportedName(toolchain))?.version);
      const old = ran && semver.satisfies(ran, was) ? ran : semver.minVersion(was);
      if (!old || semver.satisfies(old, range)) return [];
      const wanted = constraints.find((one) => one.range && semver.ltr(old, one.range));
      return { toolchain, old: old.version, wanted, cwd: check.cwd };
    });
  });
  const raised: RaisedVersion[] = [];
  for (const [toolchain, all] of Map.groupBy(moves, (one) => one.toolchain)) {
    const [first] = all;
    if (!first?.wanted || all.some(({ wanted }) => !wanted)) continue;
    const { old, wanted } = first;
    const isOld = (request: ToolchainRequest) => reaches(request, toolchain, old);
    const inJob = await findOldLeg(head, isOld);
    const inFile = own.toolchains.find(
      (one) => isWrittenDown(one, head) && all.some(({ cwd }) => isNear(one, cwd)) && isOld(one),
    );
    const promise = inJob
      ? ({ by: 'job', request: inJob } as const)
      : inFile && ({ by: 'file', request: inFile } as const);
    raised.push({ toolchain, old, wanted, promise });
  }
  return raised;
}

/** Whether a request admits a version of a toolchain, or an earlier one. Nothing if it names no version of it. */
function reaches({ name, version }: ToolchainRequest, toolchain: Toolchain, old: string): boolean | undefined {
  const { range = '*' } = mergeRequests([{ name, version }]).find((one) => one.toolchain === toolchain) ?? {};
  return range === '*' ? undefined : !semver.ltr(old, range);
}

/** Whether a version file states a request itself. The least version that some tool runs on is no promise of the repository's. */
function isWrittenDown({ from, version = '' }: ToolchainRequest, tree: Tree): boolean {
  const stated = /\d+(\.\d+)?/.exec(version)?.[0] ?? version;
  return from !== undefined && VERSION_FILES.test(from.path) && tree.text(from.path).includes(stated);
}

/** The old version, if some tests run with it as well as with a later one. An environment holds only one such leg. */
async function findOldLeg(head: Tree, isOld: (request: ToolchainRequest) => boolean | undefined) {
  const { listCiChecks } = await import('./sources/workflows/weakening/ci-checks.ts');
  const suites = listCiChecks(head).checks.filter(({ kind, effect }) => kind === 'test' && effect !== 'ignored');
  const groups = [
    ...Map.groupBy(suites, ({ file, line }) => `${file}:${line}`).values(),
    ...Map.groupBy(suites, ({ argv, cwd }) => JSON.stringify([argv, cwd])).values(),
  ];
  for (const group of groups) {
    const requests = group
      .flatMap(({ toolchains }) => toolchains)
      .map(({ name, version, file, line }) => ({ name, version, from: { path: file, line } }));
    const old = requests.find(isOld);
    if (old && requests.some((one) => isOld(one) === false)) return old;
  }
  return undefined;
}

/** The base's environment, with the versions of these toolchains that the change's own has for each check. */
export function withOwnVersions({ used, own }: Environments, toolchains: Toolchain[]): Environment {
  const isRaised = ({ name }: ToolchainRequest) => toolchains.some((one) => one === findToolchain(name));
  const swap = (old: ToolchainRequest[] = [], fresh: ToolchainRequest[] = []) => [
    ...fresh.filter(isRaised),
    ...old.filter((one) => !isRaised(one)),
  ];
  const follow = (check: Check): Check => {
    const twin = twinIn({ checks: [...own.checks, ...own.spare] }, check);
    return check.toolchains || twin?.toolchains
      ? { ...check, toolchains: swap(check.toolchains, twin?.toolchains) }
      : check;
  };
  const provided = swap(toolchainRequests(used), toolchainRequests(own));
  return { ...used, provided, checks: used.checks.map(follow), spare: used.spare.map(follow) };
}

/** A check with those of some versions that are written above or below its folder, unless its job names one. The same check if there are none. */
export function withFurtherVersions(check: Check, further: ToolchainRequest[]): Check {
  const { toolchains = [], cwd } = check;
  const isAlike = (one: ToolchainRequest) => (other: ToolchainRequest) =>
    findToolchain(one.name) === findToolchain(other.name);
  const ofJob = toolchains.filter(({ version, project }) => version && !project);
  const own = further.filter((one) => isNear(one, cwd) && !ofJob.some(isAlike(one)));
  return own.length > 0
    ? { ...check, toolchains: [...own, ...toolchains.filter((one) => !own.some(isAlike(one)))] }
    : check;
}

/** Whether the file that a request is written in lies above or below a folder. */
function isNear({ from }: ToolchainRequest, cwd: string): boolean {
  const folder = parentFolder(from?.path ?? '');
  return isInside(cwd, folder) || isInside(folder, cwd);
}
