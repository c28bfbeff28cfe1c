import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { createMitmCA, disposeMitmCASync, generateCa } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { mintLeafCert } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import { onTestFinished, vi } from 'vitest';
import { tempDir, writeFiles } from './git-repo.ts';

export const TOKEN = 'operator-token-for-tests';

/** A private npm registry on the loopback with one package, `answer`. */
export async function registry(scripts = {}) {
  const dir = tempDir();
  writeFiles(dir, {
    'package/package.json': JSON.stringify({ name: 'answer', version: '1.0.0', scripts }),
    'package/value': '42',
  });
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: dir });
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const version = { name: 'answer', version: '1.0.0', scripts, dist: { tarball: `http://${host}/answer.tgz` } };
    if (request.headers.authorization !== `Bearer ${TOKEN}`) response.writeHead(401).end();
    else if (request.url.endsWith('.tgz')) response.end(tarball);
    else
      response.end(
        JSON.stringify({ name: 'answer', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }),
      );
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, requests };
}

export async function operatorUses(scripts = {}) {
  const { host, requests } = await registry(scripts);
  const dir = tempDir();
  writeFiles(dir, { npmrc: `//${host}/:_authToken=\${REGISTRY_TOKEN}\n` });
  vi.stubEnv('REGISTRY_TOKEN', TOKEN);
  vi.stubEnv('npm_config_userconfig', join(dir, 'npmrc'));
  vi.stubEnv('npm_config_registry', `http://${host}/`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { host, requests };
}

/** A certificate authority, with certificates for a server on the loopback and for a client. */
export function certificates() {
  const authority = createMitmCA({});
  disposeMitmCASync(authority);
  const { certPem: cert, keyPem: key } = mintLeafCert(authority, 'localhost');
  const client = generateCa({ cn: 'client' });
  return { ca: authority.certPem, server: { cert, key }, client: { cert: client.certPem, key: client.keyPem } };
}

/** A server on the loopback that notes each request. With `tls` it speaks HTTPS, under the name `localhost`. */
export async function recordingServer(handle, tls = undefined) {
  const requests = [];
  const listener = (request, response) => {
    const { method, url, headers, socket } = request;
    requests.push({ method, url, headers, certified: socket.authorized === true });
    handle(request, response);
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `${tls ? 'localhost' : '127.0.0.1'}:${server.address().port}`;
  return { server, host, origin: `${tls ? 'https' : 'http'}://${host}`, requests };
}
