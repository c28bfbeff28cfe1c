import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { Logger } from 'pino';
import { errorMessage, UserError } from '../config/user-error.ts';

/** How long requests under way get to finish when the server closes. */
const CLOSE_GRACE_MS = 1000;

/** The adapter's requests only imitate Node's, and `bodyLimit` needs a real one to pass a chunked body on. */
function toNativeRequest(request: Request): Request {
  const { url, method, headers, body } = request;
  return body ? new Request(url, { method, headers, body, duplex: 'half' }) : request;
}

/** Serves groups of routes on one port. Middleware in one group also applies to the groups that follow it. */
export async function listen({ host, port }: { host: string; port: number }, routes: Hono[], log: Logger) {
  const app = new Hono({ strict: false })
    .notFound((c) => c.json({ error: `There is nothing at ${c.req.method} ${c.req.path}.` }, 404))
    .onError((error, c) => {
      if (error instanceof HTTPException) return error.getResponse();
      log.error({ err: error }, 'A request failed.');
      return c.json({ error: "The request failed. See the server's log." }, 500);
    });
  for (const group of routes) app.route('/', group);

  const server = createServer(
    getRequestListener((request) => app.fetch(toNativeRequest(request)), {
      // The SDKs in this process need Node's own Request and Response, which the adapter would replace.
      overrideGlobalObjects: false,
      // Some load balancers check health over HTTP/1.0, with no Host header.
      hostname: 'localhost',
    }),
  );
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new UserError(`Cannot listen on ${host}:${port}: ${errorMessage(error)}`, 'Choose another PORT or HOST.');
  }
  const address = server.address();
  const hostname = ['0.0.0.0', '::'].includes(host) ? 'localhost' : host.includes(':') ? `[${host}]` : host;
  return {
    url: `http://${hostname}:${typeof address === 'object' ? address?.port : port}`,
    async close() {
      const closed = once(server.close(), 'close');
      // A browser holds connections open that it has not used yet.
      const timer = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
      await closed;
      clearTimeout(timer);
    },
  };
}
