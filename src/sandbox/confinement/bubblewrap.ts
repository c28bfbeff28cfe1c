import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { mkdtemp, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { proxyEnvironment, trustEnvironment } from '../environment.ts';
import type { Overlay } from '../layers.ts';
import type { Limits } from '../limits/limits.ts';
import type { NetworkGrant } from '../sandbox.ts';
import { FIRST_INPUT_FD, LEADER_FD, STARTED_FD } from '../supervise.ts';
import type { Confinement, PreparedCommand } from './confinement.ts';
import type { HostView } from './host-view.ts';
import { INSIDE, mountArguments, PROXY_SOCKET, TRUST_BUNDLE, USER } from './mounts.ts';

interface Programs {
  bash: string;
  bwrap: string;
  socat: string;
}

const PROXY_PORT = 3128;

const ISOLATION = [
  ['--unshare-user', '--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
  ['--uid', USER.id, '--gid', USER.id, '--hostname', USER.name, '--cap-drop', 'ALL'],
  // With our shell as the first process, bubblewrap exits only when every other process is gone.
  ['--new-session', '--die-with-parent', '--as-pid-1'],
].flat();

/** Starts the relay from the command's loopback to its proxy, and waits until it listens. */
const RELAY = `
"$2" TCP4-LISTEN:${PROXY_PORT},bind=127.0.0.1,fork,reuseaddr,backlog=1024 UNIX-CONNECT:${PROXY_SOCKET} \
  >/dev/null 2>&1 ${STARTED_FD}>&- &
until (: <>/dev/tcp/127.0.0.1/${PROXY_PORT}) 2>/dev/null; do
  kill -0 $! 2>/dev/null || { echo "$2 did not start"; exit 1; }
done`;

/** Starts bubblewrap so that the kernel, when it is short of memory, ends the command rather than the server. */
const LAUNCHER = '{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec "$@"';

/** The sandbox's first process. It closes whatever the server itself inherited, which could lead outside. */
const firstProcess = (limits: Limits, relay: boolean) => `
ulimit -c 0; ulimit -u ${2 * limits.processes} 2>/dev/null
for fd in /proc/self/fd/*; do fd=\${fd##*/}; ((fd > ${STARTED_FD})) && exec {fd}>&-; done
${relay ? RELAY : ''}
echo >&${STARTED_FD} || exit
exec ${STARTED_FD}>&- 2>/dev/null
(exec -a bash "$BASH" -c "$1" 2>&1)
exit`;

/** Confinement on Linux: each command gets namespaces of its own, and a file system that starts empty. */
export async function bubblewrap(programs: Programs, view: HostView, limits: Limits): Promise<Confinement> {
  const bwrap = (args: string[]) => promisify(execFile)(programs.bwrap, args, { env: {} });
  // A bubblewrap that cannot even print its help fails the trial command too, which explains more.
  const { stdout: help } = await bwrap(['--help']).catch(() => ({ stdout: '' }));
  const isolation = [...ISOLATION, ...(help.includes('--disable-userns') ? ['--disable-userns'] : [])];
  const overlayWorks = new Map<string, boolean>();

  /**
   * Whether an overlay can be mounted. That depends on the kernel, on bubblewrap's version and on both file systems, so
   * each pair is tried once.
   */
  async function canOverlay({ source, upper, work }: Overlay): Promise<boolean> {
    const pair = `${(await stat(source)).dev} ${(await stat(upper)).dev}`;
    const trial = ['--unshare-user', '--ro-bind', '/', '/', '--overlay-src', source, '--overlay', upper, work, upper];
    const works =
      overlayWorks.get(pair) ??
      (await bwrap([...trial, programs.bash, '-c', 'test -w "$0"', upper]).then(Boolean, () => false));
    overlayWorks.set(pair, works);
    return works;
  }

  async function launch(command: PreparedCommand) {
    const { network } = command;
    const inputs = [''];
    const input = (text: string) => String(FIRST_INPUT_FD + inputs.push(text) - 1);
    const mounts = mountArguments(command, view, homedir(), input);
    const proxy = network && (await openSocketProxy(network));
    const env = {
      USER: USER.name,
      LOGNAME: USER.name,
      TMPDIR: '/tmp',
      ...command.env,
      ...(network &&
        proxyEnvironment(new URL(`http://127.0.0.1:${PROXY_PORT}`), network, command.env.JAVA_TOOL_OPTIONS)),
      ...(proxy?.trustBundle && trustEnvironment(TRUST_BUNDLE)),
    };
    // The arguments are read from a descriptor, so that no variable shows in the host's process list or acts on
    // bubblewrap itself.
    inputs[0] = [
      ...isolation,
      ...mounts,
      ...(proxy ? ['--ro-bind', proxy.path, PROXY_SOCKET] : []),
      ...(proxy?.trustBundle ? ['--ro-bind', proxy.trustBundle, TRUST_BUNDLE] : []),
      ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', INSIDE.dir, '--info-fd', String(LEADER_FD)],
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
      '',
    ].join('\0');
    const shell = [programs.bash, '-pc', firstProcess(limits, Boolean(proxy)), 'sandbox'];
    const args = [programs.bwrap, '--args', String(FIRST_INPUT_FD), ...shell, command.script, programs.socat];
    return {
      launch: { bash: programs.bash, launcher: LAUNCHER, args, cwd: '/', env: {}, inputs, metered: true },
      proxy,
    };
  }

  return { confined: true, fixedPaths: true, inside: () => ({ ...INSIDE }), canOverlay, launch };
}

async function openSocketProxy(grant: NetworkGrant) {
  // The proxy is loaded on first use, because most commands have no network.
  const { openProxy } = await import('../network/proxy.ts');
  // A socket's path may have about a hundred bytes, which a checkout's path or TMPDIR can exceed.
  const folder = await mkdtemp('/tmp/patchproof-proxy-');
  const path = join(folder, 'socket');
  const proxy = await openProxy(grant, { path });
  return {
    path,
    trustBundle: proxy.trustBundle,
    close() {
      rmSync(folder, { recursive: true, force: true });
      return proxy.close();
    },
  };
}
