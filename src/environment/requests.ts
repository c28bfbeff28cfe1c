import type { Environment } from './environment.ts';
import type { Check, ToolchainRequest } from './parts.ts';
import { programsIn } from './sources/version-files.ts';
import { findToolchain } from './toolchains/catalog.ts';

/** Every toolchain that an environment's set-up, checks and services need, in order of precedence and each once. */
export function toolchainRequests(environment: Environment): ToolchainRequest[] {
  const { provided, checks, spare, link, toolchains, services, projects } = environment;
  if (provided) return provided;
  const servers = [...checks.flatMap((check) => check.services ?? []), ...services];
  const all = [
    ...checks.flatMap((check) => check.toolchains ?? []),
    ...toolchains,
    ...servers.flatMap((service) => service.toolchains ?? []),
    ...projects.flatMap(({ toolchains, from }) => toolchains.map(({ name }) => ({ name, from }))),
    ...[...link, ...checks, ...spare].flatMap(({ command }) => programsIn(command)),
  ];
  const key = ({ name, version, versionOnly }: ToolchainRequest) => [name, version, versionOnly].join('\0');
  return [...Map.groupBy(all, key).values()].flatMap(([first]) => first ?? []);
}

/** The versions that a check's job and services ask for where the environment has chosen others. */
export function ownVersions(
  { toolchains = [], services = [] }: Check,
  requests: ToolchainRequest[],
): ToolchainRequest[] {
  const chosen = (name: string) => requests.find((one) => one.name === name && one.version)?.version;
  const own = [...toolchains, ...services.flatMap((service) => service.toolchains ?? [])];
  const isFirst = (request: ToolchainRequest) => own.find(({ name }) => name === request.name) === request;
  // All jobs share one install, whose packages are built for one interpreter.
  return own
    .filter((request) => isFirst(request) && !findToolchain(request.name)?.loadsLibraries)
    .filter(({ name, version }) => version && version !== chosen(name));
}
