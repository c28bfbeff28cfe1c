import { z } from 'zod';
import type { RepositoryConfig } from '../config/repository.ts';
import { formatOrigin, type Origin } from '../text/origin.ts';
import type { FoundApplication } from './application.ts';
import type { Environment } from './environment.ts';
import type { Check } from './parts.ts';
import { ownVersions, toolchainRequests } from './requests.ts';
import { findToolchain } from './toolchains/catalog.ts';

/** One line of an environment as people are shown it. It is stored in the evidence, so its field names stay. */
export const environmentItem = z.object({
  part: z.enum(['toolchain', 'service', 'variable', 'setup', 'check', 'fallback', 'app', 'left out']),
  name: z.string(),
  /** A version, an image, a value, a command or a reason. */
  value: z.string(),
  /** The file that it came from, with the line where one says it. */
  from: z.string().optional(),
});
export type EnvironmentItem = z.infer<typeof environmentItem>;

/** Where a key of the configuration is written, such as `['checks', 2]`. */
export type LocateKey = (key: (string | number)[]) => Origin;

const inConfiguration =
  ({ origin }: RepositoryConfig): LocateKey =>
  () => ({ path: origin?.files.join(' or ') || '.github/agent.yml' });

const item = (part: EnvironmentItem['part'], name: string, value: string, origin?: Origin): EnvironmentItem => ({
  part,
  name,
  value,
  ...(origin && { from: formatOrigin(origin) }),
});

/** All that an environment holds, in the order in which it is used. */
export function listEnvironment(
  environment: Environment,
  config: RepositoryConfig,
  locate = inConfiguration(config),
): EnvironmentItem[] {
  const { projects, link, checks, spare, services, env, leftOut } = environment;
  const ifSet = (isSet: unknown, ...key: (string | number)[]) => (isSet ? locate(key) : undefined);
  const setupOrigin = ifSet(config.setup, 'setup');
  const checkItem = (part: 'check' | 'fallback', check: Check) => {
    const index = config.checks?.findIndex(({ name }) => `${check.name}:`.startsWith(`${name}:`)) ?? -1;
    const manifest = projects.find(({ name }) => name === check.project)?.from;
    const kind = check.advisory ? `${check.kind}, may fail` : check.kind;
    const origin = ifSet(index >= 0, 'checks', index) ?? check.from ?? manifest;
    return item(check.housekeeping ? 'setup' : part, check.housekeeping ? 'step' : kind, inFolder(check), origin);
  };

  const requests = toolchainRequests(environment);
  const wanted = [...Map.groupBy(requests, ({ name }) => findToolchain(name)?.name ?? name).values()].flatMap(
    (group) =>
      group.every(({ versionOnly }) => versionOnly) ? [] : (group.find(({ version }) => version) ?? group[0] ?? []),
  );
  const servers = [...services, ...checks.flatMap((check) => check.services ?? [])];
  const items = [
    ...[...wanted, ...checks.flatMap((check) => ownVersions(check, requests).filter(({ version }) => version))].map(
      ({ name, version = 'any version', from }) =>
        item('toolchain', name, version, ifSet(config.toolchains[name], 'toolchains', name) ?? from),
    ),
    ...servers.map(({ name, image, written, from }, index) =>
      item('service', name, image ?? written?.run ?? '', from ?? ifSet(config.services[index], 'services', index)),
    ),
    ...Object.entries(env).map(([name, value]) =>
      item('variable', name, value, ifSet(name in config.env, 'env', name)),
    ),
    ...checks.flatMap(({ env = {}, from }) =>
      Object.entries(env).map(([name, value]) => item('variable', name, value, from)),
    ),
    ...projects.flatMap(({ name, install, from, runsSetup }) =>
      install ? item('setup', name, install.command, runsSetup ? setupOrigin : from) : [],
    ),
    ...link.map((step) => {
      const project = projects.find((one) => one.link.includes(step));
      return item('setup', project?.name ?? 'step', inFolder(step), project?.from ?? setupOrigin);
    }),
    ...checks.map((check) => checkItem('check', check)),
    ...spare.map((check) => checkItem('fallback', check)),
    ...leftOut.map(({ name, reason, from }) => item('left out', name, reason, from)),
  ];
  const distinct = Map.groupBy(items, ({ part, name, value }) => JSON.stringify([part, name, value]));
  return [...distinct.values()].flatMap(([first]) => first ?? []);
}

/** How the application is started, and the pages that are opened. */
export function listApplication(
  { app, leftOut }: FoundApplication,
  config: RepositoryConfig,
  locate = inConfiguration(config),
): EnvironmentItem[] {
  if (!app) return leftOut ? [item('left out', leftOut.name, leftOut.reason, leftOut.from)] : [];
  const own = (name: string, value: string) => item('app', name, value, app.from ?? locate(['app', name]));
  return [
    ...app.servers.map(({ name }) => own('server', name)),
    own('run', inFolder(app)),
    own('url', app.url),
    own('pages', app.pages.join(' ') || 'none'),
  ];
}

const inFolder = ({ cwd, command }: Pick<Check, 'cwd' | 'command'>) => (cwd ? `cd ${cwd} && ${command}` : command);
