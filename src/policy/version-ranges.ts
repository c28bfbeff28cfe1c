import semver from 'semver';
import { isTable, parseDocument } from '../text/document.ts';
import { fileName } from '../text/lines.ts';

/** What a manifest's entry asks for. */
export interface VersionRequest {
  /** In npm's notation. Absent if it cannot be read, as for a tag such as `latest`. */
  range?: string | undefined;
  /** Whether another entry, such as a workspace's, sets the version. */
  inherited?: boolean;
  /** What it takes in place of the registry's package of that name: an address, a folder, an alias. */
  sources: string[];
}

/** What a version with no operator means: itself, all that begin with it, or all that are compatible with it. */
type BareVersion = 'exact' | 'prefix' | 'compatible';

const COMPARATOR = /(===?|~[=>]?|\^|[<>!]=?|=)?\s*v?(\d[\w.+*-]*|\*)/g;
const SOURCE_KEYS = ['git', 'rev', 'ref', 'tag', 'branch', 'path', 'file', 'url', 'source', 'index', 'subdirectory'];

/** Any ecosystem's version as a semantic one. What follows the third number becomes a pre-release, so it stays distinct. */
export function toSemver(version: string): string | undefined {
  const plain = version.replace(/\+.*|[.-](final|release|ga)$/i, '');
  const [, major, minor = 0, patch = 0, rest = ''] = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(.*)$/.exec(plain) ?? [];
  const suffix = rest.replace(/^(\.0)+$|^[._-]/, '').replace(/_/g, '-');
  return semver.valid(`${[major, minor, patch].map(Number).join('.')}${suffix && `-${suffix}`}`, true) ?? undefined;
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

export const satisfies = (version: string, range: string): boolean =>
  semver.satisfies(toSemver(version) ?? '', range, { includePrerelease: true });

/** Whether every version that `range` admits is in `outer`. */
export const isWithin = (range: string, outer: string): boolean =>
  semver.valid(range) ? satisfies(range, outer) : semver.subset(range, outer);

/** Whether `range` is one span that begins in `outer`, as what a package manager writes for a version does. */
export const startsWithin = (range: string, outer: string): boolean =>
  !range.includes('||') && satisfies(semver.minVersion(range)?.version ?? '', outer);

/** Reads a `spec` as `requirementsOf` gives it for the manifest at `path`. */
export function parseRequest(path: string, spec: string): VersionRequest {
  const name = fileName(path);
  if (/^(package\.json|pnpm-workspace\.yaml)$/.test(name)) return npmRequest(spec.replace(/^["']|["']$/g, ''));
  if (name === 'Cargo.toml') return cargoRequest(spec);
  if (name === 'Gemfile') return gemRequest(spec.replace(/\s#.*/, ''));
  if (name.endsWith('.versions.toml')) return catalogRequest(spec);
  if (/^go\.(mod|work)$/.test(name) && spec.includes('=>'))
    return { sources: spec.replace(/.*=>\s*/, '').split(/\s+/) };
  if (spec.startsWith('{')) return tableRequest(spec);
  // Python's extras and markers say nothing of the version.
  const plain = spec.replace(/^\[[a-z][\w,.-]*\]/i, '').replace(/;[^/]*$/, '');
  if (/\/|^[a-z+]+:|^[@.]|^\[\{/.test(plain)) return { sources: [plain.replace(/^[@=]/, '')] };
  return { range: toRange(plain.replace(/^\((.*)\)$/, '$1'), 'exact'), sources: [] };
}

function npmRequest(spec: string): VersionRequest {
  if (/^(catalog:|\$)/.test(spec)) return { inherited: true, sources: [] };
  if (/\/|^(?!workspace:)[a-z+]+:|^[@.{]|\.(tgz|tar|tar\.gz)$/.test(spec)) return { sources: [spec] };
  return { range: semver.validRange(spec) ?? undefined, sources: [] };
}

/** Of Cargo's tables only the values are kept, so a source is any word that is no part of a version. */
function cargoRequest(spec: string): VersionRequest {
  const words = spec.split(' ').filter(Boolean);
  const first = words.findIndex((word) => !/^[\d^~=<>*]/.test(word));
  if (first >= 0) return { sources: words.slice(first) };
  return spec ? { range: toRange(spec, 'compatible'), sources: [] } : { inherited: true, sources: [] };
}

function gemRequest(spec: string): VersionRequest {
  const options = spec.matchAll(/\b(?:git|github|gist|path|source|ref|tag|branch)(?::|\s*=>)\s*["']?([^"',\s]+)/g);
  const constraints = spec.match(/(?<=(?:^|,)\s*["'])[\d~<>=!][^"']*/g) ?? [];
  return { range: toRange(constraints.join(), 'exact'), sources: [...options].map(([, source = '']) => source) };
}

const readTable = (spec: string) => parseDocument('spec.json', spec) ?? {};

/** An entry of Poetry, Pipenv or uv that is written as a table. */
function tableRequest(spec: string): VersionRequest {
  const table = readTable(spec);
  return {
    range: typeof table.version === 'string' ? toRange(table.version, 'exact') : undefined,
    sources: SOURCE_KEYS.flatMap((key) => (key in table ? String(table[key]) : [])),
  };
}

/** A name in Gradle's catalog is only an alias, so the module that it stands for is its source. */
function catalogRequest(spec: string): VersionRequest {
  if (!spec.startsWith('{')) {
    const parts = spec.split(':');
    const range = /^\d/.test(parts.at(-1) ?? '') ? toRange(parts.pop() ?? '', 'exact') : undefined;
    return { range, sources: parts.length > 0 ? [parts.join(':')] : [] };
  }
  const { group, name, id, module = id ?? (group && `${group}:${name}`), version } = readTable(spec);
  return {
    range: typeof version === 'string' ? toRange(version, 'exact') : undefined,
    inherited: isTable(version) && 'ref' in version,
    sources: module ? [String(module)] : [],
  };
}
