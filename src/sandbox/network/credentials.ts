import { orUndefined } from '../paths.ts';
import type { Credential } from '../sandbox.ts';

/** Parameters by which some frameworks let a GET stand for another method. */
const METHOD_OVERRIDE = /^(_method|x-(http-)?method(-override)?)$/i;
/** What a server may read as a step out of a folder, as the end of the path, or as something to decode again. */
const AMBIGUOUS = /(^|\/)\.\.?(\/|$)|\/\/|[\\;?#%\p{Cc}]/u;

/** Whether a request only reads, going by its method. */
export function isRead(method: string | undefined, url: URL): boolean {
  return (
    (method === 'GET' || method === 'HEAD') && ![...url.searchParams.keys()].some((key) => METHOD_OVERRIDE.test(key))
  );
}

/**
 * The credential for which a URL is a download; of several, the one with the longest path. Downloads are listed, rather
 * than account endpoints excluded, because every registry has endpoints of its own that show or mint tokens.
 */
export function credentialFor(credentials: Credential[], url: URL): Credential | undefined {
  const path = decoded(url.pathname);
  if (path === undefined || AMBIGUOUS.test(path)) return undefined;
  return credentials
    .toSorted((one, other) => other.url.length - one.url.length)
    .find((credential) => {
      const registry = new URL(credential.url);
      const root = decoded(registry.pathname) ?? registry.pathname;
      const isUnderRoot = `${path}/`.startsWith(root);
      return registry.origin === url.origin && isUnderRoot && credential.downloads.test(path.slice(root.length));
    });
}

/** The credential of the git repository that a request fetches from. A fetch lists the refs, then posts what it wants. */
export function gitCredentialFor(credentials: Credential[], method: string | undefined, url: URL) {
  const endpoint = { GET: 'info/refs?service=git-upload-pack', POST: 'git-upload-pack' }[method ?? ''];
  if (!endpoint) return undefined;
  return credentials.find(
    ({ git, url: root }) => git && [root, root.replace(/\/$/, '.git/')].some((base) => url.href === base + endpoint),
  );
}

/**
 * A download's real URL, with each of the credential's tokens in place of its placeholder. A token goes back only where it
 * stood in the address of one of the `registries`. Anywhere else, such as in a package's name, the registry might repeat it in
 * a form that masking misses.
 */
export function withUrlTokens(url: URL, { urlTokens = [] }: Credential, registries: Credential[]): URL {
  const real = new URL(url);
  for (const { token, placeholder, parameter } of urlTokens) {
    if (parameter) {
      const pairs = real.search.slice(1).split('&');
      real.search = pairs
        .map((pair) => (pair === `${parameter}=${placeholder}` ? `${parameter}=${token}` : pair))
        .join('&');
    } else if (registries.some((registry) => sharesPathThrough(placeholder, registry.url, url.href))) {
      real.pathname = real.pathname.replace(placeholder, () => token);
    }
  }
  return real;
}

/** Whether two URLs are the same up to the end of the path segment that holds `placeholder`. */
function sharesPathThrough(placeholder: string, registry: string, url: string): boolean {
  const start = registry.indexOf(placeholder);
  return start >= 0 && `${url}/`.startsWith(registry.slice(0, registry.indexOf('/', start) + 1));
}

const decoded = (path: string) => orUndefined(() => decodeURIComponent(path));
