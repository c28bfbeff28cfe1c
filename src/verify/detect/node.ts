import { findInvocations } from '../runners/command.ts';
import { type CheckKind, type Project, TOOLS } from './ecosystem.ts';
import { dependencyInstall, lifecycleSteps, managerInstall } from './node-install.ts';
import { Packages } from './node-packages.ts';
import type { Tree } from './project.ts';

/** For each check, the script names that it goes by, the likeliest first. */
const SCRIPTS: [CheckKind, ...string[]][] = [
  ['build', 'build'],
  ['test', 'test', 'test:unit', 'test:ci', 'tests', 'unit'],
  ['lint', 'lint', 'check:lint', 'lint:check'],
  ['types', 'typecheck', 'type-check', 'check:types', 'check:type', 'check-types', 'test:types'],
  ['format', 'format:check', 'check:format', 'fmt:check', 'prettier:check', 'check-format'],
];

const PLAIN_INSTALL = /^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?)( --?[\w=-]+)*$/;

/** Whether a `setup:` command only installs a package's dependencies, so that its outputs are known. */
export function isPlainInstall(command: string): boolean {
  return PLAIN_INSTALL.test(command) && !/ (-g|--global|--ignore-scripts)\b/.test(command);
}

export function detectNode(project: Tree, customInstall?: string): Project | undefined {
  const packages = Packages.of(project);
  if (!packages) return undefined;
  const { root, manager } = packages;
  const install = dependencyInstall(project, packages, customInstall);
  const pinnedNode = (project.text('.nvmrc') || project.text('.node-version')).trim();
  return {
    name: 'node',
    toolchains: [
      { name: 'node', probe: 'node --version', wanted: /^v?\d/.test(pinnedNode) ? pinnedNode : root.engines.node },
      ...(manager === 'bun' ? [{ name: 'bun', probe: 'bun --version', wanted: packages.pinned }] : []),
      ...(install && manager !== 'bun' ? [{ name: 'npm', probe: 'npm --version', wanted: root.engines.npm }] : []),
    ],
    install,
    bootstrap: managerInstall(project, packages),
    link: lifecycleSteps(packages),
    path: ['node_modules/.bin', `${TOOLS}/bin`],
    env: {
      HUSKY: '0',
      // Yarn 1 counts the time that it spends unpacking against its 30 seconds for a download.
      ...(manager === 'yarn' && !packages.berry && { YARN_NETWORK_TIMEOUT: '600000' }),
      npm_config_audit: 'false',
      npm_config_fund: 'false',
      npm_config_update_notifier: 'false',
      ...(manager === 'pnpm' && { pnpm_config_verify_deps_before_run: 'false' }),
      // Plug'n'Play keeps dependencies where only commands started by Yarn find them.
      ...(packages.berry && { YARN_NODE_LINKER: 'node-modules', YARN_ENABLE_TELEMETRY: '0' }),
    },
    offline: { npm_config_offline: 'true' },
    checks: checksOf(project, packages),
    formatter: formatterOf(packages),
  };
}

function checksOf(project: Tree, { root, workspaces, manager }: Packages): Project['checks'] {
  return SCRIPTS.flatMap(([kind, ...names]) => {
    const own = names.find((name) => isReal(root.scripts[name]));
    if (own) return { name: kind, kind, run: `${manager} run ${own}` };
    const runs = workspaces.flatMap(({ dir, scripts }) => {
      const name = names.find((name) => isReal(scripts[name]));
      return name ? `${manager} --dir=${JSON.stringify(dir)} run ${name}` : [];
    });
    if (runs.length > 0) return { name: kind, kind, run: runs.join(' && ') };
    const hasTests = project.hasMatch(/[._](test|spec)\.[cm]?[jt]sx?$/);
    return kind === 'test' && manager === 'bun' && hasTests ? { name: kind, kind, run: 'bun test' } : [];
  });
}

/** A placeholder such as `echo "No tests yet" && exit 0` would pass for a green suite. */
function isReal(script = ''): boolean {
  return findInvocations(script).some(([first]) => !/^(echo|printf|exit|true|false|:)$/.test(first?.program ?? ':'));
}

function formatterOf({ root }: Packages): Project['formatter'] {
  if ('@biomejs/biome' in root.needs) {
    return { command: 'biome format --write --no-errors-on-unmatched', files: /\.([cm]?[jt]sx?|jsonc?|css)$/ };
  }
  return 'prettier' in root.needs ? { command: 'prettier --write --ignore-unknown', files: /./ } : undefined;
}
