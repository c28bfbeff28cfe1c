import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { networkGuardFlag } from '../../testkit/network-guard.ts';
import { sleeper } from '../sandbox/sandbox-setup.ts';
import { startFleet, until } from '../support/fleet.ts';
import { gitRepo, tempDir } from '../support/git-repo.ts';
import { submitReview } from '../support/scripts.ts';

const BIN = join(import.meta.dirname, '../../bin/patchproof.js');
const MB = 2 ** 20;
const CONFIG = {
  '.github/agent.yml': 'checks: [{ name: test, kind: test, run: sh check.sh }]\n',
  'check.sh': '. ./code.sh\n',
};
const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', '/tmp']).status === 0;

/** Runs a program with a disk of its own at the folder that `variable` names. Only that program sees it. */
const onSmallDisk = (variable, options, first = 'true') => [
  ...['unshare', '-Urm', 'sh', '-c'],
  `mount -t tmpfs -o ${options} none "$${variable}" && cd "$${variable}" && ${first} && cd - >/dev/null && exec "$@"`,
  'sh',
];

/** Verifies a change of `code.sh` from nothing to `code`, on a disk of 64 MiB and 2,000 inodes. */
function verify(code, first = undefined) {
  const [repo, disk] = [gitRepo({ ...CONFIG, 'code.sh': '' }), tempDir()];
  repo.commit({ 'code.sh': code });
  const command = [process.execPath, networkGuardFlag(), BIN, 'verify', '--base', repo.base, '--json'];
  const [program, ...args] = [...onSmallDisk('TMPDIR', 'size=64m,nr_inodes=2000', first), ...command];
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, DATA_DIR: join(tempDir(), 'data'), TMPDIR: disk };
  const child = spawn(program, args, { cwd: repo.dir, env, stdio: ['ignore', 'pipe', 'pipe'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const evidence = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(([out, errors]) =>
    out ? JSON.parse(out) : errors,
  );
  return { evidence, disk: join(`/proc/${child.pid}/root`, disk) };
}

const fill = (disk) => {
  const { bavail, bsize } = statfsSync(disk);
  expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(bavail * bsize + 16 * MB))).toThrow('ENOSPC');
};
const UNVERIFIED = { verdict: 'unverified', reasons: [expect.stringMatching(/ran short of disk.*free space on it/)] };

describe.skipIf(!canMount)('on a small disk (needs leave to mount one in a user namespace)', () => {
  test.each([
    ['space', fill],
    [
      'inodes',
      (disk) =>
        expect(() => {
          for (let at = 0; at <= 2000; at++) mkdirSync(join(disk, `filler-${at}`));
        }).toThrow('ENOSPC'),
    ],
  ])('a change whose check fails in silence when another takes all the %s is unverified', async (_, take) => {
    const job = sleeper();
    const writes = 'while echo more 2>/dev/null >file-$((n += 1)); do sleep 0.2; done; exit 1';
    const { evidence, disk } = verify(`${job.script} &\n${writes}\n`);
    await job.started();
    take(disk);
    expect(await evidence).toMatchObject(UNVERIFIED);
  });

  test('so is one that finds too little left, and tidies up after itself', async () => {
    const tidy = 'head -c 12M /dev/zero >big; status=$?; rm big; exit $status';
    expect(await verify(tidy, 'head -c 56M /dev/zero >filler').evidence).toMatchObject(UNVERIFIED);
  });

  test.each([
    ['only says that the disk is full', 'echo "write: No space left on device"; exit 1'],
    ['fills the disk', 'cat /dev/zero >big'],
    ['fills the disk and passes', 'cat /dev/zero >big; true'],
    ['fills the disk with a file that has no name', 'exec 3>big; rm big; cat /dev/zero >&3; sleep 300'],
    ['takes every inode', 'touch $(seq 3000)'],
  ])('a change that %s has failed', async (_, code) => {
    expect(await verify(code).evidence).toMatchObject({ verdict: 'failed' });
  });

  test('the server waits for room, says why, and then passes the change', async () => {
    const fleet = await startFleet();
    onTestFinished(() => fleet.close());
    const repo = await fleet.addProject('example/double', { ...CONFIG, 'code.sh': '\n' });
    const server = await fleet.serve({ under: onSmallDisk('DATA_DIR', 'size=150m') });
    const disk = join(`/proc/${server.child.pid}/root`, server.dataDir);
    fleet.model.script({ reviewer: [submitReview()] });
    // Each try takes this long to write, which leaves time to take its space away.
    const job = sleeper();
    await repo.push('topic', { 'code.sh': `${job.script} &\nsleep 3; head -c 45M /dev/zero >big\n` });
    await repo.openPull({ head: 'topic' });
    await job.started();
    writeFileSync(join(disk, 'filler'), Buffer.alloc(115 * MB));
    await server.logged(/put off.*ran short of disk/);
    expect(repo.checkRuns).toMatchObject([{ status: 'in_progress' }]);
    expect(repo.pull(1).comments).toMatchObject([{ body: expect.stringMatching(/Paused[\s\S]*free space on it/) }]);
    rmSync(join(disk, 'filler'));
    await until('the check', () => repo.checkRuns.every(({ conclusion }) => conclusion));
    expect(repo.checkRuns).toMatchObject([{ conclusion: 'success' }]);
  });
});
