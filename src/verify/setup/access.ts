import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import { stringify as stringifyYaml } from 'yaml';
import { z } from 'zod';
import type { Ecosystem } from '../detect/ecosystem.ts';

/** The operator's mirrors, authorities and credentials for one ecosystem, as set-up needs them. */
export interface Access {
  urls: string[];
  env: Record<string, string>;
  /** By path under HOME. They can be read only while a set-up command runs. */
  files: Record<string, string>;
  /** By path under HOME. They hold no credentials, and checks need them too. */
  lasting: Record<string, string>;
  /** Files and folders of the host that the settings name. */
  readable: string[];
  secrets: string[];
}

const NONE: Access = { urls: [], env: {}, files: {}, lasting: {}, readable: [], secrets: [] };
const URLS = /https?:\/\/[^\s,|'"<>]+/g;
const table = z.record(z.string(), z.unknown()).catch({});

const READERS: Partial<Record<Ecosystem['name'], () => Promise<Partial<Access>>>> = { node, python, go, cargo, maven };

/** Asks the host's own package managers, away from any repository. */
export async function readAccess(ecosystem: Ecosystem['name']): Promise<Access> {
  const access = { ...NONE, ...(await READERS[ecosystem]?.()) };
  const urls = access.urls.flatMap((url) => URL.parse(url) ?? []);
  const logins = netrcFor(await text(process.env.NETRC ?? join(homedir(), '.netrc')), urls);
  const named = Object.entries(access.env).flatMap(([name, value]) => (/TOKEN|PASSWORD/.test(name) ? value : []));
  return {
    ...access,
    files: { ...access.files, ...(logins && { '.netrc': logins }) },
    secrets: [
      ...access.secrets,
      ...named,
      ...urls.map(({ username, password }) => password || username),
      ...(logins.match(/(?<=password\s+)\S+/g) ?? []),
    ].filter(Boolean),
  };
}

export function hostsOf({ urls }: Access): string[] {
  return urls.flatMap((url) => URL.parse(url)?.host ?? []);
}

async function node(): Promise<Partial<Access>> {
  const settings = table.parse(parsed(await ask('npm', 'config', 'list', '--json'), JSON.parse));
  const setting = (key: string) => (typeof settings[key] === 'string' ? settings[key] : '');
  const registry = setting('registry');
  if (!registry) return {};
  // npm does not print credentials, so they come from the files that it names.
  const written = await Promise.all([setting('globalconfig'), setting('userconfig')].map(text));
  const inherited = Object.entries(process.env).map(([name, value]) => `${name.replace(/^npm_config_/i, '')}=${value}`);
  const lines = [...written.join('\n').split(/\r?\n/), ...inherited]
    .filter((line) => /^(\/\/|@[^=]*:registry\s*=|strict-ssl\s*=|ca(\[\])?\s*=)/.test(line))
    .map((line) => line.replace(/\$\{(\w+)\??\}/g, (_, name) => process.env[name] ?? ''));
  const urls = [registry, ...lines.flatMap((line) => (line.startsWith('@') ? (line.match(URLS) ?? []) : []))];
  const hosts = urls.flatMap((url) => URL.parse(url)?.host ?? []);
  const kept = lines.filter((line) => !line.startsWith('//') || hosts.includes(line.split('/')[2] ?? ''));
  const cafile = setting('cafile');
  // With `nodedir`, native addons build against local headers and need no download.
  const paths = ['cafile', 'nodedir'].filter(setting);
  const pairs = (pattern: RegExp) =>
    kept.flatMap((line) => [pattern.exec(line)?.slice(1) ?? []].filter(([key]) => key));
  const berry = {
    npmRegistryServer: registry,
    npmScopes: Object.fromEntries(
      pairs(/^@(.+):registry\s*=\s*(.*)/).map(([scope, url]) => [scope, { npmRegistryServer: url }]),
    ),
    npmRegistries: Object.fromEntries(
      pairs(/^(.+?)\/?:_authToken\s*=\s*(.*)/).map(([at, token]) => [at, { npmAuthToken: token, npmAlwaysAuth: true }]),
    ),
    ...(cafile && { httpsCaFilePath: cafile }),
  };
  return {
    urls,
    files: {
      '.npmrc': [`registry=${registry}`, ...paths.map((key) => `${key}=${setting(key)}`), ...kept, ''].join('\n'),
      '.yarnrc': `registry ${JSON.stringify(registry)}\n`,
      '.yarnrc.yml': stringifyYaml(berry),
    },
    readable: cafile ? [cafile] : [],
    secrets: pairs(/:(_authToken|_auth|_password)\s*=\s*"?([^"]*)/).map(([, secret = '']) => secret),
  };
}

async function python(): Promise<Partial<Access>> {
  const listed = await ask('python3', '-m', 'pip', 'config', 'list');
  const env: Record<string, string> = {};
  const wanted = 'index-url|extra-index-url|trusted-host|find-links|cert|client-cert';
  for (const section of ['global', 'install', ':env:']) {
    for (const [, key = '', value = ''] of listed.matchAll(new RegExp(`^${section}\\.(${wanted})='(.*)'$`, 'gm'))) {
      env[`PIP_${key.toUpperCase().replaceAll('-', '_')}`] = value.replaceAll('\\n', ' ').trim();
    }
  }
  Object.assign(
    env,
    env.PIP_INDEX_URL && { UV_INDEX_URL: env.PIP_INDEX_URL },
    env.PIP_EXTRA_INDEX_URL && { UV_EXTRA_INDEX_URL: env.PIP_EXTRA_INDEX_URL },
    variables(/^(PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_|EXTRA_)?INDEX\w*|POETRY_HTTP_BASIC_\w+)$/),
  );
  const paths = [env.PIP_FIND_LINKS, env.PIP_CERT, env.PIP_CLIENT_CERT].join(' ').split(/\s+/);
  return {
    env,
    urls: Object.values(env).join(' ').match(URLS) ?? [],
    readable: paths.filter((path) => path.startsWith('/')),
  };
}

async function go(): Promise<Partial<Access>> {
  const names = ['GOPROXY', 'GOSUMDB', 'GOPRIVATE', 'GONOPROXY', 'GONOSUMDB', 'GOINSECURE'];
  const env = z
    .record(z.string(), z.string())
    .catch({})
    .parse(parsed(await ask('go', 'env', '-json', ...names), JSON.parse));
  const checksums = env.GOSUMDB && env.GOSUMDB !== 'off' ? [`https://${env.GOSUMDB.split(/[+ ]/)[0]}`] : [];
  return { env, urls: [...(`${env.GOPROXY} ${env.GOSUMDB}`.match(URLS) ?? []), ...checksums] };
}

async function cargo(): Promise<Partial<Access>> {
  const home = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
  const read = async (name: string) => table.parse(parsed(await text(join(home, name)), parseToml));
  const [settings, credentials] = await Promise.all([read('config.toml'), read('credentials.toml')]);
  const env = variables(/^CARGO_REGISTRIES_\w+$/);
  const registries: Record<string, unknown> = {};
  // The token for the default registry serves only to publish, so it is left out.
  for (const [name, entry] of Object.entries({
    ...table.parse(credentials.registries),
    ...table.parse(settings.registries),
  })) {
    const { token, ...rest } = { ...table.parse(table.parse(credentials.registries)[name]), ...table.parse(entry) };
    if (typeof token === 'string') env[`CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}_TOKEN`] ??= token;
    registries[name] = rest;
  }
  const registry = { 'global-credential-providers': ['cargo:token'] };
  const lasting = stringifyToml({ source: table.parse(settings.source), registries, registry });
  return {
    env,
    lasting: { '.cargo/config.toml': lasting },
    urls: [lasting, ...Object.values(env)].join(' ').match(URLS) ?? [],
  };
}

async function maven(): Promise<Partial<Access>> {
  const settings = (await text(join(homedir(), '.m2/settings.xml')))
    .replace(/<!--.*?-->|<(localRepository|proxies)>.*?<\/\1>/gs, '')
    .replace(/\$\{env\.(\w+)\}/g, (_, name) => process.env[name] ?? '');
  if (!settings.trim()) return {};
  return {
    files: { '.m2/settings.xml': settings },
    urls: settings.match(/(?<=<url>\s*)[^\s<]+/g) ?? [],
    secrets: settings.match(/(?<=<(password|passphrase)>)[^<]+/g) ?? [],
  };
}

/** Only the logins for registries: the file may also hold the operator's for other services. */
function netrcFor(netrc: string, registries: URL[]): string {
  const entries = netrc.split(/(?=\b(?:machine|default)\s)/);
  return entries.filter((entry) => registries.some(({ hostname }) => entry.split(/\s+/)[1] === hostname)).join('');
}

function variables(pattern: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) => (value && pattern.test(name) ? [[name, value]] : [])),
  );
}

/** Empty if the program is missing or fails: the toolchain probe reports that. */
function ask(program: string, ...args: string[]): Promise<string> {
  return promisify(execFile)(program, args, { cwd: '/', timeout: 60_000 }).then(
    ({ stdout }) => stdout,
    () => '',
  );
}

function text(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(() => '');
}

function parsed(content: string, parser: (content: string) => unknown): unknown {
  try {
    return parser(content);
  } catch {
    return undefined;
  }
}
