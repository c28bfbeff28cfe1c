import semver from 'semver';

/** What a manifest's entry asks for. */
export interface VersionRequest {
  /** In npm's notation. Absent if it cannot be read, as for a tag such as `latest`. */
  range?: string | undefined;
  /** Whether another entry, such as a workspace's, sets the version. */
  inherited?: boolean;
  /** What it takes in place of the registry's package of that name: an address, a folder, an alias. */
  sources: string[];
  /** The package's real name, where the entry's name is only the manifest's own label for it. */
  packageName?: string;
}

/** What a version with no operator means: itself, all that begin with it, or all that are compatible with it. */
type BareVersion = 'exact' | 'prefix' | 'compatible';

const COMPARATOR = /(===?|~[=>]?|\^|[<>!]=?|=)?\s*v?(\d[\w.+*-]*|\*)/g;

/** Any ecosystem's version as a semantic one. What follows the third number stays distinct, as a pre-release. */
function toSemver(version: string): string | undefined {
  const plain = version.replace(/\+.*|[.-](final|release|ga)$/i, '');
  const [, major, minor = 0, patch = 0, rest = ''] = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(.*)$/.exec(plain) ?? [];
  const suffix = rest.replace(/^(\.0)+$|^[._-]/, '').replace(/_/g, '-');
  const label = /^\.\d/.test(rest) && suffix ? `post.${suffix}` : suffix;
  return semver.valid(`${[major, minor, patch].map(Number).join('.')}${label && `-${label}`}`, true) ?? undefined;
}

/** A version constraint of npm, Python, Cargo, Go, Gradle or Bundler, in npm's notation. */
export function toRange(constraint: string, bare: BareVersion): string | undefined {
  if (/[^\s,|]/.test(constraint.replace(COMPARATOR, ''))) return undefined;
  const alternatives = constraint
    .split('||')
    .map((part) =>
      [...part.matchAll(COMPARATOR)].map(([, sign = '', version = '']) => comparator(sign, version, bare)),
    );
  if (alternatives.flat().includes(undefined)) return undefined;
  return semver.validRange(alternatives.map((parts) => parts.join(' ')).join(' || ')) ?? undefined;
}

function comparator(sign: string, written: string, bare: BareVersion): string | undefined {
  // Leaving an exclusion out can only widen what a manifest is taken to ask for.
  if (sign === '!=' || written === '*') return '*';
  const stem = written.replace(/(\.[*x+])+$/, '');
  const version = toSemver(stem);
  if (!version) return undefined;
  const numbers = /^\d+(\.\d+)*/.exec(stem)?.[0].split('.').map(Number) ?? [];
  const short = /^\d+(\.\d+)?$/.test(stem) ? numbers.join('.') : version;
  if (sign === '^' || sign === '~') return sign + short;
  if (sign === '~=' || sign === '~>') return numbers.length < 3 ? `>=${version} ${numbers[0]}.x` : `~${version}`;
  if (sign === '<') return version.includes('-') ? `<${version}` : `<${version}-0`;
  if (/^[<>]/.test(sign)) return sign + version;
  if (stem !== written) return short;
  return sign ? version : { exact: version, prefix: short, compatible: `^${short}` }[bare];
}

/** A post-release or a fourth number comes after its three numbers, so it counts as those in a range that names none. */
export function satisfies(version: string, range: string): boolean {
  const exact = toSemver(version) ?? '';
  const compared = semver.valid(range) || range.includes('-post') ? exact : exact.replace(/-post.*/, '');
  return semver.satisfies(compared, range, { includePrerelease: true });
}

/** Whether every version that `range` admits is in `outer`. */
export const isWithin = (range: string, outer: string): boolean =>
  semver.valid(range) ? satisfies(range, outer) : semver.subset(range, outer);

/** Whether `range` is one span that begins in `outer`, as what a package manager writes for a version does. */
export const startsWithin = (range: string, outer: string): boolean =>
  !range.includes('||') && satisfies(semver.minVersion(range)?.version ?? '', outer);

/** Reads an entry that is either a source, such as an address or a folder, or a constraint whose bare version is exact. */
export function plainRequest(spec: string): VersionRequest {
  if (/\/|^[a-z+]+:|^[@.]|^\[\{/.test(spec)) return { sources: [spec.replace(/^[@=]/, '')] };
  return { range: toRange(spec.replace(/^\((.*)\)$/, '$1'), 'exact'), sources: [] };
}
