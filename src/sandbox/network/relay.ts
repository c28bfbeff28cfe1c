import { once } from 'node:events';
import {
  type ClientRequest,
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import type { LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import { constants, createGunzip } from 'node:zlib';
import { secureContextFor } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import { stripBrackets, stripHopByHop } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import type { Credential } from '../sandbox.ts';
import { proxyAuthority, trustedAuthorities } from './certificates.ts';
import { credentialFor, gitCredentialFor, isRead, withUrlTokens } from './credentials.ts';
import { mask, masking } from './mask.ts';
import { portNumber, Upstream } from './upstream.ts';

/**
 * All of a command's headers that go with a credential. Others could change the method or the path behind a gateway,
 * and `range` could fetch a repeated secret in pieces too small to mask.
 */
const REQUEST_HEADERS = ['accept', 'user-agent', 'cache-control', 'if-none-match', 'if-modified-since'];
/** What a git fetch needs besides. */
const GIT_HEADERS = ['git-protocol', 'content-type', 'content-encoding', 'content-length'];
/** All of the registry's headers that come back. Others may hold a session or a fresh token. */
const RESPONSE_HEADERS = [
  ['content-type', 'content-length', 'content-encoding', 'content-disposition', 'location', 'retry-after'],
  ['cache-control', 'date', 'etag', 'expires', 'last-modified', 'vary', 'x-checksum-sha1', 'x-checksum-md5'],
].flat();

/**
 * Carries one command's requests to the origins that have a credential, and adds it to downloads. It follows no
 * redirect: the command does, and that request is judged like any other.
 *
 * The sandbox runtime can end TLS too, but it cannot present a client certificate, mask a response, read plain HTTP in
 * a tunnel, or use the host's proxy for some hosts only.
 */
export class Relay {
  readonly #credentials: Credential[];
  readonly #origins: URL[];
  readonly #lookupFor: (port: number) => LookupFunction;
  readonly #upstreams = new Map<Credential | string, Upstream>();
  /** Where the registry itself has sent a download, on its own origin. */
  readonly #redirects = new Map<string, Credential>();
  readonly #authority;

  constructor(credentials: Credential[], lookupFor: (port: number) => LookupFunction) {
    this.#credentials = credentials;
    this.#origins = credentials.map(({ url }) => new URL('/', url));
    this.#lookupFor = lookupFor;
    this.#authority = this.#origins.some(({ protocol }) => protocol === 'https:') ? proxyAuthority() : undefined;
  }

  /** The authorities that the command must trust, the proxy's own first. Nothing if no TLS is ended here. */
  trustBundle(): string | undefined {
    if (!this.#authority) return undefined;
    const others = trustedAuthorities(this.#credentials.flatMap(({ authorities = [] }) => authorities));
    return `${[this.#authority.certPem.trim(), ...others].join('\n')}\n`;
  }

  /** The origin with a credential that listens at a host and port. */
  originAt(host: string, port: number): URL | undefined {
    return this.#origins.find((origin) => stripBrackets(origin.hostname) === host && portNumber(origin) === port);
  }

  /** Serves the requests inside a tunnel. Whatever their `Host` says, they go to the tunnel's origin. */
  tunnel(origin: URL, socket: Duplex): void {
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      const { pathname = '/', search = '' } = URL.parse(request.url ?? '', origin.href) ?? {};
      void this.forward(new URL(`${origin.origin}${pathname.replace(/^\/?/, '/')}${search}`), request, response);
    });
    const secureContext =
      origin.protocol === 'https:' &&
      this.#authority &&
      secureContextFor(this.#authority, stripBrackets(origin.hostname));
    server.emit('connection', secureContext ? new TLSSocket(socket, { isServer: true, secureContext }) : socket);
  }

  /** Sends a request on: with the credential if it is a download, and as it is if not. */
  async forward(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const credential = this.#credentialFor(request.method, url);
    try {
      await (credential ? this.#download(credential, url, request, response) : this.#pass(url, request, response));
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      const { code = 'no answer' } = error as NodeJS.ErrnoException;
      const problem = `Patchproof could not reach ${url.host} (${code})`;
      response.writeHead(502, problem, { 'content-type': 'text/plain' }).end(problem);
    }
  }

  close(): void {
    for (const upstream of this.#upstreams.values()) upstream.close();
  }

  #credentialFor(method: string | undefined, url: URL): Credential | undefined {
    const forGit = gitCredentialFor(this.#credentials, method, url);
    if (forGit || !isRead(method, url)) return forGit;
    return credentialFor(this.#credentials, url) ?? this.#redirects.get(url.href);
  }

  async #download(credential: Credential, url: URL, request: IncomingMessage, response: ServerResponse) {
    // Only what can be read can be masked, so compression is undone here.
    const takesGzip = /\bgzip\b/.test(request.headers['accept-encoding'] ?? '');
    const hasBody = request.method === 'POST';
    const asked = {
      ...pickHeaders(request.headers, REQUEST_HEADERS),
      ...pickHeaders(request.headers, hasBody ? GIT_HEADERS : ['git-protocol']),
      'accept-encoding': takesGzip ? 'gzip' : 'identity',
      ...credential.headers,
    };
    const realUrl = withUrlTokens(url, credential, this.#credentials);
    const ask = (): Promise<IncomingMessage> => {
      const sent = this.#upstream(url, credential).request(request.method, realUrl, asked);
      if (hasBody) return answerTo(request.pipe(sent), response);
      // The registry may have closed an idle connection just then, and not every package manager tries again.
      return answerTo(sent.end(), response).catch((error) =>
        sent.reusedSocket && !response.destroyed ? ask() : Promise.reject(error),
      );
    };
    const answer = await ask();
    const { secrets, urlTokens } = credential;
    const { location } = answer.headers;
    const next = location && URL.parse(mask(location, [], urlTokens), url.href);
    // With a query, the command may have chosen where it is sent.
    if (next && next.origin === url.origin && !url.search) this.#redirects.set(next.href, credential);

    // Some servers label an archive's own compression as an encoding, which is why pip asks for none.
    const isGzipped = answer.headers['content-encoding'] === 'gzip' && (takesGzip || !/\.t?gz$/.test(url.pathname));
    const kept = RESPONSE_HEADERS.filter((name) => !(isGzipped && /^content-(length|encoding)$/.test(name)));
    const headers = Object.entries(pickHeaders(answer.headers, kept));
    response.writeHead(
      answer.statusCode ?? 502,
      Object.fromEntries(headers.map(([name, value]) => [name, mask(value, secrets, urlTokens)])),
    );
    // Lenient about the end, since the answer to a HEAD has no body.
    const decoding = isGzipped ? [createGunzip({ finishFlush: constants.Z_SYNC_FLUSH })] : [];
    await pipeline([answer, ...decoding, masking(secrets, urlTokens), response]);
  }

  /** Forwards a request as the command made it, with nothing of the server's. */
  async #pass(url: URL, request: IncomingMessage, response: ServerResponse) {
    const framing = pickHeaders(request.headers, ['transfer-encoding']);
    const sent = this.#upstream(url).request(request.method, url, { ...stripHopByHop(request.headers), ...framing });
    const answer = await answerTo(request.pipe(sent), response);
    await pipeline(answer, response.writeHead(answer.statusCode ?? 502, stripHopByHop(answer.headers)));
  }

  /**
   * The connections for a request. Each credential has its own, since a client certificate holds for a whole
   * connection.
   */
  #upstream(url: URL, credential?: Credential): Upstream {
    const key = credential ?? url.origin;
    const { authorities, insecure } = this.#credentials.find((one) => one.url.startsWith(`${url.origin}/`)) ?? {};
    const upstream =
      this.#upstreams.get(key) ??
      new Upstream(url, credential ?? { authorities, insecure }, this.#lookupFor(portNumber(url)));
    this.#upstreams.set(key, upstream);
    return upstream;
  }
}

async function answerTo(sent: ClientRequest, response: ServerResponse): Promise<IncomingMessage> {
  // An error after the answer has begun also ends the answer's stream, where it is handled.
  sent.on('error', () => {});
  response.once('close', () => sent.destroy());
  const [answer] = await once(sent, 'response');
  return answer;
}

function pickHeaders(headers: IncomingHttpHeaders, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (headers[name] ? [[name, String(headers[name])]] : [])));
}
