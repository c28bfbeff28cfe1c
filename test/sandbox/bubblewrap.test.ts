import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LaunchFailure } from '../../src/sandbox/supervise.ts';
import { gitRepo } from '../support/git-repo.ts';
import { folderOf, listener, newFolders, opened, sleeper } from './sandbox-setup.ts';

const writable = (paths) => `for path in ${paths.join(' ')}; do test -w "$path" && echo "$path"; done`;
const visible = (paths) => `for path in ${paths.join(' ')}; do test -e "$path" && echo "$path"; done`;

test('the checkout, HOME and TMPDIR are the only writable folders', async () => {
  const { folders, output } = await opened();
  folders.readable.push(folderOf({ file: 'shown' }));
  const others = [
    '/',
    '/usr',
    '/etc',
    '/etc/passwd',
    '/dev',
    '/sandbox',
    '/proc/sys/kernel/hostname',
    ...folders.readable,
  ];
  const script = writable(['.', '$HOME', '$TMPDIR', ...others]);
  expect(await output(script)).toBe('.\n/sandbox/home\n/tmp');
  expect(await output(script, { readOnly: true })).toBe('/sandbox/home\n/tmp');
  expect(await output(`cat ${folders.readable[0]}/file`)).toBe('shown');
});

test("a command sees neither the server's files nor another checkout's", async () => {
  const data = folderOf({ 'key.pem': 'secret' });
  const other = newFolders({ file: 'theirs' });
  const { folders, output } = await opened();
  await output('echo theirs >/tmp/note; echo theirs >~/note', { folders: other });
  const paths = [data, other.dir, folders.state, import.meta.dirname, '/tmp/note', '~/note', '/etc/shadow', '/run'];
  expect(await output(visible([...paths, '/usr']))).toBe('/usr');
  expect(await output(`ln -s ${data}/key.pem link; cat link`)).toContain('No such file');
});

test('a command sees only its own processes and descriptors, and has no capabilities', async () => {
  const { output } = await opened();
  expect(await output('echo /proc/[0-9]*')).toMatch(/^\/proc\/1 \/proc\/\d$/);
  expect(await output('ls /proc/$$/fd; true')).toBe('0\n1\n2');
  const status = await output('grep -E "^(Cap|NoNewPrivs)" /proc/self/status | cut -f2 | sort -u');
  expect(status).toBe('0000000000000000\n1');
  expect(await output('id -un')).toBe('sandbox');
});

test("a command's variables act inside the sandbox only", async () => {
  const outside = folderOf({ 'hook.sh': 'touch "$BASH_ENV.ran"' });
  const { run } = await opened();
  expect((await run('true', { env: { BASH_ENV: join(outside, 'hook.sh') } })).exitCode).toBe(0);
  expect(readdirSync(outside)).toEqual(['hook.sh']);
});

test("a command's own loopback works, and the host's is out of reach", async () => {
  const server = await listener();
  const port = server.host.split(':')[1];
  const { run, output } = await opened();
  expect((await run(`socat -u TCP:${server.host} -`)).output).toContain('Connection refused');
  const own = `echo own | socat -u - TCP-LISTEN:${port} & socat -u TCP:localhost:${port},retry=200,interval=0.05 -`;
  expect(await output(own)).toBe('own');
  expect(server.connections).toBe(0);
});

test('commands in different folders run at the same time, at the same path, each under its own policy', async () => {
  const { run, output } = await opened();
  const job = sleeper();
  const controller = new AbortController();
  const slow = run(job.script, { signal: controller.signal }).catch(() => {});
  await job.started();
  const script = 'pwd; cat name; test -w . && echo writable';
  const outputs = await Promise.all([
    output(script, { folders: newFolders({ name: 'one\n' }) }),
    output(script, { folders: newFolders({ name: 'two\n' }), readOnly: true }),
  ]);
  expect(outputs).toEqual(['/sandbox/repo\none\nwritable', '/sandbox/repo\ntwo']);
  expect(job.isRunning()).toBe(true);
  controller.abort();
  await slow;
});

test('a process that leaves its session is gone by the time the result is given', async () => {
  const { run } = await opened();
  const job = sleeper();
  expect((await run(`setsid ${job.script} >/dev/null 2>&1 & sleep 0.1`)).exitCode).toBe(0);
  expect(job.isRunning()).toBe(false);
});

test('sandbox-worktree: git reads the checkout, whose metadata cannot be changed', async () => {
  const repo = gitRepo({ 'a.txt': 'one\n', '.vscode/settings.json': '{}\n', '.gitmodules': '' });
  const checkout = await (await repo.workspace()).checkout(repo.base);
  const { run, output } = await opened({}, checkout.folders);
  const pointer = readFileSync(join(checkout.dir, '.git'), 'utf8');

  expect(await output('git rev-parse HEAD --show-toplevel; git status --short')).toBe(`${repo.base}\n/sandbox/repo`);
  expect(readdirSync(checkout.dir).sort()).toEqual(['.git', '.gitmodules', '.vscode', 'a.txt']);
  await run('mkdir build; echo 1 | tee build/out .vscode/settings.json .gitmodules; echo two >a.txt');
  expect(await output('git status --short')).toBe('M .gitmodules\n M .vscode/settings.json\n M a.txt\n?? build/');
  expect(await output('git diff a.txt')).toContain('-one\n+two');

  const changes = ['echo x >.git', 'rm .git', 'mv .git old', 'git config user.name outsider', 'git tag v1'];
  expect(await output(changes.map((change) => `(${change}) 2>/dev/null && echo '${change}'`).join('\n'))).toBe('');
  expect(readFileSync(join(checkout.dir, '.git'), 'utf8')).toBe(pointer);
});

test("a failure of bubblewrap is an error, and a command's imitation of one is a result", async () => {
  const { folders, run } = await opened();
  expect(await run('echo "bwrap: Can\'t find source path"; exit 1')).toMatchObject({ exitCode: 1 });
  folders.readable.push(join(folders.state, 'missing'));
  await expect(run('touch ran')).rejects.toThrow(LaunchFailure);
  expect(existsSync(join(folders.dir, 'ran'))).toBe(false);
});

test('a command is ended when its processes together pass the memory limit', async () => {
  const { run } = await opened({ limits: { memoryBytes: 50 * 1024 * 1024 } });
  const hold = '(head -c 20M /dev/zero; sleep 300) | tail';
  const result = await run(`for _ in 1 2 3 4; do ${hold} & done; wait`);
  expect(result).toMatchObject({ exitCode: null, timedOut: false, exceeded: 'memory' });
  expect(result.output).toContain('more than 50 MiB of memory');
});

test('a command is ended when it passes the process limit', async () => {
  const { run } = await opened({ limits: { processes: 20 } });
  expect((await run('for _ in {1..10}; do sleep 0.4 & done; wait')).exitCode).toBe(0);
  expect(await run('for _ in {1..30}; do sleep 300 & done; wait')).toMatchObject({ exceeded: 'processes' });
});
