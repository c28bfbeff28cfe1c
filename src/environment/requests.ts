import type { Project } from '../ecosystems/shared/project.ts';
import type { Environment } from './environment.ts';
import type { Check, ToolchainRequest } from './parts.ts';
import { programsIn } from './sources/version-files.ts';
import { findToolchain } from './toolchains/catalog.ts';

/** Every toolchain that an environment's set-up, checks and services need, in order of precedence and each once. */
export function toolchainRequests(environment: Environment): ToolchainRequest[] {
  const { provided, checks, spare, link, toolchains, services, projects, separate = {} } = environment;
  if (provided) return provided;
  const servers = [...checks.flatMap((check) => check.services ?? []), ...services];
  const ofChecks = (separation: Check['separate']) =>
    suitesFirst(checks.filter(({ separate }) => separate === separation));
  const installed = [projects, ...Object.values(separate).map((own) => own.projects)].flat();
  const all = [
    ...ofChecks(undefined),
    ...ofChecks('interpreter'),
    ...toolchains,
    ...ofChecks('packages'),
    ...ofChecks('build'),
    ...servers.flatMap((service) => service.toolchains ?? []),
    ...installed.flatMap(({ toolchains, from }) => toolchains.map(({ name }) => ({ name, from }))),
    ...[...link, ...checks, ...spare].flatMap(({ command }) => programsIn(command)),
    ...checks.flatMap(impliedByRunner),
  ];
  const key = ({ name, version, versionOnly, problem }: ToolchainRequest) =>
    [name, version, versionOnly, problem].join('\0');
  return [...Map.groupBy(all, key).values()].flatMap(([first]) => first ?? []);
}

/** The versions that a workflow's step may take for granted. */
function impliedByRunner({ job, command, from }: Check): ToolchainRequest[] {
  return (job ? programsIn(command, from) : []).flatMap((request) => {
    const version = findToolchain(request.name)?.onRunners;
    return version ? { ...request, version } : [];
  });
}

/** What some checks ask for. A suite's job decides a toolchain that it uses, even by leaving its version open. */
function suitesFirst(checks: Check[]): ToolchainRequest[] {
  const askedBy = (some: Check[]) => some.flatMap(({ toolchains = [] }) => toolchains);
  const ofSuites = askedBy(checks.filter(({ kind }) => kind === 'test'));
  const decided = new Set(ofSuites.map(({ name }) => findToolchain(name) ?? name));
  const isOpen = (request: ToolchainRequest) =>
    request.problem !== undefined ||
    isInterpreter(request) ||
    !decided.has(findToolchain(request.name) ?? request.name);
  return [...ofSuites, ...askedBy(checks).filter(isOpen)];
}

/** Those of some requests that the environment's do not meet: another version, or a toolchain that it lacks. */
function beyond(requests: ToolchainRequest[], own: ToolchainRequest[]): ToolchainRequest[] {
  const alike = (all: ToolchainRequest[], name: string) =>
    all.filter((one) => findToolchain(one.name) === findToolchain(name));
  const first = (all: ToolchainRequest[], name: string) => {
    const named = alike(all, name);
    return named.find(({ version }) => version) ?? named[0];
  };
  return own.filter((request) => {
    const chosen = first(requests, request.name);
    return request === first(own, request.name) && (!chosen || (request.version ?? chosen.version) !== chosen.version);
  });
}

const isInterpreter = ({ name }: ToolchainRequest) => findToolchain(name)?.loadsLibraries === true;

/**
 * The versions that a check's job, project and services ask for where the environment has chosen others. An interpreter counts
 * only if the check's install is made with it.
 */
export function ownVersions(
  { toolchains = [], services = [] }: Check,
  requests: ToolchainRequest[],
): ToolchainRequest[] {
  const own = [...toolchains, ...services.flatMap((service) => service.toolchains ?? [])];
  return beyond(requests, own).filter((request) => request.project !== undefined || !isInterpreter(request));
}

/** The versions that one project's install is made with where the environment has chosen others. */
export function versionsForInstall({ name }: Project, environment: Environment): ToolchainRequest[] {
  const all = [...environment.checks, ...environment.spare].flatMap(({ toolchains = [] }) => toolchains);
  return beyond(
    toolchainRequests(environment),
    all.filter(({ project }) => project === name),
  );
}

/** The interpreters among `own` where the environment has chosen others. An install's packages are built for one of each. */
export function ownInterpreters(own: ToolchainRequest[], requests: ToolchainRequest[]): ToolchainRequest[] {
  return beyond(requests, own).filter(isInterpreter);
}
