import { posix } from 'node:path';
import { type Install, type SetupStep, toolsFolder } from '../shared/project.ts';
import { digest, type Tree } from '../shared/tree.ts';
import type { Package, Packages } from './packages.ts';

const LIFECYCLE = ['preinstall', 'install', 'postinstall', 'prepublish', 'preprepare', 'prepare', 'postprepare'];

/** These only install git hooks or police the package manager, and fail where git's metadata is read-only. */
const SKIPPED_HOOK =
  /^(npx (-y )?)?(husky( install.*)?|simple-git-hooks|lefthook install|only-allow \w+|git config [^&|;]*)$/;

const FIELDS_THAT_MATTER =
  /^(name|version|bin|workspaces|packageManager|overrides|resolutions|pnpm|catalogs?|installConfig|allowScripts|\w*[dD]ependencies(Meta)?)$/;
const FILES_THAT_MATTER =
  /^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?|bunfig\.toml|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js|\.yarn\/.*|.*\.patch)$/;
const INJECTS_WORKSPACES = /^inject-?workspace-?packages *[:=] *true/im;

/** A Yarn 1 lockfile names the default registry of Yarn or of npm in every entry, which no mirror setting overrides. */
export const USE_MIRROR = `{
  mirror=$(npm config get registry)
  for default in "$(cd / && HOME=/nonexistent yarn --no-default-rc config get registry 2>/dev/null | tail -n 1)" \\
    "$(cd / && npm config get registry --userconfig=/dev/null --globalconfig=/dev/null/npmrc)"; do
    [ -z "$default" ] || sed -i.bak "s#\\"\${default%/}/#\\"\${mirror%/}/#" yarn.lock
  done
}`;

/** The package manager, in the version that the repository pins or its lockfile was written by. */
export function managerInstall(tree: Tree, { manager, pinned, berry }: Packages): Install | undefined {
  if (manager === 'npm' || manager === 'bun') return undefined;
  const lockfileVersion = /^lockfileVersion: '?(\d+)/.exec(tree.text('pnpm-lock.yaml'))?.[1];
  const pnpm = { '5': '7', '6': '8' }[lockfileVersion ?? ''] ?? '10';
  const spec = berry ? `@yarnpkg/cli-dist@${pinned ?? 4}` : `${manager}@${pinned ?? (manager === 'pnpm' ? pnpm : 1)}`;
  const command = `npm install --global ${spec}`;
  const tools = toolsFolder(tree);
  return { command, script: `(cd && ${command} --prefix ${tools})`, inputs: spec, outputs: [tools] };
}

/** The cached install, without the project's own install scripts. `custom` replaces the usual command. */
export function dependencyInstall(tree: Tree, packages: Packages, custom?: string): Install | undefined {
  const manager = managerInstall(tree, packages);
  const needed = packages.workspaces.length > 0 || Object.keys(packages.root.needs).length > 0;
  if (!needed) return manager;
  const command = custom ?? installCommand(tree, packages);
  const copied = copiedPaths(tree, packages);
  const inputs = digest([
    packages.all.map(({ dir, json }) => [dir, Object.entries(json).filter(([key]) => FIELDS_THAT_MATTER.test(key))]),
    tree.fingerprint((path) => FILES_THAT_MATTER.test(path)),
    tree.fingerprintAt(copied.map((path) => tree.locate(path))),
  ]);
  // An install script often downloads a browser or a binary that the tests never use.
  const lesser = `${command} ${packages.berry ? '--mode=skip-build' : '--ignore-scripts'}`;
  const isClassicYarn = packages.manager === 'yarn' && !packages.berry && tree.has('yarn.lock');
  const withHooks = packages.all.filter(({ scripts }) => LIFECYCLE.some((event) => event in scripts));
  return {
    command,
    script: [manager?.script, isClassicYarn && USE_MIRROR, command].filter(Boolean).join(' && '),
    fallback: {
      command: lesser,
      caveat: 'The install broke, so it was repeated without the install scripts of dependencies.',
    },
    inputs,
    outputs: [toolsFolder(tree), ...packages.all.map(({ dir }) => posix.join(dir, 'node_modules'))],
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
      return { command, cwd: owner.dir, prelude: packages.enter('', owner, event), network: true };
    }),
  );
}

function installCommand(tree: Tree, { manager, berry }: Packages): string {
  if (manager === 'npm') {
    // `npm ci` would refuse a lockfile that lags behind package.json; this keeps to the lockfile where it can.
    return tree.has('package-lock.json', 'npm-shrinkwrap.json') ? 'npm install --no-save' : 'npm install';
  }
  if (manager === 'pnpm') return 'pnpm install --no-frozen-lockfile';
  if (manager === 'bun') return 'bun install';
  return berry ? 'yarn install --no-immutable' : 'yarn install --ignore-engines --non-interactive';
}

/** Parts of the project that a package manager copies into node_modules, where others get a link. */
function copiedPaths(tree: Tree, packages: Packages): string[] {
  const injects =
    INJECTS_WORKSPACES.test(`${tree.text('pnpm-workspace.yaml')}\n${tree.text('.npmrc')}`) ||
    packages.all.some(({ json }) => JSON.stringify(json.dependenciesMeta ?? {}).includes('injected'));
  return [...(injects ? [''] : []), ...localPaths(packages, /^(?:file:|(?=\.\.?(?:\/|$)))(.+)/)];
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
