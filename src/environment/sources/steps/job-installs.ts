import type { RepositoryConfig } from '../../../config/repository.ts';
import { buildsChosen, packagesChosen } from '../../../ecosystems/calls.ts';
import type { Tree } from '../../../ecosystems/shared/tree.ts';
import { toArgv } from '../../commands.ts';
import type { Check, ToolchainRequest } from '../../parts.ts';
import { findToolchain } from '../../toolchains/catalog.ts';
import { inferVersion } from '../computed-versions.ts';
import { programsIn, readVersionFile, systemPackages } from '../version-files.ts';
import type { JobPlan } from './plan-job.ts';

/** What a job asks of an install and of its checkout, as far as its checks can tell one from another. Two jobs may agree or differ in each key. */
export interface JobInstall {
  /** By ecosystem and folder. */
  packages: Map<string, string>;
  /** The release line of each toolchain that an install is built for, by its name. */
  interpreter: Map<string, string>;
  /** How each build folder is configured. */
  builds: Map<string, string>;
}

const readsSource = ({ kind }: Check) => kind === 'lint' || kind === 'format';
/** These give the same result whichever interpreter installed them. */
const isSelfContained = ({ kind, command }: Check) =>
  kind === 'format' || /^(ruff|pre-commit|prek)$/.test(toArgv(command)[0] ?? '');

/** Reads a job's installs and set-up actions. What the configuration replaces is the same for all jobs, and is left out. */
export function readJobInstall(tree: Tree, config: RepositoryConfig, plan: JobPlan): JobInstall {
  const checks = plan.commands.flatMap(({ role, check }) => (role === 'check' ? check : []));
  const steps = checks.every(readsSource) ? [] : plan.commands.map(({ step }) => step);
  const configured = Object.keys(config.toolchains).map(findToolchain);
  const lines = (checks.every(isSelfContained) ? [] : jobToolchains(tree, plan)).flatMap(({ name, version = '' }) => {
    const toolchain = findToolchain(name);
    const [line] = /^\d+\.\d+/.exec(version) ?? [];
    return line && toolchain?.loadsLibraries && !configured.includes(toolchain) ? [[name, line] as const] : [];
  });
  return {
    packages: packagesChosen(tree, config.setup === undefined ? steps : []),
    interpreter: new Map(lines.toReversed()),
    builds: buildsChosen(tree, steps),
  };
}

/** Whether both have a key, with different values. */
export const differ = (one: Map<string, string>, other: Map<string, string>): boolean =>
  [...one].some(([key, value]) => (other.get(key) ?? value) !== value);

/** The toolchains that a job's set-up actions, system packages and commands ask for. */
export function jobToolchains(tree: Tree, { job, systemPackages: packages, commands }: JobPlan): ToolchainRequest[] {
  return [
    ...job.toolchains.flatMap(({ name, version, versionFile, computedFrom, file, line }) => {
      const from = { path: file, line };
      if (versionFile && !version) return readVersionFile(tree, name, versionFile);
      return computedFrom ? inferVersion(tree, name, computedFrom, from) : { name, version, from };
    }),
    ...packages.flatMap(({ names, from }) => systemPackages(names, from)),
    ...commands.flatMap(({ check }) => programsIn(check.command, check.from)),
  ];
}
