import picomatch from 'picomatch';
import { quote } from '../../text/quote.ts';
import type { ScriptResolver } from '../api.ts';
import { attempt, type Call, distinct, operands, replay } from '../shared/calls.ts';
import { joinPath } from '../shared/folders.ts';
import { type CheckKind, identify, type Project, unlockedInstall } from '../shared/project.ts';
import type { Invocation } from '../shared/runner.ts';
import { writeShim } from '../shared/shims.ts';
import type { Tree } from '../shared/tree.ts';
import { readSettings, SETTINGS } from './settings.ts';

const TEST_FILE = /(^|[/._])test\.[cm]?[jt]sx?$|(^|\/)__tests__\/.*\.[cm]?[jt]sx?$/;
/** Matches the paths of modules, which may import a package that no manifest names. */
export const MODULE = /\.[cm]?[jt]sx?$/;
const REMOTE_IMPORT = /(?<=(?:\bfrom|\bimport)[ (]*["'])(?:jsr:|npm:|https?:\/\/)[^"'\s]+/g;

/** Deno keeps packages by their registry's host, so checks must name the one that the install used. */
const SAME_REGISTRY = '[[ -s $tools/registry ]] && export NPM_CONFIG_REGISTRY=$(<"$tools/registry")';

/** Whether a command only fetches the project's dependencies. */
export const isInstall = ({ program, args }: Invocation): boolean =>
  program === 'deno' && /^(cache( .*)?|(install|i|ci))$/.test(operands(args, /^(-c|--config|--lock)$/).join(' '));

/** A Deno project or workspace. Beside a package.json, a deno.json often serves only to publish the package. */
export function detectDeno(tree: Tree, _setup?: string, calls: Call[] = []): Project | undefined {
  const own = calls.filter(({ program }) => program === 'deno');
  const isOwnProject = tree.has('deno.lock') || (tree.has(...SETTINGS) && !tree.has('package.json'));
  if (!isOwnProject && own.length === 0) return undefined;
  const { tasks, imports, workspace, ...rest } = readSettings(tree);
  const home = tree.home('.deno');
  const modules = tree.paths.filter((path) => MODULE.test(path));
  const remote = distinct(modules.flatMap((path) => tree.text(path).match(REMOTE_IMPORT) ?? [])).sort();
  const script = (frozen: boolean) =>
    [
      `mkdir -p ${home} && { sed -n 's/^registry=//p' ~/.npmrc >${home}/registry 2>/dev/null || true; }`,
      ...(isOwnProject ? [`deno install --frozen=${frozen}`] : []),
      ...remote.map((specifier) => attempt(`deno cache --frozen=false ${quote(specifier)}`)),
      // Type checks fetch declarations of their own.
      attempt('deno test --no-run --frozen=false >/dev/null 2>&1'),
      ...own.filter(isInstall).map((call) => attempt(replay(tree, call))),
      // What was compiled from the project's own files.
      `rm -rf ${home}/gen/file ${home}/*_cache_v*`,
      writeShim(home, 'deno', [SAME_REGISTRY]),
    ].join(' && ');
  const isLocked = tree.has('deno.lock');
  const check = (kind: CheckKind, names: string[], otherwise: string | false) => {
    const task = names.find((name) => Object.hasOwn(tasks, name));
    const run = task ? `deno task ${task}` : otherwise;
    return run ? [{ name: kind, kind, run }] : [];
  };
  const checks = [
    ...check('test', ['test'], modules.some((path) => TEST_FILE.test(path)) && 'deno test --allow-all'),
    ...check('lint', ['lint'], 'deno lint'),
    ...check('types', ['check', 'typecheck'], 'deno check .'),
    ...check('format', ['fmt:check'], 'fmt' in rest && 'deno fmt --check'),
  ];
  const isMember = picomatch(workspace.map((pattern) => joinPath(pattern) || '.'));
  return {
    ...identify(
      'deno',
      tree,
      Object.values(imports).filter((path) => path.startsWith('../')),
    ),
    includes: (folder) => isMember(folder),
    toolchains: [{ name: 'deno' }],
    install: {
      command: 'deno install',
      script: script(isLocked),
      ...(isLocked && { unlocked: unlockedInstall(tree, 'deno.lock', /lockfile is out of date/, script(false)) }),
      inputs: tree.fingerprint((path) => /(^|\/)(deno\.(jsonc?|lock)|package\.json|import_map\.json)$/.test(path)),
      outputs: [home, ...(isOwnProject ? ['node_modules'] : [])],
    },
    link: [],
    path: [`${home}/shims`],
    env: { DENO_DIR: home, DENO_NO_UPDATE_CHECK: '1', DENO_TLS_CA_STORE: 'system,mozilla' },
    offline: {},
    checks: isOwnProject ? checks : [],
    formatter: 'fmt' in rest ? { command: 'deno fmt', files: MODULE } : undefined,
  };
}

/** Writes out `deno task`, which would start Deno by its own path and so pass the probe by. */
export function resolveTasks(tree: Tree): ScriptResolver {
  return ([program, verb, name = '', ...args], caller) => {
    if (program !== 'deno' || verb !== 'task') return undefined;
    const { tasks } = readSettings(tree, caller.cwd);
    const { command, dependencies = [] } = (Object.hasOwn(tasks, name) && tasks[name]) || {};
    if (command === undefined) return undefined;
    return [
      ...dependencies.map((needed) => ({ ...caller, command: `deno task ${quote(needed)}`, prerequisite: true })),
      ...(command ? [{ ...caller, command: [command, ...args].join(' '), origin: name }] : []),
    ];
  };
}
