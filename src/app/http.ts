import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Logger } from 'probot';
import { messageOf, UserError } from '../config/user-error.ts';

export type Handler = (request: IncomingMessage, response: ServerResponse, url: URL) => Promise<void> | void;

/** Keyed by method and path, as in `GET /healthz`. */
export type Routes = Record<string, Handler>;

export function reply(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
}

/** Nothing if the body is over the limit. The excess is read and dropped, so that the sender gets the answer. */
export async function readBody(request: IncomingMessage, limit: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  return size > limit ? undefined : Buffer.concat(chunks).toString();
}

export async function listen({ host, port }: { host: string; port: number }, routes: Routes, log: Logger) {
  const server = createServer(async (request, response) => {
    try {
      const url = new URL(request.url ?? '/', 'http://localhost');
      const handler = routes[`${request.method} ${url.pathname.replace(/(?<=.)\/$/, '')}`];
      if (handler) await handler(request, response, url);
      else reply(response, 404, { error: `There is nothing at ${request.method} ${url.pathname}.` });
    } catch (error) {
      log.error({ err: error }, 'A request failed.');
      if (!response.headersSent) reply(response, 500, { error: "The request failed. See the server's log." });
    }
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new UserError(`Cannot listen on ${host}:${port}: ${messageOf(error)}`, 'Choose another PORT or HOST.');
  }
  const address = server.address();
  const name = ['0.0.0.0', '::'].includes(host) ? 'localhost' : host.includes(':') ? `[${host}]` : host;
  return {
    url: `http://${name}:${typeof address === 'object' ? address?.port : port}`,
    async close() {
      const closed = once(server.close(), 'close');
      // A browser holds connections open that it has not used yet.
      const impatience = setTimeout(() => server.closeAllConnections(), 1000);
      await closed;
      clearTimeout(impatience);
    },
  };
}
