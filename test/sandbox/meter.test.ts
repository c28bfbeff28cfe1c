import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isFull, isInReserve, isLow, usedUpFreeSpace } from '../../src/sandbox/limits/disk.ts';
import { defaultLimits, findHog, MEBIBYTE } from '../../src/sandbox/limits/limits.ts';
import { Meter } from '../../src/sandbox/limits/meter.ts';
import { Crowded, machineFault } from '../../src/sandbox/machine-fault.ts';
import { LaunchFailure } from '../../src/sandbox/supervise.ts';
import { GitFailure } from '../../src/workspace/git.ts';
import { tempDir, writeFiles } from '../support/git-repo.ts';
import { newFolders, opened, sleeper } from './sandbox-setup.ts';

const UNTIL_TOLD = 'until [ -e go ]; do sleep 0.05; done';

test.each([
  [{}, undefined],
  [{ a: 50, b: 50 }, undefined],
  [
    { a: 41, b: 60 },
    { hog: 'b', atFault: false },
  ],
  [
    { a: 101, b: 5 },
    { hog: 'a', atFault: true },
  ],
])('of %j under a limit of 100, the hog is %j', (amounts, expected) => {
  expect(findHog(new Map(Object.entries(amounts)), 100)).toEqual(expected);
});

test.each([
  ['a large disk with room', [50_000, 100_000], [1e6, 1e7], [false, false, false]],
  ['an empty disk that is small', [30, 32], [90, 100], [false, false, false]],
  ['a disk that reports nothing', [Infinity, Infinity], [Infinity, Infinity], [false, false, false]],
  ['a disk with 500 MiB left', [500, 100_000], [1e6, 1e7], [true, false, false]],
  ['a disk with 50 MiB left', [50, 100_000], [1e6, 1e7], [true, true, false]],
  ['a disk with no blocks', [0, 100_000], [1e6, 1e7], [true, true, true]],
  ['a disk with no inodes', [50_000, 100_000], [0, 1e7], [true, true, true]],
])('%s is low, in its reserve, full: %j %j', (_, mebibytes, inodes, expected) => {
  const [free, total] = [0, 1].map((at) => ({ bytes: mebibytes[at] * MEBIBYTE, inodes: inodes[at] }));
  expect([isLow, isInReserve, isFull].map((is) => is({ free, total }))).toEqual(expected);
});

const systemError = (code) => Object.assign(new Error(code), { code, syscall: 'spawn' });
test.each([
  [systemError('EDQUOT'), 'disk'],
  [systemError('ENOMEM'), 'memory'],
  [systemError('EAGAIN'), 'processes'],
  [systemError('EMFILE'), 'files'],
  [systemError('ENOENT'), undefined],
  [new LaunchFailure('sandbox: fork: Resource temporarily unavailable'), 'processes'],
  [new GitFailure('write-tree', 128, 'fatal: unable to write: No space left on device\n', ''), 'disk'],
  [new GitFailure('read-tree', 128, "error: invalid path '.git/x: No space left on device'\n", ''), undefined],
  [new Error('write: No space left on device'), undefined],
])('%s is a shortage of %s', (error, resource) => {
  expect(machineFault(error, tempDir())?.resource).toBe(resource);
});

test.each(['memory', 'processes'])("the kernel's refusal of %s voids a failure, but not a pass", async (resource) => {
  const counts = { memory: 3, processes: 3 };
  const meter = new Meter(defaultLimits(), () => ({ ...counts }));
  const watch = (exitCode, refusals) =>
    meter.watch({ folders: newFolders() }, async () => {
      counts[resource] += refusals;
      return { exitCode, output: 'Killed' };
    });
  await expect(watch(137, 1)).rejects.toMatchObject({ name: 'MachineFault', resource });
  expect(await watch(0, 1)).toMatchObject({ exitCode: 0 });
  expect(await watch(137, 0)).toMatchObject({ exitCode: 137 });
});

test('a command that the kernel kills for memory while it runs alone has met a lasting shortage', async () => {
  const counts = { memory: 0, processes: 0 };
  const killed = new Meter(defaultLimits(), () => ({ ...counts })).watch(
    { folders: newFolders(), alone: true },
    async () => {
      counts.memory++;
      return { exitCode: 137, output: 'Killed' };
    },
  );
  await expect(killed).rejects.toMatchObject({ name: 'LastingShortage', resource: 'memory' });
});

test.each([
  [29_000, 30_000, true],
  [5000, 30_000, false],
  [400, 500, false],
])('writing %i MiB of %i free is using up the disk: %s', (written, free, expected) => {
  const amount = (mebibytes, inodes) => ({ bytes: mebibytes * MEBIBYTE, inodes });
  expect(usedUpFreeSpace(amount(written, 10), { free: amount(free, 1e6), total: amount(100_000, 1e7) })).toBe(expected);
});

test.each([
  [
    'memory',
    { memoryBytes: 100 * MEBIBYTE },
    (size) => `{ (head -c ${size}M /dev/zero; : >held; sleep 300) | tail & }`,
  ],
  ['disk', { diskBytes: 100 * MEBIBYTE }, (size) => `head -c ${size}M /dev/zero >held`],
])(
  'when two commands pass the limit on %s together, the larger is ended, and not blamed',
  async (resource, limits, use) => {
    const { run, folders } = await opened({ limits });
    const small = run(`${use(40)}; ${UNTIL_TOLD}`);
    await expect.poll(() => readdirSync(folders.dir), { timeout: 30_000 }).toContain('held');
    const fault = await run(`${use(90)}; sleep 300`, { folders: newFolders() }).catch((error) => error);
    expect(fault).toBeInstanceOf(Crowded);
    expect(fault.resource).toBe(resource);
    writeFiles(folders.dir, { go: '' });
    expect(await small).toMatchObject({ exitCode: 0 });
  },
);

test('a command that passes the limit on disk by itself fails, and loses its large files', async () => {
  const { run, folders } = await opened(
    { limits: { diskBytes: 8 * MEBIBYTE } },
    newFolders({ old: 'x'.repeat(2 * MEBIBYTE) }),
  );
  const result = await run('echo edit >small; head -c 40M /dev/zero >large; sleep 300');
  expect(result).toMatchObject({ exitCode: null, exceeded: 'disk', output: expect.stringContaining('8 MiB of disk') });
  expect(readdirSync(folders.dir)).toEqual(['old', 'small']);
});

test('a command that runs alone comes after the earlier ones and before the later', async () => {
  const [{ run, folders }, job, order] = [await opened(), sleeper(), []];
  const noted = (name, script, command) => run(script, command).then(() => order.push(name));
  const all = [
    noted('earlier', `${job.script} & ${UNTIL_TOLD}; sleep 0.5`, {}),
    noted('alone', 'sleep 0.3', { folders: newFolders(), alone: true }),
    noted('later', 'true', { folders: newFolders() }),
  ];
  await job.started();
  writeFiles(folders.dir, { go: '' });
  await Promise.all(all);
  expect(order).toEqual(['earlier', 'alone', 'later']);
});
