import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { onTestFinished } from 'vitest';
import { repositoryConfig } from '../../src/config/repository.ts';
import { checkoutSlots } from '../../src/environment/session.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { evidence } from '../../src/verify/evidence.ts';
import { createVerifier } from '../../src/verify/verifier.ts';
import { tempDir } from '../support/git-repo.ts';

let shared = null;

/** The real sandbox and an empty cache. With `options` the sandbox is a new one, which sees the present PATH. */
export async function openExecutionHost(options = undefined) {
  if (!options) shared ??= openSandbox();
  const sandbox = await (options ? openSandbox(options) : shared);
  if (options) onTestFinished(() => sandbox.close());
  return { sandbox, cacheDir: tempDir(), cacheBytes: 4 * 2 ** 30, slot: (work) => work(), checkouts: checkoutSlots(2) };
}

export async function verifierFor(repo, { executionHost = undefined, config = {}, ...options } = {}) {
  const workspace = await repo.workspace();
  const started = [];
  const logs = [];
  const verifier = await createVerifier({
    executionHost: executionHost ?? (await openExecutionHost()),
    workspace,
    config: repositoryConfig.parse(config),
    scope: 'example/project',
    base: repo.base,
    signal: new AbortController().signal,
    onRun: (_run, log) => void logs.push(log),
    ...options,
    onStart(command) {
      started.push(command);
      options.onStart?.(command);
    },
  });
  onTestFinished(() => verifier.close());
  const checkouts = () => readdirSync(dirname(workspace.repository.gitDir)).filter((name) => name !== 'git');
  return { verifier, workspace, started, logs, checkouts };
}

/** The evidence for the repository's HEAD, with the commands that really ran and their logs. */
export async function verifyHead(repo, { claim = {}, ...options } = {}) {
  const { verifier, started, logs } = await verifierFor(repo, options);
  const result = evidence.parse(await verifier.verify({ head: repo.git('rev-parse', 'HEAD'), ...claim }));
  await verifier.close();
  return { ...result, started, logs };
}

export const names = (tests) => tests.map(({ name }) => name);

/** Makes a wrong verdict explain itself in a test's output. */
export const explained = ({ reasons, flags, runs }) =>
  JSON.stringify({ reasons, flags, red: runs.filter(({ logTail }) => logTail) }, undefined, 1);
