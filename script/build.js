// Compiles src/ and testkit/ to dist/ for the package: Node does not strip types under node_modules.
import { cpSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runQuietly } from '../bin/setup/host.js';
import { ROOT } from '../bin/setup/layout.js';
import { ensurePackages } from '../bin/setup/packages.js';
import { orExit, SetupError } from '../bin/setup/setup-error.js';

/** npm runs `prepare` to pack and to install from git, but also on a checkout's own install, which needs no build. */
function isOwnInstall({ npm_command: command, npm_config_local_prefix: project }) {
  return !['pack', 'publish'].includes(command) && project !== undefined && realpathSync(project) === ROOT;
}

if (!(process.argv.includes('--for-package') && isOwnInstall(process.env))) {
  await orExit(async () => {
    await ensurePackages({ dev: true });
    const dist = join(ROOT, 'dist');
    rmSync(dist, { recursive: true, force: true });
    const failure = runQuietly([process.execPath, join(ROOT, 'node_modules/.bin/tsc'), '--noCheck'], { cwd: ROOT });
    if (failure) throw new SetupError(`The build failed:\n${failure}`, 'Run `npm run typecheck` for details.');
    // Prompts, and the reporters that run inside other projects' test runners.
    cpSync(join(ROOT, 'src'), join(dist, 'src'), {
      recursive: true,
      filter: (path) => !/(\.ts|\/__pycache__)$/.test(path),
    });
  });
}
