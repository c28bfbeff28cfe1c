import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm, runQuietly } from './host.js';
import { ROOT } from './layout.js';
import { exclusively } from './lock.js';
import { SetupError, say } from './setup-error.js';

/** The flags undo what an outer npm may have put in the environment, such as `--global` or `--omit=dev`. */
const INSTALL = [
  ['ci', '--prefix', ROOT, '--global=false', '--dry-run=false', '--include=dev', '--include=optional'],
  ['--ignore-scripts', '--no-audit', '--no-fund'],
].flat();

/** Whether `installed` holds what `locked` asks for. Both are the `packages` of a lockfile. */
export function satisfies(installed, locked, { dev }) {
  return Object.entries(locked).every(([path, wanted]) => {
    if (path === '') return true;
    if (installed[path]) return installed[path].version === wanted.version;
    return Boolean(wanted.optional || (!dev && (wanted.dev || wanted.devOptional)));
  });
}

/** Installs a checkout's packages, unless those that are there will do. */
export async function ensurePackages(needs) {
  // npm writes its own record last, so an installation that was cut short has none.
  const isReady = () =>
    satisfies(packagesIn('node_modules/.package-lock.json'), packagesIn('package-lock.json'), needs);
  if (isReady()) return;
  await exclusively(join(ROOT, '.install.lock'), () => {
    if (isReady()) return;
    say('Installing packages with npm ci.');
    const failure = runQuietly(npm(...INSTALL), { cwd: ROOT });
    if (failure) throw new SetupError(`npm ci failed:\n${failure}`, `Fix that, or run \`npm ci\` in ${ROOT}.`);
  });
}

function packagesIn(lockfile) {
  const file = join(ROOT, lockfile);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}
