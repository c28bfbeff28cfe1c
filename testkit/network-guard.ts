import { writeSync } from 'node:fs';
import { isIPv4, Socket, type TcpNetConnectOpts } from 'node:net';

export interface Endpoint {
  host: string;
  port: number;
}

interface NetworkGuardOptions {
  /** The URLs of the only servers to allow, or a test of each connection. Default: anything on loopback. */
  allow?: string[] | ((endpoint: Endpoint & TcpNetConnectOpts) => boolean);
  onViolation?: (endpoint: string) => void;
}

interface NetworkGuard {
  /** `host:port` of each connection that was stopped. */
  violations: string[];
  remove(): void;
}

export function isLoopback({ host }: Endpoint): boolean {
  return host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}

/**
 * Stops this process's TCP connections, other than the allowed ones, before their names are looked up. Every client
 * (fetch, http, https, tls) ends in `Socket#connect`. Unix sockets pass, and child processes are not covered.
 */
export function guardNetwork({ allow = isLoopback, onViolation }: NetworkGuardOptions = {}): NetworkGuard {
  const allows = Array.isArray(allow) ? among(allow) : allow;
  const violations: string[] = [];
  const original = Socket.prototype.connect;

  function connect(this: Socket, ...args: unknown[]): Socket {
    const endpoint = parseEndpoint(args);
    if (!endpoint || allows(endpoint)) return Reflect.apply(original, this, args);
    const name = `${endpoint.host}:${endpoint.port}`;
    violations.push(name);
    onViolation?.(name);
    // As with a real refusal, early writes wait and the error comes once the caller has had time to listen for it.
    Object.assign(this, { connecting: true });
    const error = Object.assign(new Error(`The network guard stopped a connection to ${name}`), { code: 'EACCES' });
    setImmediate(() => this.destroy(error));
    return this;
  }

  setConnect(connect);
  return { violations, remove: () => setConnect(original) };
}

/** A flag for `node` or `NODE_OPTIONS` that guards a child process, which then ends at its first violation. */
export function networkGuardFlag(allow?: string[]): string {
  const source = `import { guardProcess } from ${JSON.stringify(import.meta.url)}; guardProcess(${JSON.stringify(allow)});`;
  return `--import=data:text/javascript,${encodeURIComponent(source)}`;
}

/** What {@link networkGuardFlag} runs. Ending the process is the one report that the guarded code cannot swallow. */
export function guardProcess(allow?: string[]): void {
  guardNetwork({
    allow,
    onViolation(endpoint) {
      writeSync(2, `The network guard stopped a connection to ${endpoint}\n`);
      process.exit(70);
    },
  });
}

function setConnect(value: unknown): void {
  Object.defineProperty(Socket.prototype, 'connect', { value, writable: true, configurable: true });
}

function among(urls: string[]): (endpoint: Endpoint) => boolean {
  const allowed = urls.map((text) => {
    const url = new URL(text);
    return `${url.hostname.replace(/^\[|\]$/g, '')}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
  });
  return ({ host, port }) => allowed.includes(`${host}:${port}`);
}

/** `connect` takes options, a port and host, or a path; `net.connect` hands it its own arguments as one array. */
function parseEndpoint(args: unknown[]): (Endpoint & TcpNetConnectOpts) | undefined {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  if (typeof first === 'string' && Number.isNaN(Number(first))) return undefined;
  const options = typeof first === 'object' ? first : { port: first, host: typeof second === 'string' && second };
  if (options?.path) return undefined;
  return { ...options, host: options?.host || 'localhost', port: Number(options?.port) };
}
