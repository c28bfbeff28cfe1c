import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf, setEnv } from '../sandbox/sandbox-setup.ts';
import { gitRepo } from '../support/git-repo.ts';
import { npmPackage, privateRegistry } from '../support/private-registry.ts';
import { TOKEN } from '../support/registry.ts';
import { explained, verifierFor, verifyHead } from '../verify/verifier-setup.ts';

/** Keeps what it can see in its own folder, then asks for the account's tokens and tries to publish. */
const POSTINSTALL = `{ env; cat ~/.npmrc ~/.yarnrc.yml /proc/[0-9]*/environ; } > seen
npm token list; curl -X PUT -d {} "$(npm config get registry)answer"`;

async function operatorUses(scripts) {
  const registry = await privateRegistry((origin) =>
    npmPackage(origin, 'answer', scripts, { 'package/run': POSTINSTALL }),
  );
  const npmrc = `//${registry.host}/npm/:_authToken=${TOKEN}\n`;
  setEnv({ npm_config_userconfig: join(folderOf({ npmrc }), 'npmrc'), npm_config_registry: `${registry.origin}/npm/` });
  return registry;
}

const manifest = (dependencies) => ({
  'package.json': JSON.stringify({ name: 'app', dependencies, allowScripts: { answer: true } }),
});

test("a new dependency's install script can neither read the registry's token nor publish with it", async () => {
  const { requests } = await operatorUses({ postinstall: 'sh run' });
  const repo = gitRepo(manifest({}));
  repo.commit(manifest({ answer: '1' }));
  const run = `grep -aq ^registry= node_modules/answer/seen && ! grep -aq ${TOKEN.slice(0, 14)} node_modules/answer/seen`;
  const evidence = await verifyHead(repo, { config: { checks: [{ name: 'test', run }] } });
  expect(evidence.verdict, explained(evidence)).toBe('passed');
  const asked = (isSignedIn) =>
    requests
      .filter(({ headers }) => (headers.authorization === `Bearer ${TOKEN}`) === isSignedIn)
      .map(({ method, url }) => `${method} ${url}`);
  expect(new Set(asked(true))).toEqual(new Set(['GET /npm/answer', 'GET /npm/answer/-/answer-1.0.0.tgz']));
  expect(asked(false)).toContain('PUT /npm/answer');
});

test("an updated lockfile does not name the server's mirror, and installs from it", async () => {
  const { host } = await operatorUses({});
  const repo = gitRepo({ ...manifest({}), 'package-lock.json': '{"lockfileVersion":3,"packages":{}}' });
  repo.commit(manifest({ answer: '1' }));
  const { verifier, workspace } = await verifierFor(repo);
  const { lockfiles } = await verifier.relock(repo.git('rev-parse', 'HEAD'), []);
  const lockfile = String((await workspace.repository.blobs([lockfiles[0].oid]))[0]);
  expect(lockfile).toMatch(/"resolved": "https:\/\/[^/]+\/answer\/-\/answer-1.0.0.tgz"/);
  expect(lockfile).not.toContain(host);

  repo.commit({ 'package-lock.json': lockfile });
  const evidence = await verifyHead(repo, {
    config: { checks: [{ name: 'test', run: 'cat node_modules/answer/value' }] },
  });
  expect(evidence.verdict, explained(evidence)).toBe('passed');
});
