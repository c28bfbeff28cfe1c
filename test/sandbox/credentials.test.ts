import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { credentialFor } from '../../src/sandbox/network/credentials.ts';
import { masking } from '../../src/sandbox/network/mask.ts';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { certificates, recordingServer, TOKEN } from '../support/registry.ts';
import { folderOf, opened, setEnv } from './sandbox-setup.ts';

const pki = certificates();
const BEARER = `Bearer ${TOKEN}`;
const CURL = 'curl --silent --show-error --max-time 30';
const credential = (url, more = {}) => ({
  url,
  downloads: /\.tgz$/,
  headers: { authorization: BEARER },
  secrets: [TOKEN],
  authorities: [pki.ca],
  ...more,
});
const grant = ({ host, origin }, more = {}) => ({
  network: { hosts: [host], public: false, credentials: [credential(`${origin}/team/`, more)] },
});
const signedIn = ({ requests }) =>
  requests.filter(({ headers }) => headers.authorization === BEARER).map(({ method, url }) => `${method} ${url}`);

test.each([
  ['https://example.com/team/a.tgz', true],
  ['https://example.com/team/@scope%2fa.tgz', true],
  ['https://example.com/team/tokens', false],
  ['https://example.com/team/tokens?a.tgz', false],
  ['https://example.com/teams/a.tgz', false],
  ['https://example.com:8443/team/a.tgz', false],
  ['http://example.com/team/a.tgz', false],
  ['https://example.com/team/..%2fother/a.tgz', false],
  ['https://example.com/team/%252e%252e/a.tgz', false],
  ['https://example.com/team/tokens;a.tgz', false],
  ['https://example.com/team/tokens%3fa.tgz', false],
  ['https://example.com/team/%ff.tgz', false],
])('%s is a download: %s', (url, expected) => {
  expect(credentialFor([credential('https://example.com/team/')], new URL(url)) !== undefined).toBe(expected);
});

test('a secret is masked wherever the chunks divide it', async () => {
  const body = Buffer.from(`é ${TOKEN}.`);
  for (let cut = 1; cut < body.length; cut++) {
    const masked = Readable.from([body.subarray(0, cut), body.subarray(cut)]).pipe(masking([TOKEN]));
    expect(await text(masked)).toBe(`é ${'*'.repeat(TOKEN.length)}.`);
  }
});

describe.each([
  { way: 'HTTP', curl: CURL },
  { way: 'HTTP in a tunnel', curl: `${CURL} --proxytunnel` },
  { way: 'HTTPS', curl: CURL, tls: pki.server },
  { way: 'HTTPS without a sandbox', curl: CURL, tls: pki.server, off: true },
])('over $way', ({ curl, tls, off }) => {
  test("only a download gets the credential, and the registry's echo of it is masked", async () => {
    const other = await recordingServer((_, response) => response.end('elsewhere'));
    const registry = await recordingServer(({ url, headers: { authorization = 'nobody' } }, response) => {
      const location = { '/team/away.tgz': `${other.origin}/team/a.tgz`, '/team/moved.tgz': '/blobs/1' }[url];
      if (location) response.writeHead(302, { location }).end();
      else if (url !== '/team/echo.tgz') response.end('package');
      else {
        const headers = { etag: authorization, 'set-cookie': 'session=1', 'content-encoding': 'gzip' };
        response.writeHead(200, headers).end(gzipSync(`You are ${authorization}.`));
      }
    }, tls);
    const { output } = await opened({ off });
    const { network } = grant(registry);
    const requests = [
      `/team/a.tgz -H 'X-HTTP-Method-Override: PUT' -H 'Host: ${other.host}' -H 'Range: bytes=0-3'`,
      '/team/a.tgz --head',
      '/team/a.tgz -X PUT -d publish',
      '/team/a.tgz -X DELETE',
      '/team/a.tgz?_method=PUT',
      '/team/tokens',
      '/other/a.tgz',
      '/team/away.tgz --location',
      '/team/moved.tgz --location',
      '/team/echo.tgz --include --compressed',
    ];
    const script = ['env', ...requests.map((request) => `${curl} ${registry.origin}${request}`)].join('\n');
    const printed = await output(script, { network: { ...network, hosts: [registry.host, other.host] } });

    expect(signedIn(registry), printed).toEqual([
      'GET /team/a.tgz',
      'HEAD /team/a.tgz',
      'GET /team/away.tgz',
      'GET /team/moved.tgz',
      'GET /blobs/1',
      'GET /team/echo.tgz',
    ]);
    expect(registry.requests[0].headers.host).toBe(registry.host);
    expect(Object.keys(registry.requests[0].headers).join()).not.toMatch(/override|range/);
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
    expect(printed).toMatch(/You are Bearer \*+\./);
    expect(printed).not.toMatch(new RegExp(`${TOKEN}|session=1`));
  });
});

test('a registry that is one page gets its credential', () => {
  const page = credential('https://example.com/wheels.html/', { downloads: /^$/ });
  const found = ['wheels.html', 'wheels.htm'].map((path) =>
    credentialFor([page], new URL(path, 'https://example.com')),
  );
  expect(found).toEqual([page, undefined]);
});

test("a token in a registry's address is put back where it stood, for downloads only, and never comes back", async () => {
  const placeholder = 'x'.repeat(TOKEN.length);
  const registry = await recordingServer(({ url }, response) => {
    if (url.endsWith('moved.tgz')) response.writeHead(302, { location: `/${TOKEN}/blobs/1` }).end();
    else response.end(`link ${url}\n`);
  });
  const credentials = [
    credential(`${registry.origin}/${placeholder}/team/`, { urlTokens: [{ token: TOKEN, placeholder }] }),
    credential(`${registry.origin}/q/`, { urlTokens: [{ token: TOKEN, placeholder, parameter: 'key' }] }),
  ];
  const requests = [
    `/${placeholder}/team/${placeholder}.tgz`,
    `/${placeholder}/team/moved.tgz --location`,
    `/${placeholder}/team/tokens`,
    `/${placeholder}/team/a.tgz -X PUT`,
    `'/q/${placeholder}.tgz?key=${placeholder}&echo=${placeholder}'`,
  ];
  const { output } = await opened();
  const script = requests.map((request) => `${CURL} --include ${registry.origin}${request}`).join('\n');
  const printed = await output(script, { network: { hosts: [registry.host], public: false, credentials } });

  expect(registry.requests.map(({ url }) => url)).toEqual([
    `/${TOKEN}/team/${placeholder}.tgz`,
    `/${TOKEN}/team/moved.tgz`,
    `/${TOKEN}/blobs/1`,
    `/${placeholder}/team/tokens`,
    `/${placeholder}/team/a.tgz`,
    `/q/${placeholder}.tgz?key=${TOKEN}&echo=${placeholder}`,
  ]);
  expect(printed).toContain(`link /${placeholder}/blobs/1`);
  expect(printed).not.toContain(TOKEN);
});

test('git can fetch from a registry with its credential, and cannot push', async () => {
  const index = gitRepo({ 'config.json': 'the index' });
  const registry = await recordingServer((request, response) => {
    if (request.headers.authorization !== BEARER) return response.writeHead(403).end();
    const isPost = request.method === 'POST';
    const env = { PATH: process.env.PATH, GIT_PROTOCOL: request.headers['git-protocol'] };
    const git = spawn('git', ['upload-pack', '--stateless-rpc', ...(isPost ? [] : ['--advertise-refs']), index.dir], {
      env,
    });
    response.writeHead(200, { 'content-type': `application/x-git-upload-pack-${isPost ? 'result' : 'advertisement'}` });
    if (isPost) request.pipe(git.stdin);
    git.stdout.pipe(response);
  }, pki.server);
  const { output } = await opened();
  const url = `${registry.origin}/team`;
  const script = `git clone -q ${url} index && cat index/config.json; git -C index push origin HEAD:new
    ${CURL} -d push ${url}/git-receive-pack`;

  expect(await output(script, grant(registry, { git: true }))).toMatch(/^the index.*403/s);
  expect(new Set(signedIn(registry))).toEqual(
    new Set(['GET /team/info/refs?service=git-upload-pack', 'POST /team/git-upload-pack']),
  );
  expect(await output(`git ls-remote ${url}`, grant(registry))).toContain('403');
});

test('a client certificate is shown for downloads only', async () => {
  const tls = { ...pki.server, ca: pki.client.cert, requestCert: true, rejectUnauthorized: false };
  const registry = await recordingServer((_, response) => response.end(), tls);
  const { run } = await opened();
  const url = `${registry.origin}/team/a.tgz`;
  await run(`${CURL} ${url} --next -X PUT ${url}`, grant(registry, { clientCertificate: pki.client }));
  expect(registry.requests.map(({ method, certified }) => [method, certified])).toEqual([
    ['GET', true],
    ['PUT', false],
  ]);
});

test('a registry whose certificate the host does not trust gets nothing, and the command is told why', async () => {
  const registry = await recordingServer((_, response) => response.end(), pki.server);
  const { output } = await opened();
  const printed = await output(`${CURL} ${registry.origin}/team/a.tgz`, grant(registry, { authorities: [] }));
  expect([printed, registry.requests]).toEqual([expect.stringMatching(/could not reach localhost:\d+ \(.*CERT/), []]);
});

test('a credential opens no host, and TLS to a host without one is left alone', async () => {
  const [registry, other] = await Promise.all([1, 2].map(() => recordingServer((_, reply) => reply.end(), pki.server)));
  const { run } = await opened();
  const script = `${CURL} ${registry.origin}/team/a.tgz; ${CURL} -w '%{certs}' ${other.origin}/`;
  const { output, hosts } = await run(script, { network: { ...grant(registry).network, hosts: [other.host] } });
  expect([hosts, registry.requests]).toEqual([{ reached: [other.host], blocked: [registry.host] }, []]);
  expect(output.replace(/\s/g, '')).toContain(pki.server.cert.split('-----')[2].replace(/\s/g, ''));
});

test("without a sandbox, the proxy's port serves nobody who lacks the command's password", async () => {
  const registry = await recordingServer((_, response) => response.end());
  const { output } = await opened({ off: true });
  const script = `${CURL} --proxy "\${http_proxy#*@}" -w '%{http_code}' ${registry.origin}/team/a.tgz`;
  expect([await output(script, grant(registry)), registry.requests]).toEqual(['407', []]);
});

test("downloads go through the host's own proxy", async () => {
  const registry = await recordingServer((_, response) => response.end('by tunnel, '), pki.server);
  const proxy = await recordingServer((_, response) => response.end('by request'));
  proxy.server.on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.on('error', () => {});
    socket.pipe(connect(registry.server.address().port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  setEnv({ HTTP_PROXY: proxy.origin, HTTPS_PROXY: proxy.origin, NO_PROXY: '' });
  const urls = ['https://secure.test/', 'http://plain.test/'];
  // The stand-in's certificate is for `localhost`, which is never sent to a proxy.
  const credentials = urls.map((url) => credential(url, { insecure: true }));
  const { output } = await opened();
  const network = { hosts: ['secure.test', 'plain.test'], public: false, credentials };
  expect(await output(`${CURL} ${urls.map((url) => `${url}a.tgz`).join(' ')}`, { network })).toBe(
    'by tunnel, by request',
  );
  expect([signedIn(registry), signedIn(proxy)]).toEqual([['GET /a.tgz'], ['GET http://plain.test/a.tgz']]);
});

test("the operator's settings are blank even under a folder that commands see", async () => {
  const tools = folderOf({ 'bin/tool': '', 'lib/notes': 'shown', 'lib/key': pki.client.key });
  const settings = { 'lib/npmrc': `//example.test/:_authToken=${TOKEN}\n//example.test/:keyfile=${tools}/lib/key\n` };
  writeFiles(tools, { ...settings, 'lib/credentials.toml': `token = "${TOKEN}"` });
  setEnv({
    PATH: `${process.env.PATH}:${tools}/bin`,
    CARGO_HOME: `${tools}/lib`,
    npm_config_userconfig: `${tools}/lib/npmrc`,
  });
  const { output } = await opened();
  expect(await output(`cat ${tools}/lib/*`)).toBe('shown');
});
