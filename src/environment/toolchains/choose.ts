// Which version to take, of those that there are.
import semver, { type SemVer } from 'semver';
import type { Need } from './needs.ts';

/** What a version can be. Anything else, such as a pre-release, is never fetched. */
const RELEASE = /^\d{1,9}(\.\d{1,9}){0,3}$/;

const parse = (version: string): SemVer => semver.coerce(version, { loose: true }) ?? new semver.SemVer('0.0.0');

export const satisfies = (version: string, range: string): boolean => semver.satisfies(parse(version), range);

/**
 * The versions from best to worst. First come those that fit: of the preferred release line, or else of the line nearest
 * to it, the newest first. Then come the others by their distance, where a later one beats an earlier.
 */
export function rankVersions({ range, toolchain }: Pick<Need, 'range' | 'toolchain'>, versions: string[]): string[] {
  const least = semver.minVersion(range) ?? parse('0');
  const { preferred, lineLength = 1 } = toolchain;
  const line = ({ major, minor }: SemVer) => major * 1e4 + (lineLength === 2 ? minor : 0);
  const size = ({ major, minor, patch }: SemVer) => major * 1e8 + minor * 1e4 + patch;
  const score = (version: string): number[] => {
    const parsed = parse(version);
    if (semver.satisfies(parsed, range)) {
      if (!preferred || semver.satisfies(parsed, preferred)) return [0, 0, 0, -size(parsed)];
      return [0, 1, Math.abs(line(parsed) - line(parse(preferred))), -size(parsed)];
    }
    const distance = parsed.major !== least.major ? 3 : parsed.minor !== least.minor ? 2 : 1;
    const isEarlier = semver.lt(parsed, least);
    return isEarlier
      ? [distance, 1, 0, -size(parsed)]
      : [distance, 0, line(parsed), distance === 1 ? size(parsed) : parsed.minor * 1e4 - parsed.patch];
  };
  const compare = (one: number[], other: number[]) => one.map((part, at) => part - (other[at] ?? 0)).find(Boolean) ?? 0;
  return [...new Set(versions)]
    .filter((version) => RELEASE.test(version))
    .map((version) => ({ version, score: score(version) }))
    .sort((one, other) => compare(one.score, other.score))
    .map(({ version }) => version);
}

/**
 * The versions that are worth fetching, the best first. Where the host has one, they must be better than that and of
 * the major that is asked for.
 */
export function versionsToFetch(need: Pick<Need, 'range' | 'toolchain'>, listed: string[], onHost?: string): string[] {
  if (!onHost) return rankVersions(need, listed);
  const ranked = rankVersions(need, [onHost, ...listed]);
  const major = semver.minVersion(need.range)?.major;
  return ranked
    .slice(0, ranked.includes(onHost) ? ranked.indexOf(onHost) : undefined)
    .filter((version) => satisfies(version, need.range) || parse(version).major === major);
}

/** Whether a version that does not fit is a later one of the same release line, which should do all that the wanted one does. */
export function isCloseEnough({ range, toolchain }: Pick<Need, 'range' | 'toolchain'>, version: string): boolean {
  const least = semver.minVersion(range);
  return least !== null && satisfies(version, `${toolchain.lineLength === 2 ? '~' : '^'}${least}`);
}
