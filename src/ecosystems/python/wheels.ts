import { quote } from '../../text/quote.ts';
import { attempt, type Call, distinct, firstOperand, replay } from '../shared/calls.ts';
import { orNote } from '../shared/shims.ts';
import type { Tree } from '../shared/tree.ts';
import { readInstall, unwrap } from './install-commands.ts';
import { provideTool, readLaunch, venvFolder } from './tools.ts';
import { installsAmongCommands, runsNoTests } from './tox.ts';

/**
 * Makes a wheel of each package that the environments under some folders took from an index. What came from a path or
 * an address has a `direct_url.json`, so the project's own code is never among them.
 */
const COLLECT = `
import os, subprocess, sys
wheels, *roots = sys.argv[1:]
# Before 23.1, pip otherwise builds a source package only if wheel is installed.
os.environ['PIP_USE_PEP517'] = '1'
pins = set()
for root in roots:
    for folder, children, _ in os.walk(root):
        if folder.endswith(('site-packages', 'build-tools')):
            for child in children:
                if child.endswith('.dist-info') and not os.path.exists(os.path.join(folder, child, 'direct_url.json')):
                    pins.add(tuple(child[:-10].split('-', 1)))
            children.clear()
wheel = lambda some: subprocess.call([sys.executable, '-I', '-m', 'pip', 'wheel', '--quiet', '--no-deps', '-w', wheels, *map('=='.join, some)])
while pins:
    batch = dict(pins).items()
    if wheel(batch):
        for pin in batch: wheel([pin])
    pins -= set(batch)
`;

const MAX_INSTALLS = 20;

/** The options of `hatch test` that choose among its environments, and those of them that take the next argument. */
const HATCH_FILTER = /^(-(py|[aix])|--(all|python|include|exclude)(=.*)?)$/;
const HATCH_FILTER_BY_VALUE = /^(-(py|[ix])|--(python|include|exclude))$/;

/** Holds what tox, nox, Hatch and isolated builds install from, since checks have no index. */
export const wheelsFolder = (tree: Tree): string => `${venvFolder(tree)}/wheels`;

const innermost = (call: Call) => readLaunch(call)?.inner ?? unwrap(call);

export const startsHatch = (call: Call): boolean => innermost(call).program === 'hatch';

/** Whether a call makes an environment of its own, or builds the project in one. */
export function needsWheels(call: Call): boolean {
  const { program, args } = innermost(call);
  const builds = /^((pyproject-)?build|(uv|pdm|flit|poetry) build|pip wheel|check-manifest)( |$)/;
  return (
    /^(tox|nox|hatch)$/.test(program) ||
    builds.test([program, ...args].join(' ')) ||
    readInstall(call)?.copiesProject === true
  );
}

/** The command that makes the environments of a call and runs nothing in them. */
function prepareOnly(call: Call): string | undefined {
  const { program, args, written } = innermost(call);
  const own = written.slice(0, args.includes('--') ? args.indexOf('--') : undefined);
  const launcher = [call.program, ...call.written.slice(0, call.written.length - written.length)];
  const start = readLaunch(call) ? launcher.join(' ') : program;
  if (args.some((arg) => /^(--version|-l|--list\S*)$/.test(arg))) return undefined;
  if (program === 'tox') return [start, ...own, '--notest'].join(' ');
  if (program === 'nox') return [start, ...own, '--install-only'].join(' ');
  if (program !== 'hatch') return undefined;
  if (runsNoTests({ program, args })) return [start, ...written].join(' ');
  const words = hatchPrepareOnly({ args, written }, own);
  return words && [start, ...words].join(' ');
}

/**
 * The arguments with which Hatch makes just the environments that a call chooses. `env create` would make the whole
 * of a matrix, and stop at the first Python that it cannot download. `own` are the arguments before any `--`.
 */
function hatchPrepareOnly({ args, written }: Pick<Call, 'args' | 'written'>, own: string[]): string[] | undefined {
  const verb = firstOperand(args, /^(-e|--env)$/);
  if (args[verb] === 'fmt') return ['env', 'create', 'hatch-static-analysis'];
  if (args[verb] === 'test') {
    const filters = own.filter(
      (_, at) => HATCH_FILTER.test(args[at] ?? '') || HATCH_FILTER_BY_VALUE.test(args[at - 1] ?? ''),
    );
    return ['test', ...filters, '--', '--help'];
  }
  const script = args.findIndex((arg, at) => at > verb && !/^[+-]/.test(arg));
  if (args[verb] !== 'run' || script === -1) return undefined;
  return [...written.slice(0, script), `${/^[\w.,-]+:/.exec(args[script] ?? '')?.[0] ?? ''}python`, '-V'];
}

/** Statements that make each of some installs in a folder of its own, where it is collected like an environment. */
const installAhead = (installs: string[][]): string[] =>
  installs
    .slice(0, MAX_INSTALLS)
    .map((args, at) =>
      attempt(`pip install --quiet --target .tox/.commands/${at}/site-packages ${args.map(quote).join(' ')}`),
    );

/**
 * Statements that fill the folder of wheels. Each environment is made once, read and thrown away, since it holds a copy
 * of the project. `buildRequires` is what building the project needs.
 */
export function collectWheels(tree: Tree, calls: Call[], buildRequires: string[]): string[] {
  const wanting = calls.filter(needsWheels);
  if (wanting.length === 0) return [];
  const wheels = wheelsFolder(tree);
  const prepared = wanting.flatMap((call) => {
    const { program } = innermost(call);
    const command = prepareOnly(call);
    const tool = /^(tox|nox|hatch)$/.test(program) && !readLaunch(call) ? [attempt(provideTool(tree, program))] : [];
    const online = command && replay(tree, { ...call, conditional: false }, command);
    return [...tool, ...(online ? [orNote(online, `What "${command}" installs`)] : [])];
  });
  const requires = [...buildRequires, 'setuptools', 'wheel', 'editables'].map(quote).join(' ');
  return [
    `mkdir -p ${wheels}`,
    ...distinct(prepared),
    ...(wanting.some((call) => innermost(call).program === 'tox') ? installAhead(installsAmongCommands(tree)) : []),
    attempt(`pip wheel --quiet -w ${wheels} ${requires}`),
    `python -I -c ${quote(COLLECT)} ${wheels} . ~/.local/share/hatch ${venvFolder(tree)}/build-tools`,
  ];
}
