import { type LockedPackage, looseName, variableName } from '../ecosystems/shared/manifests.ts';
import { isWithin, satisfies, startsWithin, toRange } from '../ecosystems/shared/versions.ts';
import type { ChangedFile } from '../text/lines.ts';
import { fileName } from '../text/lines.ts';
import { type ChangedDependency, dependencyChanges, showSpec } from './dependencies.ts';
import { lockfileFormat, manifestFormat, parseRequest, resolvesManifest } from './manifests.ts';

/** What a maintainer read of a plan's packages. The prose names packages only if there is no list. */
export interface ShownPackages {
  packages: string[];
  prose: string[];
}

/** A package that a change asks for or locks otherwise than the approved plan gave it. */
export interface UnapprovedPackage {
  name: string;
  path: string | undefined;
  line?: number | undefined;
  /** How it differs from what was approved. Absent if the plan does not name it, or not its source. */
  detail?: string | undefined;
}

/** One place where a plan names a package. */
interface Mention {
  /** The entry or sentence that it stands in. */
  text: string;
  /** The version or source that follows the name, as written. */
  version?: string | undefined;
  source?: string | undefined;
  /** `version` in npm's notation. */
  range?: string | undefined;
}

/** A changed lockfile's packages, and those of them that the change brought. */
interface Lock {
  path: string;
  all: LockedPackage[];
  added: LockedPackage[];
}

const SIGN = String.raw`(?:===?|~[=>]?|\^|[<>!]=?|=)\s?`;
const NUMBER = String.raw`v?\d(?:[\w.+*-]*[\w*+])?`;
const CONSTRAINT = String.raw`(?:${SIGN})?${NUMBER}(?:(?:,\s?|\s)${SIGN}${NUMBER}|\s?\|\|\s?(?:${SIGN})?${NUMBER})*`;
/** What may stand between a name and its version: extras, marks and a few words. */
const FILLER = String.raw`(?:\[[\w,-]*\])?(?:[\s@:,("'\x60–—]|[=-]\s|\b(?:at|to|from|version|pinned|exactly|dev)\b){0,12}?`;
const VERSION_AFTER = new RegExp(
  String.raw`^${FILLER}(?:${CONSTRAINT}[\s\x60]+(?:to|->|→)[\s\x60]+)?(${CONSTRAINT})`,
  'i',
);
const SOURCE_AFTER = /^(?:\s?@\s?|\s+from\s+|\s?=>\s?)`?((?:[a-z+]+:|\.\.?\/|[\w.-]+\/)[^\s`]+)/;

const escaped = (text: string) => text.replace(/[^\w\s]/g, '\\$&');

/**
 * What in a change's manifests was not approved, whatever a lockfile will make of it. For use before anything is
 * fetched.
 */
export const unapprovedRequests = (shown: ShownPackages, files: ChangedFile[]): UnapprovedPackage[] =>
  dependencyChanges(files).flatMap((dependency) => judgeDependency(shown, dependency, undefined));

/** The packages of a change whose name, version or source, in a manifest or a lockfile, is not what was shown. */
export function unapprovedPackages(shown: ShownPackages, files: ChangedFile[]): UnapprovedPackage[] {
  const changed = dependencyChanges(files);
  const isEmpty = shown.packages.length + shown.prose.length === 0;
  const locks = isEmpty ? [] : files.filter(({ path }) => lockfileFormat(path)).map(readLock);
  const resolves = (lock: Lock, { flag }: ChangedDependency) => resolvesManifest(lock.path, flag.path ?? '');
  return [
    ...changed.flatMap((one) =>
      judgeDependency(
        shown,
        one,
        locks.filter((lock) => resolves(lock, one)),
      ),
    ),
    ...locks.flatMap((lock) =>
      judgeLock(
        shown,
        lock,
        changed.filter((one) => resolves(lock, one)),
      ),
    ),
  ];
}

function readLock({ path, before, after }: ChangedFile): Lock {
  const key = ({ name, version, elsewhere }: LockedPackage) => `${name} ${version} ${elsewhere}`;
  const read = (text: string) => lockfileFormat(path)?.read(text) ?? [];
  const known = new Set(read(before).map(key));
  const all = read(after);
  return { path, all, added: all.filter((entry) => !known.has(key(entry))) };
}

/** Without `locks`, a range passes if a lockfile could still hold it to the approved version. */
function judgeDependency(
  shown: ShownPackages,
  dependency: ChangedDependency,
  locks: Lock[] | undefined,
): UnapprovedPackage[] {
  const { name, specs, previous, flag } = dependency;
  const { path = '', line } = flag;
  if (name.startsWith(variableName(''))) {
    const isShown = (version: string) =>
      [...shown.packages, ...shown.prose].some((text) => holdsVersion(text, version));
    return specs.every(isShown) ? [] : [{ name, path, line }];
  }
  for (const spec of specs) {
    const { sources, packageName } = parseRequest(path, spec);
    const byPackage = packageName ? findMentions(shown, packageName, path, previous) : [];
    const mentions = byPackage.length > 0 ? byPackage : findMentions(shown, name, path, previous);
    const candidates = mentions.filter(({ text }) => sources.every((source) => holdsSource(text, source)));
    const details = candidates.map((mention) => difference(mention, dependency, spec, locks));
    if (!details.includes(undefined)) return [{ name, path, line, detail: details[0] }];
  }
  return [];
}

/** How one entry of a manifest differs from one mention of its package, if it does. */
function difference(
  mention: Mention,
  { name, specs, flag: { path = '' } }: ChangedDependency,
  spec: string,
  locks: Lock[] | undefined,
): string | undefined {
  const { range, inherited, sources } = parseRequest(path, spec);
  const asked = `${describe(name, mention)}, but ${fileName(path)} asks for ${showSpec(spec)}`;
  if (mention.source) {
    // uv gives a package's source in an entry of its own, beside a bare requirement.
    const isBare = spec === '' && specs.some((other) => parseRequest(path, other).sources.length > 0);
    return isBare || sources.some((source) => holdsSource(mention.source ?? '', source)) ? undefined : asked;
  }
  const approved = mention.range;
  if (sources.length > 0 && !range) return undefined;
  if (isCommitIn(spec, mention)) return undefined;
  if (range && isExcluded(range, mention)) return asked;
  const isPinned = !approved || inherited || (range !== undefined && isWithin(range, approved));
  if (!isPinned && !(range && startsWithin(range, approved))) return asked;
  if (!locks) return undefined;

  const resolved = locks.flatMap((lock) => resolutions(lock, name, path, spec));
  if (sources.length > 0) {
    const isHeld =
      resolved.length > 0 && resolved.every((entry) => isApproved({ ...entry, elsewhere: false }, mention));
    return isPinned || isHeld ? undefined : asked;
  }
  // A workspace's own package is linked, and a source may be another entry's to give.
  const mayBeLocal = !approved && (inherited || range === '*' || spec.startsWith('workspace:'));
  const stray = resolved.find((entry) => !(mayBeLocal && entry.elsewhere) && !isApproved(entry, mention));
  if (stray) return lockedOtherwise(stray, mention);
  return isPinned || resolved.length > 0 ? undefined : `${asked}, and no lockfile holds it to that version`;
}

/** The entries that may answer a manifest's. In a workspace, others of that name answer other manifests. */
function resolutions({ all, added }: Lock, name: string, manifest: string, spec: string): LockedPackage[] {
  const { range = '*' } = parseRequest(manifest, spec);
  const named = all.filter((entry) => isSameName(entry.name, name, manifest) && (entry.specs?.includes(spec) ?? true));
  const likely = named.filter((entry) => added.includes(entry) || satisfies(entry.version, range));
  return likely.length > 0 ? likely : named;
}

/** A lockfile can move one of the plan's packages while its entry in the manifest stays as it was. */
function judgeLock(shown: ShownPackages, { path, added }: Lock, judged: ChangedDependency[]): UnapprovedPackage[] {
  const manifest = lockfileFormat(path)?.manifests[0] ?? '';
  return added.flatMap((entry) => {
    if (judged.some(({ name }) => isSameName(name, entry.name, manifest))) return [];
    const mentions = findMentions(shown, entry.name, manifest, []).filter(
      ({ range }) => range || shown.packages.length > 0,
    );
    const [first] = mentions;
    if (!first || mentions.some((mention) => mention.source || isApproved(entry, mention))) return [];
    return { name: entry.name, path, detail: lockedOtherwise(entry, first) };
  });
}

const isApproved = ({ version, elsewhere }: LockedPackage, mention: Mention) =>
  !elsewhere && (!mention.range || satisfies(version, mention.range)) && !isExcluded(version, mention);

/** Whether the plan rules a version out with `!=`, which its range leaves aside. */
const isExcluded = (version: string, mention: Mention) =>
  [...(mention.version ?? '').matchAll(/!=\s?([^\s,|]+)/g)].some(
    ([, excluded = '']) => /^v?\d\S*$/.test(version) && satisfies(version, toRange(excluded, 'exact') ?? '<0.0.0-0'),
  );

/** Whether the plan gives a commit, and the spec is the version that is made of that commit's date and id. */
const isCommitIn = (spec: string, { version = '' }: Mention) =>
  /^[\da-f]{7,40}$/.test(version) &&
  (/\d{14}-([\da-f]{12})$/.exec(spec)?.[1]?.startsWith(version.slice(0, 12)) ?? false);

const holdsVersion = (text: string, version: string) =>
  new RegExp(String.raw`(?<![\d.])${escaped(version)}(?![.-]?\w)`).test(text);

const describe = (name: string, { version, source }: Mention) =>
  `the plan gives ${[name, version ?? source].flatMap((part) => (part ? showSpec(part) : [])).join(' ')}`;

const lockedOtherwise = ({ name, version, elsewhere }: LockedPackage, mention: Mention) =>
  `${describe(name, mention)}, but the lockfile resolves it to ${elsewhere ? 'another source' : showSpec(version)}`;

const isSameName = (one: string, other: string, manifest: string) =>
  manifestFormat(manifest)?.looseNames ? looseName(one) === looseName(other) : one === other;

/** Whether `text` gives this whole source. A part of it, such as an address without its commit, is another source. */
const holdsSource = (text: string, source: string) =>
  new RegExp(String.raw`(?<![\w./:+-])${escaped(source)}(?=$|[\s"'\x60),;]|\.(\s|$)|:\d)`).test(text);

/**
 * Where a plan names a package. Mentions that give a version or source outrank those that do not, and the list
 * outranks the prose. `previous` is what the manifest had, which prose often names as the version to get away from.
 */
function findMentions(
  { packages, prose }: ShownPackages,
  name: string,
  manifest: string,
  previous: string[],
): Mention[] {
  const isSpecific = ({ version, source }: Mention) => Boolean(version ?? source);
  const listed = packages.flatMap((text) => mentionsIn(text, name, manifest, true));
  if (listed.some(isSpecific)) return listed.filter(isSpecific);
  if (packages.length > 0 && listed.length === 0) return [];
  const isOld = ({ range }: Mention) =>
    previous.some((spec) => range && startsWithin(parseRequest(manifest, spec).range ?? '*', range));
  const told = prose.flatMap((text) => mentionsIn(text, name, manifest, false));
  const versioned = told.filter((mention) => mention.range && !isOld(mention));
  if (versioned.length > 0) return versioned;
  return listed.length > 0 ? listed : told.map(({ text }) => ({ text }));
}

function mentionsIn(text: string, name: string, manifest: string, isListed: boolean): Mention[] {
  const [artifact = '', ...groups] = name.split(':').reverse();
  if (!groups.every((group) => holdsWord(text, group))) return [];
  const pattern = manifestFormat(manifest)?.looseNames
    ? artifact.split(/[._-]/).map(escaped).join('[._-]')
    : escaped(artifact);
  return [...text.matchAll(wordPattern(pattern))].map(({ 0: found, index }) => {
    const after = text.slice(index + found.length);
    const source = SOURCE_AFTER.exec(after)?.[1]?.replace(/[.,;)]+$/, '');
    if (source) return { text, source };
    const [whole = '', version] = VERSION_AFTER.exec(after) ?? [];
    // In prose, "tiny 3 times" and "tiny 2.0 needs a newer Node" choose no version.
    if (!version || (!isListed && /^[\s,(]+\d+(\.\d+)?$/.test(whole))) return { text };
    const isCompatible = manifestFormat(manifest)?.shortIsCompatible && /^\d+(\.\d+)?$/.test(version);
    // A version that cannot be read admits nothing.
    return { text, version, range: toRange(version, isCompatible ? 'compatible' : 'prefix') ?? '<0.0.0-0' };
  });
}

/** Matches a whole name, but not the target of an alias. */
const wordPattern = (pattern: string) => new RegExp(String.raw`(?<![\w@./-]|npm:)${pattern}(?![./-]*\w)`, 'gi');
const holdsWord = (text: string, word: string) => wordPattern(escaped(word)).test(text);
