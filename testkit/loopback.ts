import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Starts a stand-in's server on a free port, and returns its URL. */
export async function listenOnLoopback(server: Server): Promise<string> {
  // Closing idle connections would race with a client that reuses one after a long check.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Cuts the connections that are open, such as a stalled reply's. A second call does no harm. */
export function closeServer(server: Server): Promise<void> {
  return new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
}
