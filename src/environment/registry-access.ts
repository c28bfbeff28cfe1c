import { homedir } from 'node:os';
import { join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { collectEntries } from '../ecosystems/index.ts';
import { text, withSlash } from '../ecosystems/shared/host.ts';
import {
  basicLogin,
  type Login,
  type Registry,
  type RegistrySettings,
  urlTokens,
  withoutUrlSecrets,
} from '../ecosystems/shared/registries.ts';
import type { Credential } from '../sandbox/sandbox.ts';

/** The operator's registries for one ecosystem. `credentials` and `secrets` stay in the server; a command gets the rest. */
export interface Access extends Omit<RegistrySettings, 'registries'> {
  hosts: string[];
  credentials: Credential[];
  /** Kept out of logs, since a command can read the operator's own files if the sandbox is off. */
  secrets: string[];
}

const NONE: RegistrySettings = {
  registries: [],
  env: {},
  files: {},
  lasting: {},
  readable: [],
  prelude: [],
  hints: [],
};

const READERS = collectEntries(({ registries }) => registries);

/**
 * Reads the registries of a kind of project. It asks the host's own package managers, away from any repository, which
 * has no say in where a credential goes.
 */
export async function readAccess(project: string): Promise<Access> {
  const { registries: named, env, files, lasting, ...rest } = { ...NONE, ...(await READERS.get(project)?.()) };
  const registries = named.filter(({ url }) => /^https?:/i.test(url) && URL.canParse(url));
  const netrc = await text(process.env.NETRC ?? join(homedir(), '.netrc'));
  const logins = registries.map((registry) => loginFor(registry, netrc));
  return {
    ...rest,
    env: hideSecrets(env),
    files: hideSecrets(files),
    lasting: hideSecrets(lasting),
    hosts: [...new Set(registries.map(({ url }) => new URL(url).host))],
    credentials: registries.flatMap((registry, index) => credentialsFor(registry, logins[index])),
    secrets: [
      ...logins.flatMap((login) => [login?.token ?? [], login?.password ?? []].flat()),
      ...registries.flatMap(({ url }) => urlTokens(url).map(({ token }) => token)),
    ],
  };
}

function hideSecrets(texts: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([name, value]) => [name, withoutUrlSecrets(value)]));
}

/** Masking a shorter value would corrupt packages that hold it by chance. A password may well be a common word. */
const MIN_MASKED_TOKEN = 8;
const MIN_MASKED_PASSWORD = 16;

/** The login in a registry's settings, or else in its URL, or else in `.netrc`. */
export function loginFor({ login, url }: Pick<Registry, 'login' | 'url'>, netrc: string): Login | undefined {
  const { username, password, hostname } = new URL(url);
  if (login) return login;
  if (username || password) return basicLogin(percentDecoded(username), percentDecoded(password));
  return netrcLogin(netrc, hostname);
}

/** What the relay adds to a registry's downloads. */
function credentialsFor(registry: Registry, login: Login | undefined): Credential[] {
  const { url, downloads, files, git, clientCertificate, authorities, insecure } = registry;
  const { headers = {}, token = '', password = '' } = login ?? {};
  const secrets = [
    ...[...Object.values(headers), token].filter(({ length }) => length >= MIN_MASKED_TOKEN),
    ...(password.length >= MIN_MASKED_PASSWORD ? [password] : []),
  ].flatMap((secret) => [secret, encodeURIComponent(secret)]);
  const common = { headers, secrets: [...new Set(secrets)], clientCertificate, authorities, insecure };
  const credentialsAt = (address: string, tokens: Credential['urlTokens']): Credential[] => {
    const { origin, pathname } = new URL(address);
    const shared = { ...common, urlTokens: tokens };
    const own = { ...shared, url: withSlash(origin + pathname), downloads, git };
    // The second entry lets a registry's own login win for its files, where an origin has several.
    return files ? [own, { ...own, downloads: files }, { ...shared, url: `${origin}/`, downloads: files }] : [own];
  };
  const tokens = urlTokens(url);
  return [
    ...(tokens.length > 0 ? credentialsAt(withoutUrlSecrets(url), tokens) : []),
    // What looks like a token may be a name that a repository uses too, so the real address keeps its login.
    ...(login || clientCertificate ? credentialsAt(url, undefined) : []),
  ];
}

/** The `default` entry is passed over: it may be the operator's login for some other service. */
function netrcLogin(netrc: string, hostname: string): Login | undefined {
  const words = (netrc.replace(/^\s*#.*/gm, '').match(/"(?:[^"\\]|\\.)*"|\S+/g) ?? []).map((word) =>
    word.startsWith('"') ? word.slice(1, -1).replace(/\\(.)/g, '$1') : word,
  );
  const entries: Record<string, string | undefined>[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === 'machine' || word === 'default') entries.push({});
    const entry = entries.at(-1);
    if (entry && ['machine', 'login', 'password', 'account'].includes(word)) entry[word] = words.shift();
  }
  const entry = entries.find(({ machine }) => machine?.toLowerCase() === hostname);
  return entry && basicLogin(entry.login ?? '', entry.password ?? '');
}
