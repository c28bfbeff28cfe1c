import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { grantFor } from '../../src/environment/network.ts';
import { gitRepo } from '../support/git-repo.ts';
import { operatorUses, registry, TOKEN } from '../support/registry.ts';
import { explained, openExecutionHost, verifyHead } from '../verify/verifier-setup.ts';

const manifest = (dependencies, more = {}) => JSON.stringify({ name: 'app', dependencies, ...more });
const installs = ({ started }) => started.filter(({ command }) => command === 'npm install').map(({ state }) => state);

test('private packages install once, with credentials that reach no check, log or cache', async () => {
  const { requests } = await operatorUses();
  const repo = gitRepo({
    'package.json': manifest({ answer: '1' }),
    // It also spoils the package, which no later run may see.
    'check.sh': `grep -x 42 node_modules/answer/value || exit 1
      echo spoiled > node_modules/answer/value
      ! { env; cat ~/.npmrc; } | grep operator-token`,
  });
  const options = {
    executionHost: await openExecutionHost(),
    config: { checks: [{ name: 'test', run: 'sh check.sh' }] },
  };
  repo.commit({ 'README.md': 'One.\n' });
  const first = await verifyHead(repo, options);
  expect([first.verdict, installs(first)], explained(first)).toEqual(['passed', ['base']]);
  expect(spawnSync('grep', ['-r', TOKEN, options.executionHost.cacheDir]).status).toBe(1);

  requests.length = 0;
  repo.commit({ 'package.json': manifest({ answer: '1' }, { description: 'Not a dependency.' }) });
  const second = await verifyHead(repo, options);
  expect([second.verdict, second.started.map(({ state }) => state), requests]).toEqual(['passed', ['head'], []]);
});

test("a change's install serves no other tree, even one with the same manifest", async () => {
  await operatorUses();
  const repo = gitRepo({ 'package.json': manifest({}) });
  const options = { executionHost: await openExecutionHost(), config: { checks: [{ name: 'test', run: 'true' }] } };
  repo.commit({ 'package.json': manifest({ answer: '1' }) });
  expect(installs(await verifyHead(repo, options))).toEqual(['head']);
  expect(installs(await verifyHead(repo, options))).toEqual([]);
  repo.commit({ 'other.js': '' });
  expect(installs(await verifyHead(repo, options))).toEqual(['head']);
});

test("a change's set-up cannot reach a new host, which is named, and its settings hold no credential", async () => {
  await operatorUses();
  const other = await registry();
  const repo = gitRepo({ 'package.json': manifest({}), 'setup.sh': 'cat ~/.npmrc\n' });
  repo.commit({ 'setup.sh': `npm view answer --fetch-retries=0 --registry=http://${other.host}/\n` });
  const { verdict, reasons, logs } = await verifyHead(repo, {
    config: { setup: 'sh setup.sh', checks: [{ name: 'test', run: 'true' }] },
  });
  expect([verdict, other.requests]).toEqual(['unverified', []]);
  expect(reasons.join()).toContain(`Set-up was not allowed to reach ${other.host}.`);
  expect(logs[0]).toContain('registry=http://127.0.0.1');
  expect(logs[0]).not.toContain('_authToken');
});

test("a dependency's broken install script is passed over on the base, and fails a change that adds it", async () => {
  await operatorUses({ postinstall: 'exit 1' });
  const broken = { 'package.json': manifest({ answer: '1' }, { allowScripts: { answer: true } }) };
  const config = { checks: [{ name: 'test', run: 'true' }] };
  const old = await verifyHead(gitRepo(broken), { config });
  expect([old.verdict, old.notVerified[0]]).toEqual(['passed', expect.stringContaining('without the install scripts')]);

  const repo = gitRepo({ 'package.json': manifest({}) });
  repo.commit(broken);
  expect((await verifyHead(repo, { config })).verdict).toBe('failed');
});

test('an install whose connection broke off is tried again, and is no lesser for it', async () => {
  await operatorUses({ postinstall: '[ -e ~/tried ] || { touch ~/tried; echo ECONNRESET; exit 1; }' });
  const repo = gitRepo({ 'package.json': manifest({ answer: '1' }, { allowScripts: { answer: true } }) });
  const evidence = await verifyHead(repo, { config: { checks: [{ name: 'test', run: 'true' }] } });
  expect([evidence.verdict, installs(evidence)], explained(evidence)).toEqual(['passed', ['base', 'base']]);
  expect(evidence.notVerified.join()).not.toContain('install broke');
});

test("only the base's set-up may reach public hosts, and the operator's list replaces every other", () => {
  const registries = ['registry.example.com'];
  expect(grantFor(undefined, registries)).toEqual({ hosts: registries, public: true });
  expect(grantFor(undefined, registries, ['files.example.com'])).toEqual({
    hosts: ['registry.example.com', 'files.example.com'],
    public: false,
  });
  expect(grantFor(['only.example.com'], registries)).toEqual({ hosts: ['only.example.com'], public: false });
});
