import { runQuietly, which } from './host.js';
import { SetupError, say } from './setup-error.js';

/** The commands that install packages, with each package manager. apt waits for its lock, which updates often hold on a new machine. */
const MANAGERS = {
  'apt-get': ['apt-get update', 'apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300'],
  dnf: ['dnf install -y'],
  yum: ['yum install -y'],
  zypper: ['zypper --non-interactive install'],
  pacman: ['pacman -S --needed --noconfirm'],
  apk: ['apk add'],
  brew: ['brew install'],
};

function missingPackages(sandbox) {
  const confines = process.platform === 'linux' && sandbox !== 'off';
  const needed = { ...(confines && { bwrap: 'bubblewrap', socat: 'socat' }), rg: 'ripgrep' };
  return Object.entries(needed).flatMap(([program, name]) => (which(program) ? [] : [name]));
}

/** Installs what the sandbox and the search tool need, if that takes no password. */
export async function ensurePrograms(sandbox = process.env.SANDBOX) {
  const missing = missingPackages(sandbox);
  if (missing.length === 0) return;
  const names = missing.join(', ');
  const manager = Object.keys(MANAGERS).find(which);
  if (!manager) throw new SetupError(`Not installed: ${names}.`, "Install with your system's package manager.");

  const steps = MANAGERS[manager].map((step) => step.split(' '));
  steps.at(-1).push(...missing);
  const needsSudo = manager !== 'brew' && process.getuid() !== 0;
  const byHand = `Run: ${steps.map((step) => [...(needsSudo ? ['sudo'] : []), ...step].join(' ')).join(' && ')}`;
  if (needsSudo && runQuietly(['sudo', '-n', 'true'])) throw new SetupError(`Not installed: ${names}.`, byHand);

  say(`Installing ${names} with ${manager}.`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  // An update fails when any one source is down, so only the outcome counts.
  const failures = steps.flatMap((step) => runQuietly([...(needsSudo ? ['sudo', '-n'] : []), ...step], { env }) ?? []);
  if (missingPackages(sandbox).length > 0)
    throw new SetupError([`Could not install ${names}.`, ...failures].join('\n'), byHand);
}
