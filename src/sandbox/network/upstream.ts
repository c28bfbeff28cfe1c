import http, { type ClientRequest, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import type { Duplex } from 'node:stream';
import { type ConnectionOptions, connect, createSecureContext } from 'node:tls';
import {
  connectViaParentProxy,
  proxyAuthHeader,
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
  stripBrackets,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import type { Credential } from '../sandbox.ts';
import { trustedAuthorities } from './certificates.ts';

const POOL = { keepAlive: true, maxSockets: 64 };

type TlsSettings = Pick<Credential, 'authorities' | 'clientCertificate' | 'insecure'>;

export function portNumber({ port, protocol }: URL): number {
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

/** The server's connections to one origin, through the host's own proxy if there is one. */
export class Upstream {
  readonly #agent: http.Agent;
  /** The host's proxy, for plain HTTP only, which a proxy takes as a request and not in a tunnel. */
  readonly #proxy: URL | undefined;

  constructor(origin: URL, { authorities = [], clientCertificate, insecure }: TlsSettings, lookup: LookupFunction) {
    const isHttps = origin.protocol === 'https:';
    const proxies = resolveParentProxy();
    const proxy =
      proxies && !shouldBypassParentProxy(proxies, origin.hostname)
        ? selectParentProxyUrl(proxies, { isHttps })
        : undefined;
    if (!isHttps) {
      this.#proxy = proxy;
      const { Agent } = proxy?.protocol === 'https:' ? https : http;
      this.#agent = new Agent({ ...POOL, ...(!proxy && { lookup }) });
      return;
    }
    const secureContext = createSecureContext({ ca: trustedAuthorities(authorities), ...clientCertificate });
    const options = { ...POOL, secureContext, rejectUnauthorized: !insecure, lookup };
    this.#agent = proxy ? new TunnelAgent(proxy, origin, options) : new https.Agent(options);
  }

  request(method: string | undefined, url: URL, headers: OutgoingHttpHeaders): ClientRequest {
    const proxy = this.#proxy;
    const next = proxy ?? url;
    const login = proxy && proxyAuthHeader(proxy);
    return (next.protocol === 'https:' ? https : http).request({
      agent: this.#agent,
      host: stripBrackets(next.hostname),
      port: portNumber(next),
      method,
      path: `${proxy ? url.origin : ''}${url.pathname}${url.search}`,
      headers: { ...headers, host: url.host, ...(login && { 'proxy-authorization': login }) },
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}

/** Makes TLS connections through a tunnel of the host's proxy. */
class TunnelAgent extends https.Agent {
  readonly #proxy: URL;
  readonly #origin: URL;

  constructor(proxy: URL, origin: URL, options: https.AgentOptions) {
    super(options);
    this.#proxy = proxy;
    this.#origin = origin;
  }

  override createConnection(options: https.RequestOptions, done: (error: Error | null, socket: Duplex) => void) {
    connectViaParentProxy(this.#proxy, this.#origin.hostname, portNumber(this.#origin))
      .then((socket) => connect({ ...(options as ConnectionOptions), socket }))
      .then((socket) => done(null, socket), done as (error: Error) => void);
    return undefined;
  }
}
