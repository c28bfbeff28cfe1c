import { posix } from 'node:path';
import { quote } from '../../text/quote.ts';
import { type Call, callText, withVariables, writtenWithout } from '../shared/calls.ts';
import { type Install, type Project, type SetupStep, toolsFolder, unlockedInstall } from '../shared/project.ts';
import { digest, type Tree } from '../shared/tree.ts';
import { isProduction, readInstall } from './install-commands.ts';
import type { Package, Packages } from './packages.ts';
import { furtherFetches, toolsInstall } from './tools.ts';

const LIFECYCLE = ['preinstall', 'install', 'postinstall', 'prepublish', 'preprepare', 'prepare', 'postprepare'];

/** These only install git hooks or police the package manager, and fail where git's metadata is read-only. */
const SKIPPED_HOOK =
  /^(npx (-y )?)?(husky( install.*)?|simple-git-hooks|lefthook install|only-allow \w+|git config [^&|;]*)$/;

const ONLY_BUILDS =
  /^((npm|pnpm|yarn|bun)( run)? (build|compile)[\w:-]*|tsc|tsup|tshy|tsdown|unbuild|rollup)( [^&|;]*)?$/;

const FIELDS_THAT_MATTER =
  /^(name|version|bin|workspaces|packageManager|overrides|resolutions|pnpm|catalogs?|installConfig|allowScripts|\w*[dD]ependencies(Meta)?)$/;
/** The files that an install depends on. Prisma's schema and settings count, since an install script generates the client from them. */
const FILES_THAT_MATTER =
  /^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?|bunfig\.toml|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js|\.yarn\/.*|.*\.(patch|prisma)|(.*\/)?(prisma\.config|\.config\/prisma)\.\w+)$/;
/** Of a dependency on a local path. npm links a folder, where the other managers copy it. */
const READ_BY_NPM = /(^|\/)package\.json$|\.(tgz|tar(\.gz)?)$/;
const INJECTS_WORKSPACES = /^inject-?workspace-?packages *[:=] *true/im;

/** A Yarn 1 lockfile names the default registry of Yarn or of npm in every entry, which no mirror setting overrides. */
export const USE_MIRROR = `{
  mirror=$(npm config get registry)
  for default in "$(cd / && HOME=/nonexistent yarn --no-default-rc config get registry 2>/dev/null | tail -n 1)" \\
    "$(cd / && npm config get registry --userconfig=/dev/null --globalconfig=/dev/null/npmrc)"; do
    [ -z "$default" ] || sed -i.bak "s#\\"\${default%/}/#\\"\${mirror%/}/#" yarn.lock
  done
}`;

/** Options that the install sets itself, or that would leave out what some check needs. */
const OWN_OPTIONS =
  /^(ci|clean-install|install|i|add|--(no-)?(frozen-lockfile|immutable(-cache)?|save)|--(check-cache|pure-lockfile|(prefer-)?offline|prod(uction)?|only|non-interactive|ignore-engines))$/;
const OWN_VALUED_OPTIONS = /^(--(prefix|dir|cwd|filter|workspace|omit|cache(-folder)?|store-dir)|-[CF])$/;
const NPM_VALUED_OPTIONS = new RegExp(`${OWN_VALUED_OPTIONS.source}|^-w$`);

const WRITES_LOCKFILE = /^(--(package-lock|lockfile)-only|(--mode=)?update-lockfile|shrinkwrap|import)$/;

/** A manager's install that keeps to the lockfile, one that need not, and what the first says of a stale lockfile. */
interface InstallCommands {
  lockfiles: string[];
  frozen: string;
  lenient: string;
  stale: RegExp;
}

const CLASSIC_YARN = 'yarn install --ignore-engines --non-interactive';
const COMMANDS: Record<Packages['manager'] | 'berry', InstallCommands> = {
  npm: {
    lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
    frozen: 'npm ci',
    lenient: 'npm install',
    stale: /can only install (packages when your package\.json|with an existing)/,
  },
  pnpm: {
    lockfiles: ['pnpm-lock.yaml'],
    frozen: 'pnpm install --frozen-lockfile',
    lenient: 'pnpm install --no-frozen-lockfile',
    stale: /ERR_PNPM_(\w*LOCKFILE\w*)/,
  },
  yarn: {
    lockfiles: ['yarn.lock'],
    frozen: `${CLASSIC_YARN} --frozen-lockfile`,
    lenient: CLASSIC_YARN,
    stale: /lockfile needs to be updated/,
  },
  berry: {
    lockfiles: ['yarn.lock'],
    frozen: 'yarn install --immutable',
    lenient: 'yarn install --no-immutable',
    stale: /YN0028/,
  },
  bun: {
    lockfiles: ['bun.lock', 'bun.lockb'],
    frozen: 'bun install --frozen-lockfile',
    lenient: 'bun install',
    stale: /lockfile is frozen/,
  },
};

/** The call that installs the project's dependencies. Of several, one that runs install scripts serves every job. */
export function ownInstall({ manager }: Packages, calls: Call[]): Call | undefined {
  const own = calls.filter((call) => call.program === manager && readInstall(call)?.installs === 'project');
  return own.find(({ args }) => !args.includes('--ignore-scripts')) ?? own[0];
}

/** The first install among the calls that cannot run without a lockfile which the project lacks. */
export function missingLockfile(tree: Tree, packages: Packages, calls: Call[]): Project['missingLockfile'] {
  const writesLockfile = (call: Call) =>
    call.args.some((arg) => WRITES_LOCKFILE.test(arg)) ||
    (readInstall(call)?.installs === 'project' &&
      lockfilesNeeded(tree, packages, call).length === 0 &&
      !call.args.some((arg) => /^--no-(package-lock|lockfile)$/.test(arg)));
  for (const [index, call] of calls.entries()) {
    const lockfiles = lockfilesNeeded(tree, packages, call);
    if (!lockfiles[0] || lockfiles.some((name) => tree.has(name))) continue;
    if (
      !calls.slice(0, index).some((one) => one.program === call.program && one.cwd === call.cwd && writesLockfile(one))
    )
      return { command: callText(call), path: tree.locate(lockfiles[0]) };
  }
  return undefined;
}

/** The lockfiles of which a call needs one. Yarn 1 and Bun do without, even when they are told to keep to it. */
function lockfilesNeeded(tree: Tree, packages: Packages, call: Call): string[] {
  const { program, args, cwd, prelude, conditional } = call;
  const isHere = packages.all.some(({ dir }) => tree.locate(dir) === cwd);
  if (conditional || !isHere || readInstall(call)?.installs !== 'project') return [];
  const has = (option: RegExp) => args.some((arg) => option.test(arg));
  if (program === 'npm') return has(/^(ci|clean-install)$/) ? COMMANDS.npm.lockfiles : [];
  const hasDependencies = packages.all.some(({ needs }) => Object.keys(needs).length > 0);
  if (program === 'pnpm')
    return hasDependencies && has(/^(ci|clean-install|--frozen-lockfile(=true)?)$/) ? COMMANDS.pnpm.lockfiles : [];
  // In CI, later versions of Yarn keep to the lockfile unless they are told otherwise.
  const mayWrite = /--no-immutable|enable_?immutable_?installs\W+(false|0)/i.test(
    [...args, ...prelude, tree.text('.yarnrc.yml')].join('\n'),
  );
  const isFrozen = has(/^--(immutable|frozen-lockfile)$/) || !mayWrite;
  return program === 'yarn' && packages.berry && isFrozen ? COMMANDS.berry.lockfiles : [];
}

/** The cached install, without the project's own install scripts. `custom` replaces the usual command. */
export function dependencyInstall(tree: Tree, packages: Packages, calls: Call[], custom?: string): Install | undefined {
  const tools = toolsInstall(tree, packages, calls);
  const further = furtherFetches(tree, packages, calls);
  const needed = packages.workspaces.length > 0 || Object.keys(packages.root.needs).length > 0;
  if (!needed && further.length === 0) return tools;

  const { lockfiles, frozen, lenient, stale } = COMMANDS[packages.berry ? 'berry' : packages.manager];
  const lockfile = custom ? undefined : lockfiles.find((name) => tree.has(name));
  const call = custom ? undefined : ownInstall(packages, calls);
  const options = call
    ? writtenWithout(call, OWN_OPTIONS, call.program === 'npm' ? NPM_VALUED_OPTIONS : OWN_VALUED_OPTIONS)
    : [];
  if (call?.isAlone && isProduction(call)) options.push(packages.manager === 'npm' ? '--omit=dev' : '--production');
  const [command, loose] = [lockfile ? frozen : lenient, lenient].map(
    (one) => custom ?? [one, ...options].join(' '),
  ) as [string, string];
  const local = localPaths(packages, /^(?:file:|(?=\.\.?(?:\/|$)))(.+)/).map((path) => tree.locate(path));
  const settings = [tree.text('.npmrc'), command, ...(call?.prelude ?? [])].join('\n');
  const linksFolders = local.length > 0 && /^npm /.test(command) && !/install[-_]links/i.test(settings);
  const modules = packages.all.map(({ dir }) => posix.join(dir, 'node_modules'));
  const committed = new Set(tree.paths.flatMap((path) => /^(.*?\bnode_modules)\//.exec(path)?.[1] ?? []));
  const run = (install: string) => [
    // npm would take what an earlier try left half unpacked for installed.
    `rm -rf -- ${modules
      .filter((folder) => !committed.has(folder))
      .map(quote)
      .join(' ')}`,
    // Some releases of npm 9 would copy them.
    ...(linksFolders ? ['export npm_config_install_links=false'] : []),
    call ? withVariables(tree, call, install) : install,
    ...further,
  ];
  const isClassicYarn = packages.manager === 'yarn' && !packages.berry && tree.has('yarn.lock');
  const inputs = digest([
    packages.all.map(({ dir, json }) => [dir, Object.entries(json).filter(([key]) => FIELDS_THAT_MATTER.test(key))]),
    tree.fingerprint((path) => FILES_THAT_MATTER.test(path)),
    tree.fingerprintAt(injectsWorkspaces(tree, packages) ? [tree.dir] : []),
    tree.fingerprintAt(local, linksFolders ? READ_BY_NPM : undefined),
  ]);
  // An install script often downloads a browser or a binary that the tests never use.
  const lesser = `${loose} ${packages.berry ? '--mode=skip-build' : '--ignore-scripts'}`;
  const withHooks = packages.all.filter(({ scripts }) => LIFECYCLE.some((event) => event in scripts));
  return {
    command,
    script: [tools?.script, isClassicYarn && USE_MIRROR, ...run(command)].filter(Boolean).join(' && '),
    ...(lockfile && { unlocked: unlockedInstall(tree, lockfile, stale, run(loose).join(' && ')) }),
    fallback: {
      command: lesser,
      script: run(lesser).join(' && '),
      caveat: 'The install broke, so it was repeated without the install scripts of dependencies.',
    },
    inputs,
    outputs: [toolsFolder(tree), ...modules],
    replaced: Object.fromEntries(withHooks.map((one) => [one.path, withoutLifecycle(one)])),
  };
}

/** The project's own install scripts, which were kept out of the cached install. */
export function lifecycleSteps(packages: Packages): SetupStep[] {
  const ordered = [...packages.workspaces, packages.root];
  const events = LIFECYCLE.filter((event) => event !== 'prepublish');
  return ordered.flatMap((owner) =>
    events.flatMap((event) => {
      const command = owner.scripts[event]?.trim();
      if (!command || SKIPPED_HOOK.test(command)) return [];
      const step = { command, cwd: owner.dir, prelude: packages.enter('', owner, event), network: true };
      return ONLY_BUILDS.test(command) ? { ...step, builds: true } : step;
    }),
  );
}

/** Whether workspaces are copied into node_modules, where they usually get a link. */
function injectsWorkspaces(tree: Tree, packages: Packages): boolean {
  return (
    INJECTS_WORKSPACES.test(`${tree.text('pnpm-workspace.yaml')}\n${tree.text('.npmrc')}`) ||
    packages.all.some(({ json }) => JSON.stringify(json.dependenciesMeta ?? {}).includes('injected'))
  );
}

/** The folders and archives that packages depend on by a path. The first group of `written` is the path. */
export function localPaths(packages: Packages, written = /^(?:file:|link:|portal:|(?=\.\.?(?:\/|$)))(.+)/): string[] {
  return packages.all.flatMap(({ dir, needs }) =>
    Object.values(needs).flatMap((range) => {
      const target = written.exec(range)?.[1];
      return target ? posix.join(dir, target).replace(/^\.\/?$/, '') : [];
    }),
  );
}

function withoutLifecycle({ json, scripts }: Package): string {
  const kept = Object.entries(scripts).filter(([event]) => !LIFECYCLE.includes(event));
  return JSON.stringify({ ...json, scripts: Object.fromEntries(kept) }, undefined, 2);
}
