import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { instrument } from '../../../src/verify/states/instrument.ts';
import { tempDir, writeFiles } from '../../support/git-repo.ts';

test.each([
  ['bun test --watch a', /^test a --reporter=junit /],
  ['bun --watch test a', /^test a --reporter=junit /],
  ['bun --watch server.ts', /^--watch server.ts\n/],
])('`%s` watches only if it runs no tests', async (command, given) => {
  const [root, scratch, bin] = [tempDir(), tempDir(), tempDir()];
  writeFiles(root, { 'bun.lock': '' });
  writeFileSync(join(bin, 'bun'), '#!/bin/sh\necho "$@"\n', { mode: 0o755 });
  const places = { root: { host: root, inside: root }, scratch: { host: scratch, inside: scratch } };
  const { script } = await instrument({ command, cwd: '', ...places });
  const env = { PATH: `${bin}:${process.env.PATH}` };
  expect(execFileSync('bash', ['-c', script], { cwd: root, env, encoding: 'utf8' })).toMatch(given);
});
