// Merges what a repository's sources ask for into one need for each toolchain.
import semver from 'semver';
import { VERSION_SYNTAX } from '../../config/toolchains.ts';
import type { Toolchain, WantedToolchain } from '../../ecosystems/shared/toolchains.ts';
import { toRange } from '../../ecosystems/shared/versions.ts';
import { formatOrigin, type Origin } from '../../text/origin.ts';
import { findToolchain, TOOLCHAINS } from './catalog.ts';

/** Each range that narrows a need can multiply its alternatives. */
const MAX_CONSTRAINTS = 8;
const MAX_ALTERNATIVES = 32;

/** One version that a repository has written down. */
export interface Constraint {
  written: string;
  /** In npm's notation. Absent for a word that names a kind of build, such as `nightly`. */
  range: string | undefined;
  from: Origin | undefined;
}

/** A toolchain that must be there. */
export interface Need {
  toolchain: Toolchain;
  /** The versions that would do. */
  range: string;
  /** What `range` was made from, the one that decides first. */
  constraints: Constraint[];
  from: Origin | undefined;
}

/** Whether a version leaves a choice of release lines, as `>=18` does and `18` does not. */
export const isOpen = (version: string): boolean => /[<>^~|]|^\*$/.test(version);

/**
 * The first version of a toolchain decides. A later open range narrows it where the two agree, and any other later
 * version is passed over. Names that are not in the catalog are left out.
 */
export function mergeRequests(requests: WantedToolchain[]): Need[] {
  const named = Map.groupBy(
    requests.filter(({ problem }) => !problem),
    ({ name }) => findToolchain(name),
  );
  const asked = new Map<Toolchain | undefined, Origin | undefined>();
  for (const toolchain of TOOLCHAINS.toReversed()) {
    const request = named.get(toolchain)?.find(({ versionOnly }) => !versionOnly);
    if (request) asked.set(toolchain, request.from);
    if (!asked.has(toolchain)) continue;
    for (const name of toolchain.needs ?? []) asked.set(findToolchain(name), asked.get(toolchain));
  }
  return TOOLCHAINS.filter((toolchain) => asked.has(toolchain)).map((toolchain) => ({
    toolchain,
    ...narrow(toolchain, named.get(toolchain) ?? []),
    from: asked.get(toolchain),
  }));
}

function narrow(toolchain: Toolchain, requests: WantedToolchain[]): Pick<Need, 'range' | 'constraints'> {
  const all = requests.flatMap((request) => toConstraint(toolchain, request) ?? []);
  // `stable` leaves the choice to whatever says more.
  const [first = all[0], ...later] = all.filter(({ range }) => range !== '*');
  if (!first?.range) return { range: '*', constraints: first ? [first] : [] };
  let [range, constraints] = [first.range, [first]];
  for (const next of later) {
    if (!next.range || !isOpen(next.written) || constraints.length >= MAX_CONSTRAINTS) continue;
    if (constraints.some((known) => known.range === next.range)) continue;
    const both = intersect(range, next.range);
    if (both) [range, constraints] = [both, [...constraints, next]];
    else if (toolchain.enforcesMinimum && isAbove(next.range, range)) [range, constraints] = [next.range, [next]];
  }
  return { range, constraints };
}

function toConstraint({ normalize }: Toolchain, { version, from }: WantedToolchain): Constraint | undefined {
  const written = version?.trim();
  if (!written || !VERSION_SYNTAX.test(written)) return undefined;
  const plain = normalize?.(written.toLowerCase()) ?? written.toLowerCase();
  if (/^(latest|stable|current|system|default|any)$/.test(plain)) return { written, range: '*', from };
  // npm's reading of `~=3.10` and `~> 3.1` is narrower than their own languages'.
  const range = (/~[=>]/.test(plain) ? undefined : semver.validRange(plain)) ?? toRange(plain, 'prefix');
  return { written, range, from };
}

/** The versions that are in both ranges, if any are. */
export function intersect(one: string, other: string): string | undefined {
  const alternatives = (range: string) => new semver.Range(range).set.map((all) => all.join(' ') || '*');
  const both = alternatives(one).flatMap((left) =>
    alternatives(other).flatMap((right) => (semver.minVersion(`${left} ${right}`) ? `${left} ${right}` : [])),
  );
  return both.slice(0, MAX_ALTERNATIVES).join(' || ') || undefined;
}

function isAbove(range: string, other: string): boolean {
  const least = semver.minVersion(range);
  return least !== null && semver.gtr(least, other);
}

/** A sentence for each request that could not be read. It never repeats a version, which may hold anything. */
export function unreadableRequests(requests: WantedToolchain[]): string[] {
  const sentences = requests.flatMap(({ name, version, from, problem }) => {
    if (problem) return problem;
    const toolchain = findToolchain(name);
    if (!toolchain || !version?.trim() || VERSION_SYNTAX.test(version.trim())) return [];
    return `What ${from ? formatOrigin(from) : 'the repository'} gives for ${toolchain.name} is not a version, so it was passed over.`;
  });
  return [...new Set(sentences)];
}
