import type { Credential } from '../sandbox.ts';

/** Parameters by which some frameworks let a GET stand for another method. */
const METHOD_OVERRIDE = /^(_method|x-(http-)?method(-override)?)$/i;
/** What a server may read as a step out of a folder, as the end of the path, or as something to decode again. */
const AMBIGUOUS = /(^|\/)\.\.?(\/|$)|\/\/|[\\;?#%\p{Cc}]/u;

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
      return (
        registry.origin === url.origin && path.startsWith(root) && credential.downloads.test(path.slice(root.length))
      );
    });
}

function decoded(path: string): string | undefined {
  try {
    return decodeURIComponent(path);
  } catch {
    return undefined;
  }
}
