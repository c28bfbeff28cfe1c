import { createHash } from 'node:crypto';
import { URL_LOGIN, URLS } from './host.ts';

/** Stands in for a token where a package manager will not start without one. */
export const PLACEHOLDER_TOKEN = 'added-by-patchproof';

const PLACEHOLDER_START = 'xxxx';
const SECRET_PARAMETER = /(?<=[?&]|&amp;)([\w-]*(?:token|key|auth|secret|pass|sig)[\w-]*)=([^&#]{8,})/gi;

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
  /** Whether it is a git repository, whose fetches are its downloads. */
  git?: boolean;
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

/** A user and a password, sent by HTTP basic authentication. */
export function basicLogin(user: string, password: string): Login {
  const token = Buffer.from(`${user}:${password}`).toString('base64');
  // Some registries take a token as the user's name.
  return { headers: { authorization: `Basic ${token}` }, token, password: password || user };
}

/** A token in the `Authorization` header, after a scheme such as `Bearer` if the registry wants one. */
export function tokenLogin(token: string, scheme?: string): Login {
  return { headers: { authorization: scheme ? `${scheme} ${token}` : token }, token: token.replace(/^\w+ /, '') };
}

/** Takes the user and password out of every URL in a text. */
export function withoutLogins(text: string): string {
  return text.replace(URL_LOGIN, '');
}

/** Whether a path segment is a token: by the segment before it, or by a long run of characters that no word has. */
function isToken(segment: string, previous = ''): boolean {
  if (/^(auth|token)$/.test(previous) && segment.length >= 16) return true;
  const runs = segment.match(/[a-z\d]{16,}/gi) ?? [];
  return runs.some((run) => /[a-z]/i.test(run) && /\d\D|[A-Z]{2}/.test(run));
}

/**
 * The tokens in a URL's path and query, as Gemfury and Cloudsmith have them. Each placeholder is as long as its token, so
 * that an answer keeps its length, and the same in every process, since package managers name their caches by URL.
 */
export function urlTokens(url: string): { token: string; placeholder: string; parameter?: string }[] {
  const segments = URL.parse(url)?.pathname.split('/') ?? [];
  const found = [
    ...segments.flatMap((token, at) => (isToken(token, segments[at - 1]) ? { token } : [])),
    ...[...url.matchAll(SECRET_PARAMETER)].map(([, parameter, token = '']) => ({ token, parameter })),
  ];
  return found
    .filter(({ token }) => !token.startsWith(PLACEHOLDER_START))
    .map((one) => {
      const bytes = createHash('shake256', { outputLength: one.token.length - PLACEHOLDER_START.length })
        .update(one.token)
        .digest();
      return { ...one, placeholder: PLACEHOLDER_START + String.fromCharCode(...bytes.map((byte) => 97 + (byte % 26))) };
    });
}

/** A text as commands may see it: each URL has lost its login, and has placeholders for its tokens. */
export function withoutUrlSecrets(text: string): string {
  return withoutLogins(text).replace(URLS, (url) =>
    urlTokens(url).reduce((hidden, { token, placeholder }) => hidden.replaceAll(token, placeholder), url),
  );
}

/** Whether a text holds a URL with a placeholder for a token. */
export function hasPlaceholder(text: string): boolean {
  return new RegExp(`(/|=|%2F)${PLACEHOLDER_START}[a-z]{4,}`).test(text.match(/https?(:|%3A)\S+/g)?.join(' ') ?? '');
}

/** Says why a login that the settings tie to a name, and to no address, is not used. */
export function unusedLoginHint(name: string, remedy: string): string {
  return `The server has a login for "${name}" but no address for it, and sends no login to an address that only a repository names. ${remedy}`;
}
