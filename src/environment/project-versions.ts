// The projects of one repository may pin different versions of a toolchain. Each then gets its own.
import semver from 'semver';
import { nearest } from '../ecosystems/shared/folders.ts';
import type { Project } from '../ecosystems/shared/project.ts';
import type { Toolchain } from '../ecosystems/shared/toolchains.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import type { Check, ToolchainRequest } from './parts.ts';
import { readVersionFiles } from './sources/version-files.ts';
import { findToolchain } from './toolchains/catalog.ts';
import { mergeRequests } from './toolchains/needs.ts';

/**
 * Makes the function that gives a check the versions which its project's own files state, for each toolchain of which no one
 * version suits all projects. `shared` is what they would all get. `isDecided` is whether a source that goes before version files names one.
 */
export function projectVersions(
  tree: Tree,
  projects: Project[],
  shared: ToolchainRequest[],
  isDecided: (toolchain: Toolchain, project: Project) => boolean,
): (check: Check) => Check {
  const stated = (projects.length > 1 ? projects : []).flatMap((project) => {
    const inFiles = readVersionFiles(tree, [project.dir], true).filter(({ version }) => version);
    return [...new Set(project.toolchains.flatMap(({ name }) => findToolchain(name) ?? []))].flatMap((toolchain) => {
      const own = isDecided(toolchain, project) ? [] : inFiles.filter(({ name }) => findToolchain(name) === toolchain);
      return { toolchain, dir: project.dir, requests: own.map((request) => ({ ...request, project: project.name })) };
    });
  });
  const disputed = [...Map.groupBy(stated, ({ toolchain }) => toolchain)].filter(([toolchain, all]) =>
    all.some(({ requests }) => !semver.subset(rangeFor(toolchain, shared), rangeFor(toolchain, requests))),
  );
  return (check) => {
    const own = disputed.flatMap(([, all]) => nearest(all, check.cwd)?.requests ?? []);
    return own.length > 0 ? { ...check, toolchains: [...(check.toolchains ?? []), ...own] } : check;
  };
}

const rangeFor = (toolchain: Toolchain, requests: ToolchainRequest[]): string =>
  mergeRequests([...requests, { name: toolchain.name }]).find((need) => need.toolchain === toolchain)?.range ?? '*';
