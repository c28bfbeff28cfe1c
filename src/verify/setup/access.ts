import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Credential } from '../../sandbox/sandbox.ts';
import type { Project } from '../detect/ecosystem.ts';
import { cargoSettings } from './registries/cargo.ts';
import { goSettings } from './registries/go.ts';
import { text } from './registries/host.ts';
import { credentialsFor, loginFor, type Settings, withoutLogins } from './registries/logins.ts';
import { gradleSettings, mavenSettings } from './registries/maven.ts';
import { nodeSettings } from './registries/node.ts';
import { pythonSettings } from './registries/python.ts';

/** The operator's registries for one ecosystem. `credentials` and `secrets` stay in the server; a command gets the rest. */
export interface Access extends Omit<Settings, 'registries'> {
  hosts: string[];
  credentials: Credential[];
  /** Kept out of logs, since a command can read the operator's own files if the sandbox is off. */
  secrets: string[];
}

const NONE: Settings = { registries: [], env: {}, files: {}, lasting: {}, readable: [], prelude: [], hints: [] };

const READERS: Partial<Record<Project['name'], () => Promise<Partial<Settings>>>> = {
  node: nodeSettings,
  python: pythonSettings,
  go: goSettings,
  cargo: cargoSettings,
  maven: mavenSettings,
  gradle: gradleSettings,
};

/** Asks the host's own package managers, away from any repository, which has no say in where a credential goes. */
export async function readAccess(ecosystem: Project['name']): Promise<Access> {
  const { registries: named, env, files, lasting, ...rest } = { ...NONE, ...(await READERS[ecosystem]?.()) };
  const registries = named.filter(({ url }) => /^https?:/i.test(url) && URL.canParse(url));
  const netrc = await text(process.env.NETRC ?? join(homedir(), '.netrc'));
  const logins = registries.map((registry) => loginFor(registry, netrc));
  return {
    ...rest,
    env: withoutUrlLogins(env),
    files: withoutUrlLogins(files),
    lasting: withoutUrlLogins(lasting),
    hosts: [...new Set(registries.map(({ url }) => new URL(url).host))],
    credentials: registries.flatMap((registry, index) => credentialsFor(registry, logins[index])),
    secrets: logins.flatMap((login) => [login?.token ?? [], login?.password ?? []].flat()),
  };
}

function withoutUrlLogins(texts: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([name, value]) => [name, withoutLogins(value)]));
}
