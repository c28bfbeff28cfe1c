import { isDeepStrictEqual } from 'node:util';
import { asObject, asText, type ContextObject, type ContextValue, isObject, partlyKnown } from './expressions.ts';
import type { WorkflowPlace } from './jobs.ts';
import { MAX_MATRIX_LEGS, UnreadableFile } from './limits.ts';
import { isKnown } from './placeholders.ts';

/** Before `exclude`, a matrix may be this many times larger than GitHub lets it end up. */
const MAX_EXCLUDED_SHARE = 8;

const PART_KEY = /shard|group|split|chunk|part|index|slice|batch|package|project|dir|folder|path|module|crate|suite/i;
const VERSION_KEY = /version|^(os|runs?[-_]on|arch|distro|toolchain)$/i;
const VERSION = /\d\.[\dx*]|^[~^<>=]+ ?\d|^[a-z]{2,7}-?\d{2,3}t?$|^(old)?stable$|^(lts|latest|current|msrv)\b/i;
const PLATFORM = /\b(ubuntu|linux|windows|macos|darwin|x86(_64)?|x64|amd64|i686|aarch64|arm(64|v\d\w*)?|wasm32)\b/i;
const UNSTABLE =
  /nightly|beta|alpha|canary|experimental|preview|pypy|graal|jruby|truffle|\b(dev|head|tip|next|main|master|ea|rc)\b|\d(t|(a|b|rc)\d+)\b|\b(arm(64|v\d\w*)?|aarch64|i686|x86|wasm32|musl|windows|darwin|macos)\b/i;

/** Every leg of an evaluated `strategy`, by GitHub's rules for `exclude` and `include`. */
export function expandMatrix(strategy: ContextValue, { file, line }: WorkflowPlace): ContextObject[] {
  const matrix = isObject(strategy) ? strategy.matrix : strategy;
  if (typeof matrix === 'string') return [partlyKnown('matrix')];
  const { include, exclude, ...axes } = asObject(matrix);
  const [includes = [], excludes = []] = [include, exclude].map((list) => [list].flat().filter(isObject));
  const tooLarge = new UnreadableFile(`has a matrix of more than ${MAX_MATRIX_LEGS} legs`, file, line);
  const size = Object.values(axes).reduce<number>((product, values) => product * ([values].flat().length || 1), 1);
  if (Math.max(size / MAX_EXCLUDED_SHARE, includes.length, excludes.length) > MAX_MATRIX_LEGS) throw tooLarge;

  let product: [string, ContextValue][][] = Object.keys(axes).length > 0 ? [[]] : [];
  for (const [key, values] of Object.entries(axes)) {
    const choices = Array.isArray(values) ? values : [values];
    product = product.flatMap((leg) => choices.map((value) => [...leg, [key, value]] as typeof leg));
  }
  const legs: ContextObject[] = product
    .map((leg) => Object.fromEntries(leg))
    .filter((leg) => !excludes.some((one) => contains(leg, one)));
  const added = includes.filter((extra) => {
    const fits = (leg: ContextObject) =>
      Object.entries(extra).every(([key, value]) => !Object.hasOwn(axes, key) || contains(leg[key], value));
    return legs.filter(fits).map((leg) => Object.assign(leg, extra)).length === 0;
  });
  if (legs.length + added.length > MAX_MATRIX_LEGS) throw tooLarge;
  if (legs.length + added.length > 0) return [...legs, ...added];
  return [typeof include === 'string' ? partlyKnown('matrix') : {}];
}

const contains = (whole: ContextValue | undefined, part: ContextValue): boolean =>
  isObject(part)
    ? Object.entries(part).every(([key, value]) => contains(asObject(whole)[key], value))
    : isDeepStrictEqual(whole, part) || (typeof part !== 'object' && asText(whole) === asText(part));

/** A leg's scalars, each with the path of keys to it. */
function scalars(value: ContextValue, key = ''): [key: string, value: string][] {
  if (value === null || typeof value !== 'object') return [[key, asText(value)]];
  return Object.entries(value).flatMap(([inner, one]) => scalars(one, key ? `${key}.${inner}` : inner));
}

/**
 * The values that say what a leg does, as opposed to the versions and the platform on which it does that. Legs that
 * agree in these are one check.
 */
export function distinguishingValues(
  leg: ContextObject,
  holdsVersions: (key: string) => boolean,
  isFolder: (path: string) => boolean,
): [key: string, value: string][] {
  return scalars(leg).filter(([path, value]) => {
    const key = path.split('.').findLast((part) => /^\D/.test(part)) ?? path;
    if (value === '' || value === 'false' || !isKnown(value)) return false;
    if (isFolder(value)) return true;
    if (VERSION_KEY.test(key) || holdsVersions(key)) return false;
    if (PART_KEY.test(key) || /\s|^-|\//.test(value)) return true;
    const isMajor = /^\d+$/.test(value) && Number(value) >= 8;
    return !isMajor && !VERSION.test(value) && !PLATFORM.test(value) && !/^(nightly|beta|canary|next)$/.test(value);
  });
}

/** The keys that have only numbers for values, some with a dot. */
export function numberedKeys(legs: ContextObject[]): string[] {
  const byKey = Map.groupBy(
    legs.flatMap((leg) => scalars(leg)),
    ([key]) => key,
  );
  return [...byKey].flatMap(([key, pairs]) => {
    const values = pairs.map(([, value]) => value);
    return values.every((value) => /^[\d.x]+$/.test(value)) && values.some((value) => value.includes('.')) ? key : [];
  });
}

/** Whether a leg tries something that is not released, or not the usual. */
export const isUnusual = (leg: ContextObject): boolean =>
  scalars(leg).some(([key, value]) => UNSTABLE.test(value === 'true' ? key : value));

/** Orders legs with the usual ones first, and then the newest. Words such as `stable` come after any number, and so count as newer. */
export function byPreference(a: ContextObject, b: ContextObject): number {
  const others = new Map(scalars(b));
  const orders = scalars(a).map(([key, value]) =>
    others.has(key) ? (others.get(key) ?? '').localeCompare(value, 'en', { numeric: true }) : 0,
  );
  return Number(isUnusual(a)) - Number(isUnusual(b)) || (orders.find((order) => order !== 0) ?? 0);
}
