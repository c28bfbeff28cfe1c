import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { guardNetwork, networkGuardFlag } from '../../testkit/network-guard.ts';
import { tempDir } from '../support/git-repo.ts';

function guarded(options = undefined) {
  const guard = guardNetwork(options);
  onTestFinished(guard.remove);
  return guard;
}

async function listen(...address) {
  const server = http.createServer((_request, response) => response.end('hello'));
  await once(server.listen(...address), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

describe('the network guard', () => {
  it.each([
    ['http', () => http.get('http://host.invalid/'), 80],
    ['https', () => https.get('https://host.invalid/'), 443],
    ['net', () => net.connect(25, 'host.invalid').end('early write'), 25],
    ['a bare socket', () => new net.Socket().connect('25', 'host.invalid'), 25],
    ['tls', () => tls.connect(993, 'host.invalid'), 993],
  ])('stops and records a connection made by %s', async (_client, connect, port) => {
    const guard = guarded();
    const [error] = await once(connect(), 'error');
    expect(error.message).toBe(`The network guard stopped a connection to host.invalid:${port}`);
    expect(guard.violations).toEqual([`host.invalid:${port}`]);
  });

  it('stops fetch', async () => {
    const guard = guarded();
    await expect(fetch('https://host.invalid/')).rejects.toMatchObject({ cause: { code: 'EACCES' } });
    expect(guard.violations).toEqual(['host.invalid:443']);
  });

  it('looks no name up, even one that starts like a loopback address', async () => {
    guarded();
    const lookup = vi.fn();
    await once(net.connect({ host: '127.0.0.1.invalid', port: 80, lookup }), 'error');
    expect(lookup).not.toHaveBeenCalled();
  });

  it('allows only the listed servers, and Unix sockets', async () => {
    const path = join(tempDir(), 'socket');
    const [listed, other] = await Promise.all([listen(0, '127.0.0.1'), listen(0, '127.0.0.1'), listen(path)]);
    const guard = guarded({ allow: [listed] });
    expect(await (await fetch(listed)).text()).toBe('hello');
    await once(net.connect(path).end(), 'connect');
    await expect(fetch(other)).rejects.toThrow();
    expect(guard.violations).toEqual([new URL(other).host]);
  });

  it('ends a child process that swallows the error', async () => {
    const url = await listen(0, '127.0.0.1');
    const code = `console.log((await fetch('${url}')).status); await fetch('http://host.invalid').catch(() => {});`;
    const child = promisify(execFile)(process.execPath, ['-e', code], { env: { NODE_OPTIONS: networkGuardFlag() } });
    await expect(child).rejects.toMatchObject({
      code: 70,
      stdout: '200\n',
      stderr: expect.stringContaining('stopped a connection to host.invalid:80'),
    });
  });
});

describe('every quick test', () => {
  it.fails('fails if it swallowed a stopped connection', async () => {
    await fetch('http://host.invalid/').catch(() => {});
  });

  it('can use nock and loopback together', async () => {
    const { default: nock } = await import('nock');
    nock('https://mocked.invalid').get('/').reply(200, 'mocked');
    expect(await (await fetch('https://mocked.invalid/')).text()).toBe('mocked');
    expect(await (await fetch(await listen(0, '127.0.0.1'))).text()).toBe('hello');
  });

  it.fails('fails if nock let a connection through', async () => {
    await import('nock');
    await fetch('https://unmocked.invalid/').catch(() => {});
  });
});
