import type { MiddlewareHandler } from 'hono';
import { every } from 'hono/combine';
import { secureHeaders } from 'hono/secure-headers';

const NONE = ["'none'"];

/**
 * Sets the headers of a page that may hold a secret: it is not cached, indexed or framed, and sends no referrer. The page
 * may load only what `allowed` lists, by directive of its Content Security Policy.
 */
export function privatePageHeaders(allowed: Record<string, string[]>): MiddlewareHandler {
  return every(
    secureHeaders({
      contentSecurityPolicy: { defaultSrc: NONE, ...allowed, baseUri: NONE, frameAncestors: NONE },
      xFrameOptions: 'DENY',
      // This would bind the operator's whole domain to HTTPS, which is for their proxy to decide.
      strictTransportSecurity: false,
      // Browsers log an error for these two on plain HTTP, which a private network may well use.
      crossOriginOpenerPolicy: false,
      originAgentCluster: false,
    }),
    (c, next) => {
      c.header('cache-control', 'no-store');
      c.header('x-robots-tag', 'noindex');
      return next();
    },
  );
}
