import { ASSIGNMENT, simpleCommands } from '../../syntax/shell.ts';
import { fileName } from '../../text/lines.ts';
import type { Call } from '../shared/calls.ts';
import { isInside } from '../shared/folders.ts';
import { type CheckKind, identify, type Project, toolsFolder } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { dependencyInstall, lifecycleSteps, localPaths, missingLockfile, ownInstall } from './install.ts';
import { readInstall } from './install-commands.ts';
import { Packages } from './packages.ts';
import { browsersFolder, furtherFetches, toolsInstall } from './tools.ts';

/** For each check, the script names that it goes by, the likeliest first. */
const SCRIPTS: [CheckKind, ...string[]][] = [
  ['build', 'build'],
  ['test', 'test', 'test:unit', 'test:ci', 'tests', 'unit'],
  ['lint', 'lint', 'check:lint', 'lint:check'],
  ['types', 'typecheck', 'type-check', 'check:types', 'check:type', 'check-types', 'test:types'],
  ['format', 'format:check', 'check:format', 'fmt:check', 'prettier:check', 'check-format'],
];

const DAY_MS = 24 * 60 * 60_000;

const PLAIN_INSTALL = /^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?)( --?[\w=-]+)*$/;

/** Whether a `setup:` command only installs a package's dependencies, so that its outputs are known. */
function isPlainInstall(command: string): boolean {
  return PLAIN_INSTALL.test(command) && !/ (-g|--global|--ignore-scripts)\b/.test(command);
}

/** A package and its workspaces. Its checks are the scripts that have the usual names. */
export function detectNode(tree: Tree, setup?: string, calls: Call[] = []): Project | undefined {
  const used = calls.flatMap((call) =>
    !call.conditional && readInstall(call)?.installs === 'project' ? call.program : [],
  );
  const packages = Packages.of(tree, used);
  if (!packages) return toolsOnly(tree, calls);
  const { manager } = packages;
  const customInstall = setup && isPlainInstall(setup) ? setup : undefined;
  const install = dependencyInstall(tree, packages, calls, customInstall);
  const runsBun = packages.all.some(({ scripts }) =>
    Object.values(scripts).some((script) => /^bun test\b/.test(script)),
  );
  return {
    ...identify('node', tree, localPaths(packages)),
    includes: (folder) => packages.workspaces.some(({ dir }) => isInside(folder, dir)),
    toolchains: [
      { name: 'node' },
      ...(manager === 'bun' || runsBun ? [{ name: 'bun' }] : []),
      ...(install && manager !== 'bun' ? [{ name: 'npm' }] : []),
    ],
    install,
    missingLockfile: missingLockfile(tree, packages, calls),
    runsSetup: customInstall !== undefined,
    bootstrap: toolsInstall(tree, packages, calls),
    link: ownInstall(packages, calls)?.args.includes('--ignore-scripts') ? [] : lifecycleSteps(packages),
    path: ['node_modules/.bin', ...toolsPath(tree)],
    env: {
      ...unsetSecrets(tree),
      ...(calls.some((call) => readInstall(call)?.installs === 'browsers') && {
        PLAYWRIGHT_BROWSERS_PATH: browsersFolder(tree),
      }),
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
    offline: { npm_config_offline: 'true', npm_config_prefix: GLOBAL_FOLDER },
    checks: detectChecks(tree, packages),
    formatter: detectFormatter(packages),
  };
}

/** Where `npm link` and `npm install -g .` put the project's own programs, since Node's folder is read-only. */
const GLOBAL_FOLDER = '~/.npm-global';

const toolsPath = (tree: Tree) => [
  ...['shims', 'bin'].map((folder) => `${toolsFolder(tree)}/${folder}`),
  `${GLOBAL_FOLDER}/bin`,
];

/** The tools that the commands of a repository with no package.json install or launch. */
function toolsOnly(tree: Tree, calls: Call[]): Project | undefined {
  const statements = [
    toolsInstall(tree, undefined, calls)?.script ?? [],
    furtherFetches(tree, undefined, calls),
  ].flat();
  if (statements.length === 0) return undefined;
  const outputs = [toolsFolder(tree), 'node_modules'];
  const install = { command: 'npm install (tools)', script: statements.join(' && '), inputs: '', outputs };
  return {
    ...identify('node', tree),
    toolchains: [{ name: 'node' }],
    install,
    bootstrap: install,
    link: [],
    path: toolsPath(tree),
    env: {},
    offline: { npm_config_offline: 'true' },
    checks: [],
  };
}

/** An empty value for each variable that the repository's settings take a login from. Managers refuse an unset one. */
function unsetSecrets(tree: Tree): Record<string, string> {
  const settings = ['.npmrc', '.yarnrc', '.yarnrc.yml'].map((name) => tree.text(name)).join('\n');
  const logins = settings.split('\n').filter((line) => /^[^=$]*(auth|password|username|email)/i.test(line));
  const names = logins.flatMap((line) => line.match(/(?<=\$\{)\w+(?=\})/g) ?? []);
  return Object.fromEntries(names.filter((name) => !/^(HOME|PATH|USER)$/.test(name)).map((name) => [name, '']));
}

function detectChecks(tree: Tree, { root, workspaces, manager }: Packages): Project['checks'] {
  return SCRIPTS.flatMap(([kind, ...names]) => {
    const own = names.find((name) => isReal(root.scripts[name]));
    if (own) return { name: kind, kind, run: `${manager} run ${own}` };
    const runs = workspaces.flatMap(({ dir, scripts }) => {
      const name = names.find((name) => isReal(scripts[name]));
      return name ? `${manager} --dir=${JSON.stringify(dir)} run ${name}` : [];
    });
    if (runs.length > 0) return { name: kind, kind, run: runs.join(' && ') };
    const hasTests = tree.hasMatch(/[._](test|spec)\.[cm]?[jt]sx?$/);
    return kind === 'test' && manager === 'bun' && hasTests ? { name: kind, kind, run: 'bun test' } : [];
  });
}

/** A placeholder such as `echo "No tests yet" && exit 0` would pass for a green suite. */
function isReal(script = ''): boolean {
  const programs = simpleCommands(script).map((words) => words.find(({ text }) => !ASSIGNMENT.test(text))?.text ?? ':');
  return programs.some((program) => !/^(echo|printf|exit|true|false|:)$/.test(fileName(program)));
}

function detectFormatter({ root }: Packages): Project['formatter'] {
  if ('@biomejs/biome' in root.needs) {
    return { command: 'biome format --write --no-errors-on-unmatched', files: /\.([cm]?[jt]sx?|jsonc?|css)$/ };
  }
  return 'prettier' in root.needs ? { command: 'prettier --write --ignore-unknown', files: /./ } : undefined;
}

/** Of the package managers, only npm can be kept to what was published by a date. */
export function publishedBy(tree: Tree, isoDate: string): Record<string, string> {
  if (Packages.of(tree)?.manager !== 'npm') return {};
  const age = /^\s*min-release-age\s*=\s*(\d+)/m.exec(tree.text('.npmrc'))?.[1];
  if (age === undefined) return { npm_config_before: isoDate };
  // npm refuses a date beside this setting.
  return { npm_config_min_release_age: String(Number(age) + Math.ceil((Date.now() - Date.parse(isoDate)) / DAY_MS)) };
}
