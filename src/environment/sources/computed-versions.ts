import semver from 'semver';
import type { WantedToolchain } from '../../ecosystems/shared/toolchains.ts';
import type { Tree } from '../../ecosystems/shared/tree.ts';
import { formatOrigin, type Origin } from '../../text/origin.ts';
import { findToolchain } from '../toolchains/catalog.ts';
import { isOpen, mergeRequests } from '../toolchains/needs.ts';
import { readVersionFiles } from './version-files.ts';

const NAMES_MINIMUM = /msrv|(?<![a-z])(min(imum|imal)?|oldest|lowest)(?![a-z])/i;

/** Every leg of every job may ask, and reading them goes through all paths. */
const atRoot = new WeakMap<Tree, WantedToolchain[]>();

/**
 * The request of a set-up action whose version is known only as the workflow runs, from the outputs or variables in `names`. Such
 * a version is nearly always read from a file: it is the pinned one, or the manifest's minimum if its name says so. Any other is named.
 */
export function inferVersion(tree: Tree, name: string, names: string[], from: Origin): WantedToolchain[] {
  const stated = atRoot.get(tree) ?? readVersionFiles(tree, [''], true);
  atRoot.set(tree, stated);
  const toolchain = findToolchain(name);
  const own = stated.filter((one) => one.version && findToolchain(one.name) === toolchain);
  const ranges = own.filter(({ version = '' }) => isOpen(version));
  const asksMinimum = names.some((one) => NAMES_MINIMUM.test(one));
  if (!toolchain || (!asksMinimum && own.length > ranges.length)) return [{ name, from }];

  const range = mergeRequests([...ranges, { name }]).find((need) => need.toolchain === toolchain)?.range;
  const least = asksMinimum && range ? semver.minVersion(range) : null;
  if (least && least.version !== '0.0.0')
    return [{ name, version: [least.major, least.minor].slice(0, toolchain.lineLength ?? 1).join('.'), from }];
  const problem = `The version of ${toolchain.name} at ${formatOrigin(from)} is known only as the workflow runs, so its job may have run with another. Write it in a version file or under "toolchains:" in .github/agent.yml.`;
  return [
    { name, from },
    { name, from, problem },
  ];
}
