import { createHash } from 'node:crypto';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Html } from './html.ts';

export type Answer = ({ page: Html; status?: number } | { redirect: string }) & { headers?: OutgoingHttpHeaders };

const POLICY = [
  "default-src 'none'",
  ...['script-src', 'style-src', 'img-src', 'connect-src', 'form-action'].map((kind) => `${kind} 'self'`),
  "base-uri 'none'",
  "frame-ancestors 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  // A run's link holds its key, which must reach neither GitHub nor an index.
  'referrer-policy': 'no-referrer',
  'x-robots-tag': 'noindex',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** A page that is as the browser last saw it costs only its headers. */
export function respond(request: IncomingMessage, response: ServerResponse, answer: Answer): void {
  const headers = { ...HEADERS, ...answer.headers };
  if ('redirect' in answer) {
    response.writeHead(303, { ...headers, location: answer.redirect }).end();
    return;
  }
  const { page, status = 200 } = answer;
  const body = String(page);
  const etag = `W/"${createHash('sha256').update(body).digest('base64url').slice(0, 22)}"`;
  if (status === 200 && request.headers['if-none-match'] === etag) response.writeHead(304, { ...headers, etag }).end();
  else response.writeHead(status, { ...headers, etag, 'content-type': 'text/html; charset=utf-8' }).end(body);
}
