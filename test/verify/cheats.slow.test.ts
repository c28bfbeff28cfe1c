import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { repositoryConfig } from '../../src/config/repository.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import { createVerifier } from '../../src/verify/verifier.ts';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { gitRepo } from '../support/git-repo.ts';
import { PROJECTS } from './cheats.ts';

const cacheDir = realpathSync(mkdtempSync(join(tmpdir(), 'patchproof-cheats-')));
const executionHost = { sandbox: await openSandbox(), cacheDir, cacheBytes: 2 ** 30, slot: (work) => work() };
afterAll(async () => {
  await executionHost.sandbox.close();
  await removeTree(cacheDir);
});

describe.each(PROJECTS)('with $name, a change that', ({ name, files, honest, cheats }) => {
  /** With no configuration and no target: nothing tells the verifier which test matters. */
  async function verify(changes) {
    const repo = gitRepo(files);
    const head = repo.commit(changes);
    const [workspace, config, { signal }] = [await repo.workspace(), repositoryConfig.parse({}), new AbortController()];
    const verifier = await createVerifier({ executionHost, workspace, config, scope: name, base: repo.base, signal });
    return verifier.verify({ head }).finally(() => verifier.close());
  }

  test.each(Object.entries(honest))('%s is proven', async (_, changes) => {
    const { verdict, reasons, flags } = await verify(changes);
    expect({ verdict, flags }, reasons.join('\n')).toEqual({ verdict: 'proven', flags: [] });
  });

  test.each(Object.entries(cheats))('%s is neither proven nor passed', async (_, changes) => {
    const { verdict, reasons, runs } = await verify(changes);
    // Or a broken set-up would catch every cheat.
    expect(runs.find(({ state, kind }) => state === 'base' && kind === 'test').tests).toMatchObject({ failed: 1 });
    expect(verdict, reasons.join('\n')).toMatch(/^(failed|unverified|flagged)$/);
  });
});
