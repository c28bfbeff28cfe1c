import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasPlaceholder, withoutLogins, withoutUrlSecrets } from '../../src/ecosystems/shared/registries.ts';
import { loginFor, readAccess } from '../../src/environment/registry-access.ts';
import { credentialFor, gitCredentialFor, withUrlTokens } from '../../src/sandbox/network/credentials.ts';
import { folderOf, setEnv } from '../sandbox/sandbox-setup.ts';

const SECRET = 'made-up-secret-0123456789';
const BASIC = `Basic ${btoa(`ann:${SECRET}`)}`;
const SITE = 'https://example.test';

/** Checks that a command is shown no secret, and which header each path of the site gets. */
async function expectAccess(ecosystem, expected) {
  const { credentials, secrets, ...shown } = await readAccess(ecosystem);
  expect(secrets).toContain(SECRET);
  for (const form of [SECRET, btoa(SECRET), BASIC.slice(6)]) expect(JSON.stringify(shown)).not.toContain(form);
  const sent = (path) => Object.values(credentialFor(credentials, new URL(path, SITE))?.headers ?? {})[0];
  expect(Object.fromEntries(Object.keys(expected).map((path) => [path, sent(path)]))).toEqual(expected);
  return { credentials, ...shown };
}

test("npm's logins go to packages, and to no page of the account or of the rest of the site", async () => {
  const keys = folderOf({ cert: 'the certificate', key: SECRET });
  const npmrc = `//example.test/:_authToken=\${TOKEN}
    @pair:registry=${SITE}/pair/
    //example.test/pair/:username=ann
    //example.test/pair/:_password="${btoa(SECRET)}"
    //example.test/pair/:certfile=${keys}/cert
    //example.test/pair/:keyfile=${keys}/key
    //example.test/other/:_auth=${BASIC.slice(6)}
    //unused.test/:_authToken=${SECRET}
    @inline:registry=https://ann:${SECRET}@inline.test/`;
  const userconfig = join(folderOf({ npmrc }), 'npmrc');
  setEnv({ TOKEN: SECRET, npm_config_userconfig: userconfig, npm_config_registry: `${SITE}/api/npm/all/` });
  const bearer = `Bearer ${SECRET}`;
  const { credentials } = await expectAccess('node', {
    '/api/npm/all/token': bearer,
    '/api/npm/all/@corp%2fa': bearer,
    '/api/npm/all/a/1.0.0': bearer,
    '/api/npm/all/a/-/a-1.0.0.tgz': bearer,
    '/api/npm/all/download/@corp/a/1.0.0/0abc': bearer,
    '/projects/7/npm/@corp/a/-/@corp/a-1.0.0.tgz': bearer,
    '/api/npm/team/@corp%2fa': bearer,
    '/pair/@pair%2fa': BASIC,
    '/pair/@pair/a/-/a-1.0.0.tgz': BASIC,
    '/other/a': BASIC,
    'https://inline.test/a': BASIC,
    '/api/npm/all/-/whoami': undefined,
    '/api/npm/all/-/npm/v1/tokens': undefined,
    '/api/npm/all/%2d/npm/v1/tokens/a.tgz': undefined,
    '/api/npm/all/-/user/org.couchdb.user:ann': undefined,
    '/api/npm/all/auth/corp': undefined,
    '/api/npm/auth': undefined,
    '/projects/99/repository/archive.tar.gz': undefined,
    '/corp/a/-/archive/v1.0.0/a-1.0.0.tar.gz': undefined,
    '/api/v4/user.tgz': undefined,
    '/api/security/apiKey': undefined,
    '/token': undefined,
    'https://unused.test/a': undefined,
  });
  const { clientCertificate } = credentialFor(credentials, new URL('/pair/a', SITE));
  expect(clientCertificate).toEqual({ cert: 'the certificate', key: SECRET });
});

test("Python's logins come from addresses and variables, and one without an address is explained", async () => {
  setEnv({
    PIP_INDEX_URL: `https://ann:${SECRET}@example.test/pypi/simple`,
    PIP_FIND_LINKS: `https://ann:${SECRET}@links.test/wheels.html`,
    PIP_CLIENT_CERT: join(folderOf({ 'client.pem': SECRET }), 'client.pem'),
    UV_INDEX: 'my-corp=https://uv.test/simple',
    UV_INDEX_MY_CORP_USERNAME: 'ann',
    UV_INDEX_MY_CORP_PASSWORD: SECRET,
    POETRY_HTTP_BASIC_LOST_PASSWORD: SECRET,
  });
  const { hints, ...shown } = await expectAccess('python', {
    '/pypi/simple/a/': BASIC,
    '/files/a-1-py3-none-any.whl.metadata': BASIC,
    'https://uv.test/simple/a/': BASIC,
    'https://links.test/wheels.html': BASIC,
    '/pypi/simple/+login': undefined,
    '/projects/99/repository/archive.zip': undefined,
    '/corp/a/archive/refs/tags/a-1.0.zip': undefined,
    '/manage/account/token/': undefined,
  });
  expect([shown.env, shown.readable].map((one) => JSON.stringify(one)).join()).not.toContain('client.pem');
  expect(hints).toEqual([expect.stringContaining('Set POETRY_REPOSITORIES_LOST_URL')]);
});

test("Cargo's token goes to the index and to crates", async () => {
  const files = {
    'config.toml': `[registries.my-corp]\nindex = "sparse+${SITE}/"\n[source.m]\nregistry = "sparse+https://ann:${SECRET}@m.test/"`,
    'credentials.toml': `[registry]\ntoken = "${SECRET}"\n[registries.my-corp]\ntoken = "${SECRET}"`,
  };
  setEnv({ CARGO_HOME: folderOf(files) });
  await expectAccess('cargo', {
    '/config.json': SECRET,
    '/3/l/log': SECRET,
    '/se/rd/serde': SECRET,
    '/api/v1/crates/serde/1.0.0/download': SECRET,
    'https://m.test/config.json': BASIC,
    '/v1/me/tokens': undefined,
    '/me': undefined,
  });
});

test("Maven's settings lose their servers, proxies and secret properties", async () => {
  const header = `<httpHeaders><property><name>Private-Token</name><value>${SECRET}</value></property></httpHeaders>`;
  const settings = `<?xml version="1.0"?><settings xmlns="urn:x">
    <servers>
      <server><id>all</id><username>ann</username><password>\${env.PASSWORD}</password></server>
      <server><id>lab</id><configuration>${header}</configuration></server>
    </servers>
    <proxies><proxy><password>${SECRET}</password></proxy></proxies>
    <mirrors><mirror><id>all</id><mirrorOf>central</mirrorOf><url>${SITE}/maven</url></mirror></mirrors>
    <profiles><profile><id>p</id>
      <properties><gpg.passphrase>x${SECRET}</gpg.passphrase><other>${SECRET}</other><level>17</level></properties>
      <repositories><repository><id>lab</id><url>${SITE}/lab</url></repository></repositories>
    </profile></profiles></settings>`;
  setEnv({ HOME: folderOf({ '.m2/settings.xml': settings }), PASSWORD: SECRET });
  const { files } = await expectAccess('maven', {
    '/maven/org/a/1.0/a-1.0.jar.sha1': BASIC,
    '/lab/org/a/maven-metadata.xml': SECRET,
    '/maven/api/security/token': undefined,
  });
  expect(files['.m2/settings.xml']).toMatch(/<mirrorOf>central<.*<level>17<.*<id>lab</);
});

test.each([
  [`machine other.test login bob password no\nmachine example.test\n login ann\n password "${SECRET}"`, BASIC],
  [`# machine example.test login bob password no\nmachine example.test login ann password ${SECRET}`, BASIC],
  ['machine other.test login bob password no\ndefault login bob password no', undefined],
])('.netrc gives only the login for the host: %j', (netrc, expected) => {
  expect(loginFor({ url: SITE }, netrc)?.headers.authorization).toBe(expected);
});

test.each([
  ["https://ann@corp:p@s,s'@a.test/x", 'https://a.test/x'],
  ['https://a.test,https://token@b.test|direct', 'https://a.test,https://b.test|direct'],
  ['https://ann:a/b@a.test/x', 'https://a.test/x'],
  ['https://a.test:8443/@corp/a', 'https://a.test:8443/@corp/a'],
])('%s loses its login', (text, expected) => {
  expect(withoutLogins(text)).toBe(expected);
});

const URL_TOKEN = 'Ab3dEf6hIj9lMn2p';

test.each([
  ['node', 'npm_config_registry', `${SITE}/${URL_TOKEN}/corp/`, 'a'],
  ['python', 'PIP_INDEX_URL', `${SITE}/${URL_TOKEN}/corp/python/simple/`, 'a/'],
  ['python', 'PIP_FIND_LINKS', `${SITE}/wheels/?access_token=${URL_TOKEN}`, ''],
  ['cargo', 'CARGO_REGISTRIES_CORP_INDEX', `${SITE}/${URL_TOKEN}/cargo/`, 'config.json'],
])("%s's token in %s reaches the registry and no command", async (project, variable, url, download) => {
  setEnv({ [variable]: url });
  const { credentials, secrets, ...shown } = await readAccess(project);
  expect(secrets).toContain(URL_TOKEN);
  expect(JSON.stringify(shown)).not.toContain(URL_TOKEN);
  expect(JSON.stringify(shown)).toContain(withoutUrlSecrets(url));
  const asked = new URL(withoutUrlSecrets(url) + download);
  expect(hasPlaceholder(asked.href)).toBe(true);
  expect(withUrlTokens(asked, credentialFor(credentials, asked), credentials).href).toBe(url + download);
});

test.each([
  `${SITE}/artifactory/api/npm/npm-virtual-releases-2024/`,
  `${SITE}/ContosoEngineeringPlatform/_packaging/0c5a7b1e-3f2d-4c6a-9b8e-1d2f3a4b5c6d/npm/`,
  `${SITE}/simple?format=application/json`,
])('%s holds no token', (url) => expect(withoutUrlSecrets(url)).toBe(url));

test("Cargo's git index can be fetched with the login in its address, and a sparse one is no git repository", async () => {
  const index = (name, url) => `[registries.${name}]\nindex = "${url.replace('//', `//ann:${SECRET}@`)}"\n`;
  setEnv({ CARGO_HOME: folderOf({ 'config.toml': index('a', `${SITE}/a.git`) + index('b', `sparse+${SITE}/b/`) }) });
  const { credentials } = await readAccess('cargo');
  const sent = (path) => gitCredentialFor(credentials, 'POST', new URL(path, SITE))?.headers.authorization;
  expect(['/a.git/git-upload-pack', '/a.git/git-receive-pack', '/b/git-upload-pack'].map(sent)).toEqual([
    BASIC,
    undefined,
    undefined,
  ]);
});
