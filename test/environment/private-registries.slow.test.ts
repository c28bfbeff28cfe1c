import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { newestOrAll } from '../ecosystems/old-runners.ts';
import { folderOf, setEnv } from '../sandbox/sandbox-setup.ts';
import { gitRepo } from '../support/git-repo.ts';
import {
  crate,
  goModule,
  mavenParent,
  npmPackage,
  privateRegistry,
  pythonPackage,
} from '../support/private-registry.ts';
import { certificates, recordingServer, TOKEN } from '../support/registry.ts';
import { need } from '../verify/programs.ts';
import { explained, openExecutionHost, verifierFor, verifyHead } from '../verify/verifier-setup.ts';

const pki = certificates();
const authority = () => join(folderOf({ 'ca.pem': pki.ca }), 'ca.pem');
const hostRegistry = execFileSync('npm', ['config', 'get', 'registry'], { cwd: '/', encoding: 'utf8' }).trim();

const CRATE_USER = {
  'Cargo.toml':
    '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\nanswer = { version = "1", registry = "corp" }\n',
  'src/lib.rs': 'extern crate answer;\n',
};

/** The package managers themselves come from the host's registry. */
async function fromHostRegistry(path) {
  const response = await fetch(new URL(path.replace('/npm/', ''), hostRegistry), {
    headers: { accept: 'application/vnd.npm.install-v1+json' },
  });
  return response.ok ? Buffer.from(await response.arrayBuffer()) : undefined;
}

async function expectInstalls(repo, run, executionHost, more = {}) {
  repo.commit({ 'README.md': 'A change.\n' });
  const evidence = await verifyHead(repo, { executionHost, config: { checks: [{ name: 'test', run }], ...more } });
  expect(evidence.verdict, explained(evidence)).toBe('passed');
  expect(spawnSync('grep', ['-rl', TOKEN, executionHost.cacheDir], { encoding: 'utf8' }).stdout).toBe('');
}

/** Commits a manifest, and returns the lockfile that the App would push with it. */
async function relocked(repo, manifest, lockfile, executionHost) {
  repo.commit(manifest);
  const { verifier, workspace } = await verifierFor(repo, { executionHost });
  const { lockfiles, broken } = await verifier.relock(repo.git('rev-parse', 'HEAD'), []);
  expect([broken?.logTail, lockfiles.map(({ path }) => path)]).toEqual([undefined, [lockfile]]);
  return String((await workspace.repository.blobs([lockfiles[0].oid]))[0]);
}

describe.each(
  newestOrAll([
    { way: 'HTTP' },
    { way: 'HTTPS without a sandbox', tls: pki.server, off: true },
    { way: 'HTTPS', tls: pki.server },
  ]),
)('over $way', ({ tls, off }) => {
  test.for([
    ['npm', undefined, 'package-lock.json', '{"lockfileVersion":3,"packages":{}}'],
    ['pnpm', undefined, 'pnpm-lock.yaml', "lockfileVersion: '9.0'\n"],
    ['Yarn 1', undefined, 'yarn.lock', '# yarn lockfile v1\n'],
    ['Yarn 4', 'yarn@4.9.2', 'yarn.lock', '__metadata:\n  version: 8\n'],
    ['Bun', undefined, 'bun.lock', '{"lockfileVersion":1,"workspaces":{"":{"name":"app"}},"packages":{}}'],
  ])('%s locks and installs from a private mirror, which the lockfile does not name', async (row) => {
    const [name, packageManager, lockfile, empty] = row;
    if (name === 'Bun') need('bun');
    const packages = (origin) => ({ ...npmPackage(origin, 'answer'), ...npmPackage(origin, '@corp/question') });
    const { host, origin } = await privateRegistry(packages, tls, fromHostRegistry);
    const npmrc = `registry=${origin}/npm/\n//${host}/npm/:_authToken=${TOKEN}\ncafile=${authority()}\n`;
    // `npm run` exports the host's own settings, which would win over the file's.
    const exported = { npm_config_registry: `${origin}/npm/`, npm_config_cafile: authority() };
    setEnv({ npm_config_userconfig: join(folderOf({ npmrc }), 'npmrc'), ...exported });
    const executionHost = await openExecutionHost({ off });
    const manifest = (dependencies) => ({
      'package.json': JSON.stringify({ name: 'app', packageManager, dependencies }),
    });

    const one = manifest({ answer: '1' });
    const first = await relocked(gitRepo({ ...manifest({}), [lockfile]: empty }), one, lockfile, executionHost);
    const repo = gitRepo({ ...one, [lockfile]: first });
    const second = await relocked(repo, manifest({ answer: '1', '@corp/question': '1' }), lockfile, executionHost);
    expect(second).toContain('@corp/question');
    expect(first + second).not.toContain(new URL(origin).hostname);
    repo.commit({ [lockfile]: second });
    await expectInstalls(repo, 'cat node_modules/answer/value node_modules/@corp/question/value', executionHost);
  });

  test("Go downloads with a login in its proxy's address", async () => {
    need('go');
    const { withLogin } = await privateRegistry(goModule, tls);
    setEnv({ GOPROXY: `${withLogin}/go`, GOSUMDB: 'off', GIT_SSL_CAINFO: authority() });
    const repo = gitRepo({ 'go.mod': 'module app\n\ngo 1.20\n\nrequire example.test/answer v1.0.0\n' });
    await expectInstalls(repo, 'cat ~/go/pkg/mod/example.test/answer@v1.0.0/a.go', await openExecutionHost({ off }), {
      setup: 'go mod download',
    });
  });

  test("Cargo fetches with a named registry's token", async () => {
    need('cargo');
    const { origin } = await privateRegistry(crate, tls);
    const home = folderOf({
      'config.toml': `[registries.corp]\nindex = "sparse+${origin}/index/"\n`,
      'credentials.toml': `[registries.corp]\ntoken = "${TOKEN}"\n`,
    });
    setEnv({ CARGO_HOME: home, GIT_SSL_CAINFO: authority() });
    await expectInstalls(gitRepo(CRATE_USER), 'cargo check', await openExecutionHost({ off }));
  });

  test('Cargo fetches a git index with the login in its address', async () => {
    need('cargo');
    const { origin } = await recordingServer((request, response) => {
      if (request.headers.authorization !== `Basic ${btoa(`operator:${TOKEN}`)}`) return response.writeHead(401).end();
      if (!request.url.startsWith('/index/')) return response.end(files[request.url]);
      const isListing = request.method === 'GET';
      const type = `application/x-git-upload-pack-${isListing ? 'advertisement' : 'result'}`;
      response.writeHead(200, { 'content-type': type }).write(isListing ? '001e# service=git-upload-pack\n0000' : '');
      const git = spawn('git', [
        'upload-pack',
        '--stateless-rpc',
        ...(isListing ? ['--advertise-refs'] : []),
        index.dir,
      ]);
      request.pipe(git.stdin);
      git.stdout.pipe(response);
    }, tls);
    const withLogin = origin.replace('//', `//operator:${TOKEN}@`);
    const files = crate(origin);
    const index = gitRepo({
      'config.json': JSON.stringify({ dl: `${origin}/crates` }),
      'an/sw/answer': files['/index/an/sw/answer'],
    });
    setEnv({
      CARGO_HOME: folderOf({ 'config.toml': `[registries.corp]\nindex = "${withLogin}/index"\n` }),
      GIT_SSL_CAINFO: authority(),
    });
    await expectInstalls(gitRepo(CRATE_USER), 'cargo check', await openExecutionHost({ off }));
  });

  test("Maven downloads with a server's password", async () => {
    need('mvn');
    const { origin, host } = await privateRegistry(mavenParent, tls);
    const executionHost = { ...(await openExecutionHost({ off })), registries: [host] };
    const server = `<server><id>corp</id><username>operator</username><password>${TOKEN}</password></server>`;
    const mirror = `<mirror><id>corp</id><mirrorOf>*</mirrorOf><url>${origin}/maven</url></mirror>`;
    const settings = `<settings><servers>${server}</servers><mirrors>${mirror}</mirrors></settings>`;
    setEnv({ HOME: folderOf({ '.m2/settings.xml': settings }), GIT_SSL_CAINFO: authority() });
    const parent = '<parent><groupId>example</groupId><artifactId>answer</artifactId><version>1</version></parent>';
    const repo = gitRepo({
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion>${parent}<artifactId>app</artifactId></project>`,
    });
    const setup = 'mvn --batch-mode -Dmaven.repo.local="$HOME/local" validate';
    await expectInstalls(repo, 'cat ~/local/example/answer/1/answer-1.pom', executionHost, { setup });
  });
});

test('npm installs from a registry with a token in its address, which neither a command nor the lockfile gets', async () => {
  const token = 'Ab3dEf6hIj9lMn2p';
  const { origin } = await recordingServer(({ url }, response) => {
    const body = url.startsWith(`/${token}/`) && served[url.slice(token.length + 1)];
    response.writeHead(body ? 200 : 401).end(body || '');
  });
  const served = npmPackage(`${origin}/${token}`, 'answer');
  setEnv({
    npm_config_userconfig: join(folderOf({ npmrc: '' }), 'npmrc'),
    npm_config_registry: `${origin}/${token}/npm/`,
  });
  const executionHost = await openExecutionHost({});
  const manifest = (dependencies) => ({ 'package.json': JSON.stringify({ name: 'app', dependencies }) });
  const repo = gitRepo({ ...manifest({}), 'package-lock.json': '{"lockfileVersion":3,"packages":{}}' });
  const lock = await relocked(repo, manifest({ answer: '1' }), 'package-lock.json', executionHost);
  expect(lock).not.toMatch(new RegExp(`${token}|xxxx|${origin}`));
  const setup = `npm install && test -s ~/.npmrc && ! grep -r ${token} ~/.npmrc package-lock.json node_modules`;
  await expectInstalls(gitRepo(manifest({ answer: '1' })), 'cat node_modules/answer/value', executionHost, { setup });
});

// Making an environment is slow, so these go one way only.
describe('Python, over HTTPS', () => {
  const pyproject = (needs, more = '') => ({
    'pyproject.toml': `[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ${JSON.stringify(needs)}\n${more}`,
  });
  const wheels = () => ({ ...pythonPackage('corp_answer'), ...pythonPackage('corp_question') });

  test('pip installs with a login from .netrc', async () => {
    const { origin } = await privateRegistry(wheels, pki.server);
    const netrc = `machine ${new URL(origin).hostname} login operator password ${TOKEN}\n`;
    setEnv({
      PIP_EXTRA_INDEX_URL: `${origin}/simple`,
      NETRC: join(folderOf({ netrc }), 'netrc'),
      GIT_SSL_CAINFO: authority(),
    });
    const repo = gitRepo({ 'requirements.txt': 'corp-answer\n' });
    await expectInstalls(repo, 'python -c "import corp_answer"', await openExecutionHost({}));
  });

  test("uv locks and installs with a login in the mirror's address, which the lockfile does not name", async () => {
    const { origin, withLogin } = await privateRegistry(wheels, pki.server);
    setEnv({ UV_DEFAULT_INDEX: `${withLogin}/simple`, GIT_SSL_CAINFO: authority() });
    const executionHost = await openExecutionHost({});
    const empty = 'version = 1\nrequires-python = ">=3.9"\n';
    const repo = gitRepo({ ...pyproject([]), 'uv.lock': empty });
    const lock = await relocked(repo, pyproject(['corp-answer']), 'uv.lock', executionHost);
    expect(lock).toContain('/corp-answer/corp_answer-1.0-py3-none-any.whl');
    expect(lock).not.toContain(new URL(origin).hostname);
    repo.commit({ 'uv.lock': lock });
    await expectInstalls(repo, 'python -c "import corp_answer"', executionHost);
  });

  test("Poetry installs with a login for the project's source", async () => {
    const { origin } = await privateRegistry(wheels, pki.server);
    setEnv({
      POETRY_HTTP_BASIC_CORP_USERNAME: 'operator',
      POETRY_HTTP_BASIC_CORP_PASSWORD: TOKEN,
      POETRY_REPOSITORIES_CORP_URL: `${origin}/simple`,
      GIT_SSL_CAINFO: authority(),
    });
    const source = `[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "corp"\nurl = "${origin}/simple"\n`;
    await expectInstalls(
      gitRepo(pyproject(['corp-answer'], source)),
      'python -c "import corp_answer"',
      await openExecutionHost({}),
    );
  });
});
