import { quote } from '../../text/quote.ts';
import { type Call, distinct, replay } from '../shared/calls.ts';
import { joinPath, pathBetween } from '../shared/folders.ts';
import { type Install, toolsFolder } from '../shared/project.ts';
import { fetchLaunched, type LaunchedTool, orNote } from '../shared/shims.ts';
import { digest, type Tree } from '../shared/tree.ts';
import { readInstall, readLaunch, withoutVersion } from './install-commands.ts';
import type { Packages } from './packages.ts';

/** Prints the name of a package's program, given its package.json. */
const FIRST_PROGRAM = `const { name, bin } = require(process.argv[1]); typeof bin === 'string' ? name.split('/').pop() : Object.keys(bin)[0]`;

/** Where Playwright keeps its browsers. */
export const browsersFolder = (tree: Tree): string => `${toolsFolder(tree)}/browsers`;

/**
 * The package manager and the global tools that the repository's commands install. The manager has the version that the
 * repository pins, or that its lockfile was written by.
 */
export function toolsInstall(tree: Tree, packages: Packages | undefined, calls: Call[]): Install | undefined {
  const tools = toolsFolder(tree);
  const asked = distinct(calls.map(readInstall).flatMap((one) => (one?.installs === 'tools' ? one.specs : [])))
    // Corepack would download the manager again in every state.
    .filter((spec) => withoutVersion(spec) !== 'corepack');
  const manager = packages && managerSpec(packages, asked);
  const others = asked.filter((spec) => !manager || withoutVersion(spec) !== packages?.manager);
  const install = (spec: string) => `(cd && npm install --global ${quote(spec)} --prefix ${tools})`;
  const statements = [...others.map((spec) => orNote(install(spec), spec)), ...(manager ? [install(manager)] : [])];
  if (statements.length === 0) return undefined;
  const command = `npm install --global ${[...others, manager ?? []].flat().join(' ')}`;
  return { command, script: statements.join(' && '), inputs: digest(statements), outputs: [tools] };
}

function managerSpec({ tree, manager, pinned, berry }: Packages, asked: string[]): string | undefined {
  if (manager === 'npm' || manager === 'bun') return undefined;
  if (berry) return `@yarnpkg/cli-dist@${pinned ?? 4}`;
  const named = asked.find((spec) => spec.startsWith(`${manager}@`))?.split(/[@+]/)[1];
  const lockfileVersion = /^lockfileVersion: '?(\d+)/.exec(tree.text('pnpm-lock.yaml'))?.[1];
  const pnpm = named ?? { '5': '7', '6': '8' }[lockfileVersion ?? ''] ?? '10';
  return `${manager}@${pinned ?? (manager === 'pnpm' ? pnpm : 1)}`;
}

/** Statements for after the project's install, which fetch added packages, browsers and what launchers would. */
export function furtherFetches(tree: Tree, packages: Packages | undefined, calls: Call[]): string[] {
  const added = calls.flatMap((call) => {
    const { installs, specs = [] } = readInstall(call) ?? {};
    if (installs === 'packages') return replay(tree, call);
    if (installs !== 'browsers' || call.args.includes('install-deps')) return [];
    const command = ['npx --no-install playwright install', ...specs.map(quote)].join(' ');
    return orNote(replay(tree, { ...call, conditional: false }, command), "Playwright's browsers");
  });
  return [
    ...distinct(added),
    ...fetchLaunched(
      toolsFolder(tree),
      calls.flatMap((call) => launchedTool(tree, packages, call)),
    ),
  ];
}

function launchedTool(tree: Tree, packages: Packages | undefined, call: Call): LaunchedTool[] {
  const launch = readInstall(call) ? undefined : readLaunch(call);
  if (!launch) return [];
  const { specs, index } = launch;
  const word = call.args[index] ?? '';
  const name = withoutVersion(word);
  const prefersLocal = /^(npx|npm|bunx?)$/.test(call.program) && specs[0] === name;
  const isOwn = packages?.all.some((one) => one.name === name || name in one.needs);
  if (prefersLocal && (isOwn || /^(node|npm|pnpm|yarn)$/.test(name))) return [];
  const bin = '"$into"/node_modules/.bin';
  const fetch = `(cd "$into" && npm install --prefix . ${specs.map(quote).join(' ')}) && {
    name=${quote(name.replace(/.*\//, ''))}
    [ -e ${bin}/"$name" ] || name=$(node -p ${quote(FIRST_PROGRAM)} "$into"/node_modules/${quote(name)}/package.json)
  } && ln -s ${bin}/"$name" "$into"/run`;
  // A dependency may have a program of another name than its own, as `typescript` has `tsc`.
  const folders = distinct([call.cwd, tree.dir]).map((folder) =>
    joinPath(pathBetween(tree.dir, folder), 'node_modules/.bin', name),
  );
  const isLocal = prefersLocal ? folders.map((path) => `[ -e ${quote(path)} ] || `).join('') : '';
  return [{ call, length: index + 1, name: specs.join(' '), script: `{ ${isLocal}{ ${fetch}; }; }` }];
}
