import { ASSIGNMENT, unquote } from '../../syntax/shell.ts';
import type { ScriptResolver } from '../api.ts';
import { joinPath, pathBetween } from '../shared/folders.ts';
import type { Step } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { type Package, Packages } from './packages.ts';
import { SEQUENCER, sequencedScripts } from './sequencers.ts';
import { turboTasks } from './turbo.ts';
import { type Caller, chosenBy } from './workspace-selection.ts';

interface ScriptCall extends Pick<Step, 'prerequisite'> {
  owner: Package;
  name: string;
  /** Still quoted. */
  args: string[];
}

const MANAGER = /^(npm|pnpm|yarn|bun|lerna|turbo)$/;

/** Options that change only logging or scheduling. */
const HARMLESS_OPTION =
  /^(-s|--(silent|quiet|color|no-color|if-present|stream|parallel|sequential|no-bail|continue|aggregate-output|verbose|topological(-dev)?|(loglevel|reporter|concurrency|workspace-concurrency)=.*))$/;
const EVERY_WORKSPACE = /^(-r|-ws|--recursive|--workspaces|--all|-[Aptvi]+)$/;
const SOME_WORKSPACES = /^(?:--workspace|--filter|--scope|-F)(?:=(.*))?$/;
const ONE_FOLDER = /^(?:--prefix|--dir|--cwd|-C)(?:=(.*))?$/;

/** Subcommands that win over a script of the same name. */
const BUILT_IN = /^(add|audit|check|exec|dlx|install|i|link|list|pack|publish|remove|update|upgrade|version|why)$/;

/** Writes out the package scripts that a command runs, each with its `pre` and `post` scripts. */
export function resolveScripts(tree: Tree): ScriptResolver | undefined {
  const known = new Map<string, Packages | undefined>();
  const packagesAt = (dir: string) => {
    if (!known.has(dir))
      known.set(dir, tree.has(joinPath(dir, 'package.json')) ? Packages.of(tree.within(dir)) : undefined);
    return known.get(dir);
  };
  return (words, caller) => {
    // The outermost project that has a package in the caller's folder.
    const packages = ['', ...caller.cwd.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'))]
      .map(packagesAt)
      .find((one) => one?.all.some(({ dir }) => one.tree.locate(dir) === caller.cwd));
    if (!packages) return undefined;
    const cwd = pathBetween(packages.tree.dir, caller.cwd);
    const start = words.findIndex((word) => !ASSIGNMENT.test(word) && word !== 'cross-env' && word !== 'env');
    const exports = words.slice(0, start).flatMap((word) => (ASSIGNMENT.test(word) ? `export ${word}` : []));
    return scriptCalls(words.slice(start), { ...caller, cwd }, packages)?.flatMap(
      ({ owner, name, args, prerequisite = caller.prerequisite }) =>
        (packages.runsHooks ? [`pre${name}`, name, `post${name}`] : [name]).flatMap((event) => {
          const body = owner.scripts[event];
          // pnpm leaves out a hook that the script names itself.
          const isNamed = event !== name && words[start] === 'pnpm' && owner.scripts[name]?.includes(event);
          if (!body?.trim() || isNamed) return [];
          const command = [body, ...(event === name ? args : [])].join(' ');
          const prelude = [...caller.prelude, ...exports, ...packages.enter(cwd, owner, event)];
          return { command, cwd: packages.tree.locate(owner.dir), prelude, origin: event, prerequisite };
        }),
    );
  };
}

/**
 * The package scripts that a command runs. Nothing if it is no such command, or has an option or a setting whose
 * effect is not known here: it then runs as written.
 */
function scriptCalls(
  words: string[],
  { cwd, origin }: Pick<Step, 'cwd' | 'origin'>,
  packages: Packages,
): ScriptCall[] | undefined {
  const here = packages.all.find(({ dir }) => dir === cwd);
  if (!here) return undefined;
  const [program = '', ...rest] = withoutLauncher(words, here);
  if (SEQUENCER.test(program))
    return sequencedScripts(program, rest.map(unquote), Object.keys(here.scripts))?.map((call) => ({
      ...call,
      owner: here,
    }));
  if (program === 'node' && rest[0] === '--run')
    return managed('npm', ['run', ...rest.slice(1)], { here, origin }, packages);
  return MANAGER.test(program) ? managed(program, rest, { here, origin }, packages) : undefined;
}

/** A workspace tool's words as if it were started directly, with `lerna exec npm test` as `lerna run test`. */
function withoutLauncher(words: string[], { scripts }: Package): string[] {
  const launched = /^(yarn|pnpm)( exec)? (lerna|turbo) /.exec(words.join(' '));
  const isTool = launched && !Object.hasOwn(scripts, launched[3] ?? '');
  const own = words.slice(isTool ? words.indexOf(launched[3] ?? '') : Number(words[0] === 'npx'));
  const at = own.findIndex((word) => /^(npm|pnpm|yarn)$/.test(word));
  if (own[0] !== 'lerna' || own[1] !== 'exec' || at === -1) return own;
  const script = own.slice(at + 1).filter((word, index) => index > 0 || word !== 'run');
  const isScript = script.length === 1 && (own[at + 1] === 'run' || isShorthand(own[at] ?? '', script[0] ?? ''));
  return isScript ? ['lerna', 'run', ...script, ...own.slice(2, at).filter((word) => word !== '--')] : own;
}

function managed(program: string, words: string[], caller: Caller, packages: Packages): ScriptCall[] | undefined {
  const orchestrates = program === 'lerna' || program === 'turbo';
  // The others hand everything after the script's name to the script.
  const ownsLateOptions = orchestrates || program === 'npm';
  const queue = [...words];
  const selectors: string[] = [];
  let folder: string | undefined;
  let every = orchestrates;
  let explicit = false;
  let name: string | undefined;
  while (queue.length > 0 && (name === undefined || (ownsLateOptions && queue[0] !== '--'))) {
    const word = unquote(queue.shift() ?? '');
    const [selector, location] = [SOME_WORKSPACES.exec(word), ONE_FOLDER.exec(word)];
    if (selector || (program === 'npm' && word === '-w') || (program === 'yarn' && word === 'workspace')) {
      selectors.push(selector?.[1] ?? unquote(queue.shift() ?? ''));
    } else if (location) folder = location[1] ?? unquote(queue.shift() ?? '');
    else if (EVERY_WORKSPACE.test(word) || (program === 'yarn' && /^(workspaces|foreach)$/.test(word))) every = true;
    else if (HARMLESS_OPTION.test(word)) continue;
    else if (/^--(workspace-)?concurrency$/.test(word)) queue.shift();
    else if (word.startsWith('-') || name !== undefined) return undefined;
    else if (!explicit && /^run(-script)?$/.test(word)) explicit = true;
    else name = /^(t|c?it|install(-ci)?-test)$/.test(word) && !explicit ? 'test' : word;
  }
  if (name === undefined || !(explicit || isShorthand(program, name))) return undefined;

  const script = name;
  const chosen = chosenBy({ program, script, folder, selectors, every }, caller, packages) ?? [];
  const tasks =
    program === 'turbo' ? turboTasks(script, chosen, packages) : chosen.map((owner) => ({ owner, name: script }));
  const args = queue[0] === '--' ? queue.slice(1) : queue;
  const calls = tasks
    ?.filter((task) => Object.hasOwn(task.owner.scripts, task.name))
    .map((task) => (task.name === script ? { ...task, args } : { ...task, args: [], prerequisite: true }));
  return calls?.length ? calls : undefined;
}

function isShorthand(program: string, name: string): boolean {
  if (program === 'npm') return name === 'test';
  if (program === 'bun' && /^(test|build)$/.test(name)) return false;
  return program !== 'lerna' && !BUILT_IN.test(name);
}
