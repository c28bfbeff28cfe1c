import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import type { AddressInfo, ListenOptions, Socket } from 'node:net';
import { createHttpProxyServer } from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js';
import { resolveParentProxy } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { Gate } from './gate.ts';
import type { CommandResult, NetworkGrant } from './sandbox.ts';

const MOST_CONNECTIONS = 512;

export interface CommandProxy {
  /** Zero on a Unix socket. */
  port: number;
  /** Cuts every connection, and says what the command asked for. */
  close(): CommandResult['hosts'];
}

/** One command's only way out. It goes through the host's own proxy, if there is one. */
export async function openProxy(grant: NetworkGrant, address: ListenOptions, token?: string): Promise<CommandProxy> {
  const gate = new Gate(grant, (host) => lookup(host, { all: true }));
  const server = createHttpProxyServer({
    filter: (port, host) => gate.admits(host, port),
    lookupFor: (port) => gate.lookupFor(port),
    parentProxy: resolveParentProxy(),
    proxyAuthToken: token,
  });
  server.maxConnections = MOST_CONNECTIONS;
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(address), 'listening');
  return {
    port: (server.address() as Partial<AddressInfo>).port ?? 0,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
      return gate.hosts;
    },
  };
}
