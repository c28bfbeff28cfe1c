import { type ActionInputs, type Actions, asArguments, commandLine, setsUp } from '../shared/actions.ts';

/** Installs with whichever package manager the folder has a lockfile for. */
const INSTALL = 'if [ -f yarn.lock ]; then yarn install --frozen-lockfile; else npm ci; fi';

const install = (inputs: ActionInputs) => ({
  run: inputs['install-command'] ?? (inputs.uselockfile === 'false' ? 'npm install' : INSTALL),
  cwd: inputs['working-directory'],
});

export const actions: Actions = {
  known: {
    'actions/setup-node': setsUp('node', 'node-version'),
    'useblacksmith/setup-node': setsUp('node', 'node-version'),
    'buildjet/setup-node': setsUp('node', 'node-version'),
    'volta-cli/action': setsUp('node', 'node-version'),
    'oven-sh/setup-bun': setsUp('bun', 'bun-version'),
    'denoland/setup-deno': setsUp('deno', 'deno-version'),
    'pnpm/action-setup': ({ version, run_install: installs = 'false' }) => ({
      toolchains: [{ name: 'pnpm', version }],
      run: /^(false|null)$/.test(installs) ? undefined : 'pnpm install',
    }),
    'pnpm/setup': ({ version, runtime = 'node', install: installs }) => {
      const [name = 'node', wanted] = runtime.split('@');
      return {
        toolchains: [
          { name: 'pnpm', version },
          { name, version: wanted },
        ],
        run: installs === 'false' ? undefined : 'if [ -f package.json ]; then pnpm install; fi',
      };
    },
    'bahmutov/npm-install': install,
    'biomejs/setup-biome': setsUp('biome'),
    'borales/actions-yarn': ({ cmd, dir }) => ({ run: commandLine('yarn', asArguments(cmd)), cwd: dir }),
  },
  images: { node: 'node', bun: 'bun', deno: 'deno' },
  devImages: {
    'javascript-node': { toolchain: 'node', version: /^\d\d$/ },
    'typescript-node': { toolchain: 'node', version: /^\d\d$/ },
  },
};
