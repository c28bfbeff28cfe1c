import { expect, test } from 'vitest';
import { listener, newFolders, opened } from './sandbox-setup.ts';

const PROXY = '127.0.0.1:3128';
const request = (host) => `printf 'GET http://${host}/ HTTP/1.0\\r\\n\\r\\n' | socat -t 30 - TCP:${PROXY},shut-none`;
const tunnel = (host) =>
  `printf 'GET / HTTP/1.0\\r\\n\\r\\n' | socat -t 30 - PROXY:127.0.0.1:${host},proxyport=3128,shut-none`;

test.each([
  { way: 'a request', ask: request },
  { way: 'a tunnel', ask: tunnel },
])('$way reaches a listed host and no other, and both are reported', async ({ ask }) => {
  const [listed, other] = [await listener('from listed'), await listener()];
  const { run } = await opened();
  const network = { hosts: [listed.host], public: true };
  const { output, hosts } = await run(`${ask(listed.host)}; ${ask(other.host)}`, { network });
  expect(output).toContain('from listed');
  expect(hosts).toEqual({ reached: [listed.host], blocked: [other.host] });
  expect(other.connections).toBe(0);
});

test('a grant opens no way round the proxy, and ends with its command', async () => {
  const server = await listener();
  const { output } = await opened();
  const network = { hosts: [server.host], public: false };
  expect(await output(`socat -u TCP:${server.host} -`, { network })).toContain('Connection refused');
  expect(await output(request(server.host))).toContain('Connection refused');
  expect(server.connections).toBe(0);
});

test('commands that run at once each have their own grant', async () => {
  const servers = [await listener(), await listener()];
  const { run } = await opened();
  const script = servers.map(({ host }) => request(host)).join('; ');
  const results = await Promise.all(
    servers.map(({ host }) => run(script, { folders: newFolders(), network: { hosts: [host], public: false } })),
  );
  expect(results.map(({ hosts }) => hosts)).toEqual([
    { reached: [servers[0].host], blocked: [servers[1].host] },
    { reached: [servers[1].host], blocked: [servers[0].host] },
  ]);
});

test("npm finds the proxy by itself, even for a registry on the host's loopback", async () => {
  const registry = await listener('{}');
  const { run } = await opened();
  const network = { hosts: [registry.host], public: false };
  const result = await run(`npm ping --no-update-notifier --registry http://${registry.host}`, { network });
  expect(result).toMatchObject({ exitCode: 0, hosts: { reached: [registry.host], blocked: [] } });
});
