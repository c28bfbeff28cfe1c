import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { groupLaunch } from '../../src/sandbox/confinement/unconfined.ts';
import { defaultLimits } from '../../src/sandbox/limits/limits.ts';
import { supervise } from '../../src/sandbox/supervise.ts';
import { writeFiles } from '../support/git-repo.ts';
import { newFolders, sleeper } from './sandbox-setup.ts';

test('a command that is stopped before its launcher has named it still gets TERM first', async () => {
  const [folders, job, controller] = [newFolders(), sleeper(), new AbortController()];
  const script = `trap ': >asked; exit' TERM; ${job.script} & wait`;
  const launch = groupLaunch('/bin/bash', { folders, script, env: { PATH: process.env.PATH }, tmp: folders.home });
  const launcher = launch.launcher.replace('job=$!', 'job=$!; until [ -e "$TMPDIR/go" ]; do sleep 0.02; done');
  const result = supervise({ ...launch, launcher }, { timeoutMs: 60_000, signal: controller.signal }, defaultLimits());
  await job.started();
  controller.abort(new Error('cancelled'));
  writeFiles(folders.home, { go: '' });
  await expect(result).rejects.toThrow('cancelled');
  expect(readdirSync(folders.dir)).toEqual(['asked']);
});
