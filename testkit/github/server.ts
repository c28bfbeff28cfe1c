import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { errorMessage } from '../../src/config/user-error.ts';
import { closeServer, listenOnLoopback } from '../loopback.ts';
import type { GitHubRequest, GitHubResponse } from './exchange.ts';
import { Faults } from './faults.ts';
import { GIT_PATH, serveGit } from './git-http.ts';
import { LFS_PATH, serveLfs } from './lfs.ts';
import { found, invalidRequest, Refusal } from './refusal.ts';
import { findRoute, REST_PREFIX } from './router.ts';
import { withRenderedBodies } from './routes/attachments.ts';
import type { GitHubSite } from './site.ts';

/** Lists what is wrong with a REST request; anything listed makes it a 422. */
export type Validate = (request: GitHubRequest) => string[];

/** The HTTP side: routes each request, and keeps the record of what was asked and refused. */
export class StandInServer {
  readonly requests: GitHubRequest[] = [];
  readonly refusals: string[] = [];
  readonly faults = new Faults();
  readonly #http = createServer((incoming, response) => void this.#serve(incoming, response));
  readonly #site: GitHubSite;
  readonly #validate: Validate | undefined;

  constructor(site: GitHubSite, validate?: Validate) {
    this.#site = site;
    this.#validate = validate;
  }

  listen(): Promise<string> {
    return listenOnLoopback(this.#http);
  }

  close(): Promise<void> {
    return closeServer(this.#http);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const { method = '', headers } = incoming;
    const { pathname: path, searchParams } = new URL(this.#site.url + incoming.url);
    const query = Object.fromEntries(searchParams);
    const request: GitHubRequest = { route: 'unknown', method, path, params: {}, query, headers, status: 0 };
    this.requests.push(request);

    const answer = await this.#answer(request, bytes).catch((error) => refuse(request, error));
    request.status = answer.status ?? 200;
    if (answer.refusal) this.refusals.push(`${request.status} ${method} ${path}: ${answer.refusal}`);
    const json = answer.body !== undefined && !Buffer.isBuffer(answer.body);
    response
      .writeHead(request.status, {
        ...(json && { 'content-type': 'application/json; charset=utf-8' }),
        ...answer.headers,
      })
      .end(json ? JSON.stringify(answer.body) : answer.body);
  }

  async #answer(request: GitHubRequest, bytes: Buffer): Promise<GitHubResponse> {
    if (GIT_PATH.test(request.path)) return serveGit(this.#site, this.faults, request, bytes);
    if (LFS_PATH.test(request.path)) return serveLfs(this.#site, request, bytes);
    const { route, params, handler } = found(findRoute(request.method, request.path));
    Object.assign(request, { route, params, body: parseBody(request, bytes.toString()) });
    const complaints = request.path.startsWith(REST_PREFIX) ? (this.#validate?.(request) ?? []) : [];
    if (complaints.length > 0) throw invalidRequest(complaints.join('\n'));
    return this.faults.around(request, async () =>
      withRenderedBodies(this.#site, request, await handler(this.#site, request)),
    );
  }
}

function parseBody({ path }: GitHubRequest, text: string): unknown {
  if (!text) return undefined;
  return path.startsWith('/api/') ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text));
}

function refuse({ route }: GitHubRequest, error: unknown): GitHubResponse {
  const { status, body, message } =
    error instanceof Refusal ? error : new Refusal(error instanceof SyntaxError ? 400 : 500, errorMessage(error));
  // Git shows the user a refusal's text only if it is plain.
  const plain = { headers: { 'content-type': 'text/plain' }, body: Buffer.from(message) };
  return { status, body, refusal: message, ...(route.startsWith('git ') && plain) };
}
