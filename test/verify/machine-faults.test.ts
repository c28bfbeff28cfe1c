import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { LastingShortage, MachineFault } from '../../src/sandbox/machine-fault.ts';
import { gitRepo } from '../support/git-repo.ts';
import { explained, openExecutionHost, verifierFor, verifyHead } from './verifier-setup.ts';

const config = { setup: 'true', checks: [{ name: 'test', kind: 'test', run: 'cat lib.sh test/*.sh | sh -e' }] };

/** A fix with its test, for which every state runs. */
function fixed() {
  const repo = gitRepo({ 'lib.sh': 'answer=41\n', 'test/a.sh': '[ -n $answer ]\n' });
  const head = repo.commit({ 'lib.sh': 'answer=42\n', 'test/a.sh': '[ -n $answer ]\n[ $answer = 42 ]\n' });
  return { repo, head };
}

/** Options under which the commands that `isStruck` picks meet a fault. */
async function striking(isStruck, more = {}, Fault = MachineFault) {
  const real = await openExecutionHost();
  let label = null;
  const run = (command) => {
    const struck = label && isStruck(label, command);
    label = null;
    return struck ? Promise.reject(new Fault('memory')) : real.sandbox.run(command);
  };
  const sandbox = { confined: true, fixedPaths: true, inside: (folders) => real.sandbox.inside(folders), run };
  const onStart = (started) => {
    label = started;
  };
  return { real, options: { config, onStart, executionHost: { ...real, sandbox, ...more } } };
}

test.each([
  ['base', 'setup'],
  ['base', 'test'],
  ['before', 'test'],
  ['head', 'setup'],
  ['head', 'test'],
  ['guard', 'test'],
])('a lasting fault in %s (%s) gives no verdict, and leaves nothing wrong in the cache', async (state, name) => {
  const { repo } = fixed();
  const { real, options } = await striking((label) => label.state === state && label.name === name);
  expect(await verifyHead(repo, options)).toMatchObject({
    verdict: 'unverified',
    reasons: [expect.stringMatching(/ran short of memory.*SUITE_CONCURRENCY/)],
    tests: { fixed: [], broken: [], alreadyFailing: [] },
  });
  expect((await verifyHead(repo, { config, executionHost: real })).verdict).toBe('proven');
});

test('a fault that goes away when commands run alone costs only a retry', async () => {
  const { options } = await striking((_, { alone }) => !alone);
  const evidence = await verifyHead(fixed().repo, options);
  expect(evidence.verdict, explained(evidence)).toBe('proven');
});

test('a run that can wait is given the fault, and a trial that cannot has no results', async () => {
  const { repo, head } = fixed();
  const request = { commit: head, tree: repo.git('rev-parse', 'HEAD^{tree}'), only: [], command: '' };
  const waiting = await verifierFor(repo, (await striking(() => true, { canWait: true })).options);
  await expect(waiting.verifier.verify({ head })).rejects.toBeInstanceOf(MachineFault);
  await expect(waiting.verifier.trial(request)).rejects.toBeInstanceOf(MachineFault);
  const { verifier } = await verifierFor(repo, (await striking(() => true)).options);
  expect(await verifier.trial(request)).toMatchObject({ tests: [], output: expect.stringContaining('ran short') });
});

test('a shortage that one command causes alone is not waited out', async () => {
  const { options } = await striking(({ state }) => state === 'head', { canWait: true }, LastingShortage);
  expect((await verifyHead(fixed().repo, options)).verdict).toBe('unverified');
});

test('the words of a full disk excuse no failure on head, prove no fix, and reproduce nothing', async () => {
  const suite = "require('node:test')('writes', () => { require('./write.js') });\n";
  const [sound, full] = ['', "throw new Error('ENOSPC: no space left on device, write');\n"];
  const manifest = { 'package.json': '{ "scripts": { "test": "node --test" } }' };
  const breaking = gitRepo({ ...manifest, 'a.test.js': suite, 'write.js': sound });
  const commit = breaking.commit({ 'write.js': full });
  const { verifier } = await verifierFor(breaking);
  expect((await verifier.verify({ head: commit })).verdict).toBe('failed');
  const tree = breaking.git('rev-parse', 'HEAD^{tree}');
  expect((await verifier.trial({ commit, tree, only: ['a.test.js'], command: '' })).tests).toEqual([]);

  const fixing = gitRepo({ ...manifest, 'write.js': full });
  fixing.commit({ 'write.js': sound, 'a.test.js': suite });
  const { verdict, notVerified } = await verifyHead(fixing);
  expect([verdict, notVerified]).toEqual(['passed', [expect.stringContaining('says that the disk is full')]]);
});

test('with one slot for each side, verifications that need installs all end, with two checkouts at most', async () => {
  const manifest = (version) =>
    JSON.stringify({ name: 'a', version, workspaces: [], dependencies: { b: `file:b${version}` } });
  const packages = Object.fromEntries(
    ['1.0.0', '2.0.0'].map((v) => [`b${v}/package.json`, `{"name":"b","version":"${v}"}`]),
  );
  const repo = gitRepo({ 'package.json': manifest('1.0.0'), ...packages });
  const heads = [{ 'a.txt': '' }, { 'package.json': manifest('2.0.0') }].map((files) => repo.commit(files));
  const executionHost = { ...(await openExecutionHost()), checkouts: { base: pLimit(1), change: pLimit(1) } };
  const { verifier, workspace, started } = await verifierFor(repo, {
    executionHost,
    config: { checks: [{ name: 'lint', run: 'true' }] },
  });
  const seen = { now: 0, most: 0 };
  const begin = workspace.beginCheckout.bind(workspace);
  workspace.beginCheckout = (commit) => {
    const checkout = begin(commit);
    // A slow removal makes sure that the next state asks for a checkout while this one is still there.
    const removeNow = checkout.remove.bind(checkout);
    const remove = () => setTimeout(600).then(removeNow);
    seen.most = Math.max(seen.most, ++seen.now);
    return Object.assign(checkout, { remove: () => remove().then(() => void seen.now--) });
  };
  const all = await Promise.all(heads.map((head) => verifier.verify({ head })));
  expect(
    all.map(({ verdict }) => verdict),
    all.map(explained).join(),
  ).toEqual(['passed', 'passed']);
  expect(started).toContainEqual(expect.objectContaining({ state: 'head', name: 'setup' }));
  expect(seen.most).toBe(2);
});
