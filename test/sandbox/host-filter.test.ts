import { isIP } from 'node:net';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { HostFilter } from '../../src/sandbox/network/host-filter.ts';
import { allPublic } from '../../src/sandbox/network/public-addresses.ts';

// Nothing here opens a connection or asks a real resolver.
const PUBLIC = '93.184.216.34';
const answer = (...addresses) => addresses.map((address) => ({ address, family: isIP(address) }));
const dialled = (gate, host) => promisify(gate.lookupFor(443))(host, { all: true });

test.each([
  ...['0.0.0.0', '10.1.2.3', '100.64.0.1', '127.0.0.2', '169.254.1.1', '172.31.255.255', '192.168.0.1', '198.19.0.1'],
  ...['224.0.0.1', '255.255.255.255', '::', '::1', 'fe80::1', 'fd12::1', 'ff02::1', '2001:db8::1'],
  ...['::ffff:10.0.0.1', '::ffff:7f00:1', '64:ff9b::a00:1', '2002:a00:1::', '2001::1', 'example.com', ''],
])('%j is not a public address, alone or among public ones', (address) => {
  expect([allPublic([address], []), allPublic([PUBLIC, address], [])]).toEqual([false, false]);
});

test("public addresses pass, unless one is the machine's own", () => {
  expect(allPublic([PUBLIC, '172.32.0.1', '2606:2800:220:1::1'], ['10.0.0.1', '::1'])).toBe(true);
  expect(allPublic([PUBLIC], [PUBLIC])).toBe(false);
  expect(allPublic([], [])).toBe(false);
});

test('a listed host is admitted whatever it resolves to, on its port if one is given', async () => {
  const gate = new HostFilter({ hosts: ['a.example.com', 'b.example.com:8443'], public: false }, async () =>
    answer('10.0.0.1'),
  );
  expect(await gate.admits('A.Example.com.', 443)).toBe(true);
  expect(await gate.admits('b.example.com', 8443)).toBe(true);
  expect(await gate.admits('b.example.com', 22)).toBe(false);
  expect(await gate.admits('sub.a.example.com', 443)).toBe(false);
  expect(await dialled(gate, 'a.example.com')).toEqual(answer('10.0.0.1'));
  expect(gate.hosts).toEqual({
    reached: ['a.example.com', 'b.example.com:8443'],
    blocked: ['b.example.com:22', 'sub.a.example.com'],
  });
});

test('an unlisted name is not even looked up, since a query could carry data out', async () => {
  const resolve = vi.fn();
  expect(await new HostFilter({ hosts: [], public: false }, resolve).admits('secret.example.com', 443)).toBe(false);
  expect(resolve).not.toHaveBeenCalled();
});

test('a name that turns private after it was judged is dialled at the judged address', async () => {
  const resolve = vi.fn().mockResolvedValueOnce(answer(PUBLIC)).mockResolvedValue(answer('127.0.0.1'));
  const gate = new HostFilter({ hosts: [], public: true }, resolve);
  expect(await gate.admits('rebind.example.com', 443)).toBe(true);
  expect(await dialled(gate, 'rebind.example.com')).toEqual(answer(PUBLIC));
  expect(await gate.admits('private.example.com', 443)).toBe(false);
  await expect(dialled(gate, 'private.example.com')).rejects.toThrow('no address');
});

test.each(['127.1', '2130706433', '0x7f.0.0.1', '::ffff:127.0.0.1', 'a\0.example.com', '`x`.example.com'])(
  'a public grant refuses the spelling %j',
  async (host) => {
    const gate = new HostFilter({ hosts: [], public: true }, async () => answer(PUBLIC));
    expect(await gate.admits(host, 80)).toBe(false);
  },
);
