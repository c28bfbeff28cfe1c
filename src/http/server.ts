import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Logger } from 'probot';
import { errorMessage, UserError } from '../config/user-error.ts';

export type Handler = (
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
  params: Record<string, string | undefined>,
) => Promise<void> | void;

/** Keyed by method and path, as in `GET /healthz`. A segment such as `:id` stands for any word, given in `params`. */
export type Routes = Record<string, Handler>;

function router(routes: Routes) {
  const table = Object.entries(routes).map(([route, handler]) => {
    const pattern = route.replaceAll('.', '\\.').replace(/:(\w+)/g, '(?<$1>[\\w-]+)');
    return { pattern: new RegExp(`^${pattern}/?$`), handler };
  });
  return async (request: IncomingMessage, response: ServerResponse) => {
    const url = URL.parse(request.url ?? '/', 'http://localhost');
    if (!url) return reply(response, 400, { error: 'The path is not part of a URL.' });
    // Node leaves the body out of an answer to HEAD.
    const asked = `${request.method === 'HEAD' ? 'GET' : request.method} ${url.pathname}`;
    for (const { pattern, handler } of table) {
      const match = pattern.exec(asked);
      if (match) return handler(request, response, url, { ...match.groups });
    }
    reply(response, 404, { error: `There is nothing at ${asked}.` });
  };
}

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
  const route = router(routes);
  const server = createServer(async (request, response) => {
    try {
      await route(request, response);
    } catch (error) {
      log.error({ err: error }, 'A request failed.');
      if (!response.headersSent) reply(response, 500, { error: "The request failed. See the server's log." });
    }
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new UserError(`Cannot listen on ${host}:${port}: ${errorMessage(error)}`, 'Choose another PORT or HOST.');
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
