import { spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { UserError } from '../../src/config/user-error.ts';
import { newFolders, opened, setEnv, sleeper } from './sandbox-setup.ts';

describe.each([
  { kind: 'confined', off: false },
  { kind: 'unconfined', off: true },
])('$kind', ({ off }) => {
  test('gives the exit code and both streams in order, through a pipe that can be reopened', async () => {
    const { sandbox, folders, run } = await opened({ off });
    expect(sandbox.confined).toBe(!off);
    expect(await run('pwd; echo $HOME >&2; echo three >/dev/stderr; exit 7')).toEqual({
      exitCode: 7,
      timedOut: false,
      durationMs: expect.any(Number),
      output: `${sandbox.inside(folders).dir}\n${sandbox.inside(folders).home}\nthree\n`,
      truncated: false,
      hosts: { reached: [], blocked: [] },
    });
    expect(await run('kill -KILL $$')).toMatchObject({ exitCode: 137, output: '' });
    expect((await run('if')).exitCode).toBe(2);
  });

  test("passes on none of the server's variables but the allowed ones", async () => {
    setEnv({ WEBHOOK_SECRET: 'hunter2', NO_COLOR: '1', NODE_OPTIONS: '--no-warnings', PIP_CERT: '/ca.pem' });
    const { folders, output } = await opened({ off });
    Object.assign(folders.env, { ONE: 'folders', TWO: 'folders' });
    const env = await output('env', { env: { TWO: 'command' } });
    expect(env).not.toMatch(/hunter2|NO_COLOR|NODE_OPTIONS|VITEST/);
    expect(env.split('\n')).toEqual(
      expect.arrayContaining(['CI=true', 'PIP_CERT=/ca.pem', 'ONE=folders', 'TWO=command']),
    );
  });

  test('refuses a variable that holds a NUL', async () => {
    const { run } = await opened({ off });
    await expect(run('true', { env: { NAME: 'a\0b' } })).rejects.toThrow(UserError);
  });

  test('runs a script too long for an argument', async () => {
    const { folders, output } = await opened({ off });
    expect(await output(`wc -c <<'END'\n${'x'.repeat(300_000)}\nEND`)).toBe('300001');
    expect(readdirSync(folders.home)).toEqual([]);
  });

  test('watch-mode: there is no terminal or input, and a timeout is not a pass', async () => {
    const { run } = await opened({ off });
    expect((await run('! test -t 0 && ! test -t 1 && ! read -r')).exitCode).toBe(0);
    const result = await run('trap "exit 0" TERM; sleep 300 & wait', { timeoutMs: 500 });
    expect(result).toMatchObject({ exitCode: null, timedOut: true });
  });

  test('held-pipe: a command ends when its script does, and takes its background jobs with it', async () => {
    const { run } = await opened({ off });
    const job = sleeper();
    expect(await run(`${job.script} & sleep 0.1; echo done`)).toMatchObject({ exitCode: 0, output: 'done\n' });
    await job.ended();
  });

  test('orphans: processes that ignore TERM are killed, and an abort rejects with its reason', async () => {
    const { run } = await opened({ off });
    const orphan = sleeper();
    const controller = new AbortController();
    const result = run(`trap '' TERM; (${orphan.script} &); sleep 300`, { signal: controller.signal });
    await orphan.started();
    controller.abort(new Error('cancelled'));
    await expect(result).rejects.toThrow('cancelled');
    await orphan.ended();
  });

  test('orphans: a timeout kills a grandchild that ignores TERM, though its parents do not', async () => {
    const { run } = await opened({ off });
    const orphan = sleeper();
    const result = run(`( (trap '' TERM; exec ${orphan.script}) & wait ) & wait`, { timeoutMs: 1500 });
    await orphan.started();
    expect(await result).toMatchObject({ exitCode: null, timedOut: true });
    await orphan.ended();
  });

  test('closing ends running commands, TERM first, and refuses new ones', async () => {
    const { sandbox, folders, run } = await opened({ off });
    const job = sleeper();
    const result = run(`trap ': >asked; exit' TERM; ${job.script} & wait`).catch((error) => error.message);
    await job.started();
    await sandbox.close();
    expect(await result).toBe('The sandbox is closed.');
    expect(readdirSync(folders.dir)).toEqual(['asked']);
    await job.ended();
    await expect(run('true')).rejects.toThrow('closed');
  });

  test('a command does not outlive a server that is killed', async () => {
    const job = sleeper();
    const command = { folders: newFolders(), script: `trap '' TERM HUP; ${job.script} & wait`, timeoutMs: 300_000 };
    const source = `
      const { openSandbox } = await import(${JSON.stringify(join(import.meta.dirname, '../../src/sandbox/open.ts'))});
      await (await openSandbox({ off: ${off} })).run(${JSON.stringify(command)});`;
    const server = spawn(process.execPath, ['--input-type=module', '--eval', source], { stdio: 'ignore' });
    onTestFinished(() => void server.kill('SIGKILL'));
    await job.started();
    server.kill('SIGKILL');
    await job.ended();
    expect(job.isRunning()).toBe(false);
  });

  test('keeps the start and the end of a flood of output', async () => {
    const { run } = await opened({ off });
    const { output, truncated } = await run('echo first; yes | head -c 30000000; echo last');
    expect(truncated).toBe(true);
    expect(output.length).toBeLessThan(8.5e6);
    expect([output.slice(0, 6), output.slice(-5)]).toEqual(['first\n', 'last\n']);
  });

  test('commands in the same folders take turns, and one that waits can be aborted', async () => {
    const { folders, run, output } = await opened({ off });
    const controller = new AbortController();
    const first = run('sleep 0.3; echo one >"$TMPDIR/turn"');
    const aborted = run('touch aborted', { signal: controller.signal });
    const last = output('cat "$TMPDIR/turn"');
    controller.abort(new Error('cancelled'));
    await expect(aborted).rejects.toThrow('cancelled');
    expect([(await first).exitCode, await last]).toEqual([0, 'one']);
    expect(existsSync(join(folders.dir, 'aborted'))).toBe(false);
  });
});
