import { unescape as percentDecoded } from 'node:querystring';
import type { Credential } from '../../../sandbox/sandbox.ts';
import { URL_LOGIN, withSlash } from './host.ts';

/** Masking a shorter value would corrupt packages that hold it by chance. A password may well be a common word. */
const MIN_MASKED_TOKEN = 8;
const MIN_MASKED_PASSWORD = 16;

/** Stands in for a token where a package manager will not start without one. */
export const PLACEHOLDER_TOKEN = 'added-by-patchproof';

/** The headers that sign a request in, and the secrets in them. */
export interface Login {
  headers: Record<string, string>;
  token?: string;
  password?: string;
}

/** A registry that the operator's settings name. */
export interface Registry extends Pick<Credential, 'downloads' | 'clientCertificate' | 'authorities' | 'insecure'> {
  /** It may hold a user and a password. */
  url: string;
  /** Matches package files anywhere on the origin, since an index often links to files outside its own path. */
  files?: RegExp;
  login?: Login;
}

/** What one ecosystem's settings on the host amount to. Only `registries` may hold a secret, outside a URL. */
export interface Settings {
  registries: Registry[];
  env: Record<string, string>;
  /** By path under HOME. They are there only while a set-up command runs. */
  files: Record<string, string>;
  /** By path under HOME. Checks need them too. */
  lasting: Record<string, string>;
  /** Files and folders of the host that the settings name. */
  readable: string[];
  /** Shell statements that run before a set-up command. */
  prelude: string[];
  /** Printed when a set-up command fails, which they may explain. */
  hints: string[];
}

export function basicLogin(user: string, password: string): Login {
  const token = Buffer.from(`${user}:${password}`).toString('base64');
  // Some registries take a token as the user's name.
  return { headers: { authorization: `Basic ${token}` }, token, password: password || user };
}

export function tokenLogin(token: string, scheme?: string): Login {
  return { headers: { authorization: scheme ? `${scheme} ${token}` : token }, token: token.replace(/^\w+ /, '') };
}

/** The login in a registry's settings, or else in its URL, or else in `.netrc`. */
export function loginFor({ login, url }: Pick<Registry, 'login' | 'url'>, netrc: string): Login | undefined {
  const { username, password, hostname } = new URL(url);
  if (login) return login;
  if (username || password) return basicLogin(percentDecoded(username), percentDecoded(password));
  return netrcLogin(netrc, hostname);
}

export function credentialsFor(registry: Registry, login: Login | undefined): Credential[] {
  const { url, downloads, files, clientCertificate, authorities, insecure } = registry;
  if (!login && !clientCertificate) return [];
  const { headers = {}, token = '', password = '' } = login ?? {};
  const secrets = [
    ...[...Object.values(headers), token].filter(({ length }) => length >= MIN_MASKED_TOKEN),
    ...(password.length >= MIN_MASKED_PASSWORD ? [password] : []),
  ].flatMap((secret) => [secret, encodeURIComponent(secret)]);
  const common = { headers, secrets: [...new Set(secrets)], clientCertificate, authorities, insecure };
  const { origin, pathname } = new URL(url);
  const own = { ...common, url: withSlash(origin + pathname), downloads };
  // The second entry lets a registry's own login win for its files, where an origin has several.
  return files ? [own, { ...own, downloads: files }, { ...common, url: `${origin}/`, downloads: files }] : [own];
}

/** Takes the user and password out of every URL in a text. */
export function withoutLogins(text: string): string {
  return text.replace(URL_LOGIN, '');
}

/** Says why a login that the settings tie to a name, and to no address, is not used. */
export function unusedLoginHint(name: string, remedy: string): string {
  return `The server has a login for "${name}" but no address for it, and sends no login to an address that only a repository names. ${remedy}`;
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
