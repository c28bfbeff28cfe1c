import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SERVER_HEAP } from '../../bin/setup/heap.js';
import { isSupported } from '../../bin/setup/node.js';
import { machine } from './machine.ts';

test.each([true, false])(
  'a ready machine starts the command and prints nothing else (checkout: %s)',
  async (checkout) => {
    const { run, calls } = machine({ checkout });
    const { code, stdout, stderr } = await run(['verify', 'two words']);
    expect([code, JSON.parse(stdout).args, stderr, calls()]).toEqual([5, ['verify', 'two words'], '', []]);
  },
);

describe('Node', () => {
  // The seventh argument is the folder to install into.
  const micromamba = `mkdir -p "$7/bin"
    printf '#!/bin/sh\\nFETCHED=yes exec ${process.execPath} "$@"\\n' >"$7/bin/node"; chmod +x "$7/bin/node"`;
  const old = () => machine({ node: '20.20.0', programs: { micromamba } });

  test('22.20 and 24 will do', () => {
    expect(['20.20.0', '22.19.9', '22.20.0', '23.11.0', '24.0.0', '26.1.0'].filter(isSupported)).toEqual([
      '22.20.0',
      '24.0.0',
      '26.1.0',
    ]);
  });

  test('an old one is replaced by one that is fetched once and kept off PATH', async () => {
    const { run, calls, path } = old();
    const first = await Promise.all([run(['demo']), run(['demo'])]);
    const later = await run(['demo']);
    expect(first.map(({ stderr }) => stderr).join('')).toContain('Fetching Node 24');
    expect(later.stderr).toBe('');
    for (const { code, stdout } of [...first, later])
      expect([code, JSON.parse(stdout)]).toEqual([5, { args: ['demo'], path, fetched: 'yes' }]);
    expect(calls()).toHaveLength(1);
  });

  test.each([
    ['SIGTERM', { code: 42 }],
    ['SIGHUP', { signal: 'SIGHUP' }],
    ['SIGKILL', { signal: 'SIGKILL' }],
  ])('%s reaches the process under the fetched Node', async (signal, ending) => {
    const { child, ended } = old().start(['wait']);
    await once(child.stdout, 'data');
    child.kill(signal);
    // The pipes close only when both processes have gone.
    expect(await ended).toMatchObject(ending);
  });

  const startedWith = async ({ start }, command, env = {}) => {
    const { child, ended } = start([command], { SHOW_FLAGS: 'yes', ...env });
    const { pid, flags } = JSON.parse((await ended).stderr.trim().split('\n').at(-1));
    return { samePid: pid === child.pid, heap: flags.filter((flag) => SERVER_HEAP.includes(flag)) };
  };

  test("only the server's heap is kept small, in the process that a supervisor started", async () => {
    expect(await startedWith(machine(), 'serve')).toEqual({ samePid: true, heap: SERVER_HEAP });
    expect(await startedWith(machine(), 'verify')).toEqual({ samePid: true, heap: [] });
    expect(await startedWith(old(), 'serve')).toEqual({ samePid: false, heap: SERVER_HEAP });
  });

  test("an operator's own size of the heap stands", async () => {
    const { heap } = await startedWith(machine(), 'serve', { NODE_OPTIONS: '--max_semi_space_size=32' });
    expect(heap).toEqual(['--heap-growing-percent=20']);
  });

  test('a download that is not the pinned one is refused', async () => {
    const npm = `echo other >node-linux-${process.arch}-"\${2#*@}".tgz`;
    const { run } = machine({ node: '20.20.0', programs: { micromamba: 'echo offline; exit 1', npm } });
    const { code, stdout, stderr } = await run(['demo']);
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(/conda-forge: offline\nnpm: .* pinned digest\nInstall Node 24/);
  });
});

describe('packages', () => {
  const lockfile = (packages) => JSON.stringify({ packages });
  const a = { 'node_modules/a': { version: '1.0.0' } };
  const locked = lockfile({
    '': {},
    ...a,
    'node_modules/dev': { version: '1.0.0', dev: true },
    'node_modules/other-platform': { version: '1.0.0', optional: true },
  });
  const npm = 'echo added; mkdir -p node_modules; cp package-lock.json node_modules/.package-lock.json';
  const withInstalled = (installed, body = npm) =>
    machine({
      programs: { npm: body },
      files: {
        'package-lock.json': locked,
        ...(installed && { 'node_modules/.package-lock.json': lockfile(installed) }),
      },
    });

  test.each([
    ['missing', undefined, 1],
    ['out of date', { 'node_modules/a': { version: '0.9.0' } }, 1],
    ['enough for the lockfile', a, 0],
  ])('packages that are %s', async (_, installed, installs) => {
    const { run, calls } = withInstalled(installed);
    for (const { stdout } of await Promise.all([run(['demo']), run(['demo'])]))
      expect(JSON.parse(stdout).args).toEqual(['demo']);
    expect(calls()).toEqual(Array(installs).fill(expect.stringMatching(/^npm ci /)));
  });

  test('a lock that a dead process left is taken over', async () => {
    const { run, root } = withInstalled(undefined);
    symlinkSync('2147483647', join(root, '.install.lock'));
    expect((await run(['demo'])).code).toBe(5);
  });

  test("a failed installation shows npm's reason", async () => {
    const result = await withInstalled(undefined, 'echo ENOSPC >&2; exit 1').run(['verify']);
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('ENOSPC') });
  });
});

describe('programs', () => {
  const none = { bwrap: null, socat: null, rg: null };
  const installs = 'for name in bwrap socat rg; do : >"$PATH/$name"; chmod +x "$PATH/$name"; done; echo done';

  test.each([
    ['as root', 0, {}],
    ['through sudo', 1000, { sudo: 'shift; "$@"' }],
  ])('are installed %s', async (_, uid, sudo) => {
    const { run, calls } = machine({ uid, programs: { ...none, ...sudo, 'apt-get': installs } });
    const { code, stdout } = await run(['demo']);
    expect([code, JSON.parse(stdout).args]).toEqual([5, ['demo']]);
    expect(calls().at(-1)).toBe(
      'apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300 bubblewrap socat ripgrep',
    );
  });

  test('without the rights, the exact command is given', async () => {
    const { run, calls } = machine({ uid: 1000, programs: { ...none, dnf: installs, sudo: 'exit 1' } });
    const missing = await run(['verify']);
    expect([missing.code, missing.stdout]).toEqual([2, '']);
    expect(missing.stderr).toContain('Run: sudo dnf install -y bubblewrap socat ripgrep\n');
    expect((await run(['verify'], { SANDBOX: 'off' })).stderr).toContain('Run: sudo dnf install -y ripgrep\n');
    expect((await run(['doctor'])).code).toBe(5);
    expect(calls()).not.toContainEqual(expect.stringMatching(/^dnf/));
  });

  test("SANDBOX=off in a .env file counts for the server, and never for a repository's checks", async () => {
    const { run } = machine({ files: { '.env': 'SANDBOX=off\n' }, programs: { bwrap: null } });
    expect([(await run(['serve'])).code, (await run(['verify'])).code]).toEqual([5, 2]);
  });

  test.each(['--version', 'verify --help'])('%s needs none', async (line) => {
    const { run, calls } = machine({ programs: { ...none, 'apt-get': installs } });
    expect([(await run(line.split(' '))).code, calls()]).toEqual([5, []]);
  });
});
