import { URL_LOGIN } from './host.ts';

/** Stands in for a token where a package manager will not start without one. */
export const PLACEHOLDER_TOKEN = 'added-by-patchproof';

/** The headers that sign a request in, and the secrets in them. */
export interface Login {
  headers: Record<string, string>;
  token?: string;
  password?: string;
}

/** A registry that the operator's settings name. */
export interface Registry {
  /** It may hold a user and a password. */
  url: string;
  /** Matches the decoded paths below `url` that are downloads. No other request gets the login. */
  downloads: RegExp;
  /** Matches package files anywhere on the origin, since an index often links to files outside its own path. */
  files?: RegExp;
  login?: Login;
  /** The certificate and its key, in PEM. */
  clientCertificate?: { cert: string; key: string };
  /** Certificate authorities, in PEM, that are trusted for this registry beside the host's. */
  authorities?: string[];
  /** Whether the operator has turned off the check of its certificate. */
  insecure?: boolean;
}

/** What one ecosystem's settings on the host amount to. Only `registries` may hold a secret, outside a URL. */
export interface RegistrySettings {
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

/** Takes the user and password out of every URL in a text. */
export function withoutLogins(text: string): string {
  return text.replace(URL_LOGIN, '');
}

/** Says why a login that the settings tie to a name, and to no address, is not used. */
export function unusedLoginHint(name: string, remedy: string): string {
  return `The server has a login for "${name}" but no address for it, and sends no login to an address that only a repository names. ${remedy}`;
}
