import { quote } from '../../text/quote.ts';
import {
  type Call,
  distinct,
  firstOperand,
  launched,
  operands,
  optionValues,
  writtenWithout,
} from '../shared/calls.ts';
import type { Invocation } from '../shared/runner.ts';

/** The options of pip, uv, pipx and Poetry that take the next argument. */
export const TAKES_VALUE =
  /^(-[rcefipCPEG]|--(requirements?|constraints?|editable|find-links|(extra-)?index(-url)?|default-index|python(-version)?|(no-|only-)?(group|extra|binary)|extras|with(out)?|with-(requirements|editable)|only|from|spec|package|project|directory|env-file|upgrade-(strategy|package)|resolution|config-settings?|progress-bar|timeout|retries|cache-dir|pip-args|trusted-host|exclude-newer|prerelease))$/;

const LOCAL = /^(\.\.?($|[/[])|file:|[\w.-]+\/[\w./-]*(\[.*\])?$)/;
/** Built by an earlier step, or named by a variable that only the running job has. */
const BUILT = /\.(whl|tar\.gz|zip)(\[.*\])?$|^\$|\*$(?<!\.\*)|^dist\//;
/** Requirements that serve something other than the project's tests. */
const ASIDE = /(^|[/_.-])(docs?|lint(ing|ers?)?|style|typing|mypy|release|build|tox|ci-tools)([/_.-]|$)/;

/** What a command does to an environment. */
export interface PythonInstall {
  /** `project` installs the project's dependencies, `packages` others beside them, and `tools` each apart. */
  installs: 'project' | 'packages' | 'tools' | 'nothing';
  program: string;
  specs: string[];
  /** Whether it also builds and installs a copy of the project, which is a check in its own right. */
  copiesProject?: boolean;
}

/** A command without `python -m` or `uv run` and their kind in front. */
export function unwrap<T extends Invocation>(call: T): T {
  const { program, args } = call;
  const module = args.indexOf('-m');
  if (/^(python[\d.]*|py)$/.test(program) && module !== -1 && firstOperand(args, /^-[WX]$/) === module + 1)
    return launched(call, module + 1);
  const verb = firstOperand(args, TAKES_VALUE);
  if (/^(uv|poetry|pdm|pipenv)$/.test(program) && args[verb] === 'run')
    return unwrap(launched(call, firstOperand(args, TAKES_VALUE, verb + 1)));
  return /^pip[\d.]+$/.test(program) ? { ...call, program: 'pip' } : call;
}

/** The install does the work of `uv lock`: it writes a lockfile that is missing, and holds one that is there against its manifest. */
export const locksWithUv = ({ program, args }: Invocation): boolean => program === 'uv' && args.join() === 'lock';

/** Nothing for a command that is no install, or that installs what the job has built. */
export function readInstall(invocation: Invocation): PythonInstall | undefined {
  const { program, args } = unwrap(invocation);
  const words = operands(args, TAKES_VALUE);
  const line = [program, ...words].join(' ');
  const specs = (verb: string) => words.slice(words.indexOf(verb) + 1);
  if (args.some((arg) => /^--(help|dry-run|check)$/.test(arg))) return undefined;
  if (/^(uv sync|(poetry|pdm|pipenv) (install|sync))$/.test(line)) return { installs: 'project', program, specs: [] };
  if (/^(pipx|uv tool) install /.test(line) && !specs('install').some((spec) => LOCAL.test(spec)))
    return { installs: 'tools', program, specs: specs('install') };
  if (/^(pipx inject|poetry self add) /.test(line)) return { installs: 'packages', program, specs: [] };
  if (/^(poetry|pdm|uv) add /.test(line) && !specs('add').some((spec) => LOCAL.test(spec) || BUILT.test(spec)))
    return { installs: 'packages', program, specs: specs('add') };
  const isIdle =
    /^((venv|virtualenv|ensurepip|uv venv|uv python (install|pin)|pipx ensurepath|poetry (env use|config virtualenvs\S*)|(pre-commit|prek) install(-hooks)?)( |$)|(source|\.) \S*\/bin\/activate$)/;
  // A step makes an environment outside the checkout to try a build in, and calls its programs by their paths.
  if (/^(venv|virtualenv) (.* )?["']?[/$~]/.test(line)) return undefined;
  if (locksWithUv(invocation) || isIdle.test(line)) return { installs: 'nothing', program, specs: [] };
  if (!/^(uv )?pip (install|sync)\b/.test(line) || args.some((arg) => /^(-t$|--(target|prefix|root)(=|$))/.test(arg)))
    return undefined;
  const named = line.startsWith('uv pip sync') ? [] : specs('install');
  if (named.some((spec) => BUILT.test(spec) && !spec.includes('://'))) return undefined;
  const copiesProject = named.some((spec) => LOCAL.test(spec));
  const lists = optionValues(args, /^(-[re]|--(requirements?|editable|group))$/);
  const isProject = copiesProject || line.startsWith('uv pip sync') || lists.some((path) => !ASIDE.test(path));
  if (!isProject && named.length > 0 && named.every((spec) => /^(poetry|pdm|pipenv)$/.test(packageName(spec))))
    return { installs: 'tools', program, specs: named };
  return { installs: isProject ? 'project' : 'packages', program, specs: named, copiesProject };
}

/** The folders that an install takes projects from, as written. */
export function installedFolders(invocation: Invocation): string[] {
  const install = readInstall(invocation);
  const named = install ? [...install.specs, ...optionValues(invocation.args, /^(-e|--editable)$/)] : [];
  return named.flatMap((spec) =>
    install?.specs.includes(spec) && !LOCAL.test(spec) ? [] : spec.replace(/^file:|\[.*$/g, ''),
  );
}

/** Whether the project's install can take a command's place. */
export function isInstall(invocation: Invocation): boolean {
  const install = readInstall(invocation);
  return install !== undefined && !install.copiesProject;
}

/** The options that say which packages, or which of their versions, are installed. */
const CHOOSING =
  /^(-[rceEG]|--(requirements?|constraints?|editable|(no-|only-)?(group|extra)|extras|with(out)?|only|resolution))$/;
const CHOOSING_FLAG = /^--(all-(extras|groups)|no-(dev|deps|default-groups)|pre)$/;
/** Nearly every job installs some of these, and no test can tell. */
const INSTALLERS = /^(pip|setuptools|wheel|uv|virtualenv)$/;

/** The words by which an install, or `uv run`, chooses the packages of the project's environment. */
export function choosesPackages(invocation: Invocation): string[] {
  const { program, args } = invocation;
  const install = readInstall(invocation);
  const syncs = !install && beforeUvRun(invocation)?.sync !== undefined;
  if (!syncs && install?.installs !== 'project' && install?.installs !== 'packages') return [];
  const own = syncs ? args.slice(0, firstOperand(args, TAKES_VALUE, args.indexOf('run') + 1)) : args;
  const options = distinct(own.map((arg) => arg.split('=')[0] ?? '').filter((option) => CHOOSING.test(option)));
  return [
    ...(syncs || (install?.program !== 'pip' && !args.includes('pip')) ? [program] : []),
    ...(install?.specs ?? []).filter((spec) => !INSTALLERS.test(packageName(spec))),
    ...own.filter((arg) => CHOOSING_FLAG.test(arg)),
    ...options.flatMap((option) =>
      optionValues(own, new RegExp(`^${option}$`)).map((value) =>
        /^(-e|--editable)$/.test(option) ? value : `${option}=${value}`,
      ),
    ),
  ];
}

/** A requirement's name, without its extras and versions. */
export const packageName = (spec: string): string => /^[\w.-]*/.exec(spec)?.[0].toLowerCase() ?? '';

/** Options that choose another environment, or that a mirror or the other installs of one environment rule out. */
const DROPPED =
  /^--(user|system|break-system-packages|locked|frozen|(in)?exact|sync|deploy|offline|no-editable|active)$/;
const DROPPED_WITH_VALUE = /^(-p|--python)$/;

/** An install command, changed so that it adds to the project's one environment. */
export function adaptInstall(given: Call, managers: string): string {
  const call = unwrap(given);
  const { program, args } = call;
  const words = writtenWithout(call, DROPPED, DROPPED_WITH_VALUE);
  const replaced = (verb: string, by: string) =>
    [program, ...words.map((word) => (word === verb ? by : word))].join(' ');
  if (program === 'pipx') {
    const [, tool = '', ...plugins] = operands(args, TAKES_VALUE);
    return `${managers}/${quote(tool)}/bin/pip install ${plugins.map(quote).join(' ')}`;
  }
  if (program === 'uv' && args[0] === 'pip' && args[1] === 'sync')
    return [
      'uv pip install',
      ...operands(args, TAKES_VALUE)
        .slice(2)
        .map((path) => `-r ${quote(path)}`),
    ].join(' ');
  if (program === 'uv') return replaced('sync', 'sync --inexact');
  return program === 'poetry' ? replaced('sync', 'install') : [program, ...words].join(' ');
}

/** The commands that put in the environment what `uv run` would add as it starts. */
export function beforeUvRun({ program, args }: Invocation): { sync?: string; added?: string } | undefined {
  const verb = firstOperand(args, TAKES_VALUE);
  if (program !== 'uv' || args[verb] !== 'run') return undefined;
  const options = args.slice(0, firstOperand(args, TAKES_VALUE, verb + 1));
  const valued = (name: string, as = name) =>
    optionValues(options, new RegExp(`^${name}$`)).map((value) => `${as} ${quote(value)}`.trim());
  const chosen = [
    ...options.filter((option) => /^--(all-(extras|groups|packages)|dev)$/.test(option)),
    ...['--extra', '--group', '--package', '--project', '--directory'].flatMap((name) => valued(name)),
    ...valued('--only-group', '--group'),
  ];
  const added = [...valued('--with', ''), ...valued('--with-requirements', '-r')];
  const syncs = !options.some((option) => /^--no-(sync|project)$/.test(option));
  return {
    ...(syncs && { sync: ['uv sync --inexact', ...chosen].join(' ') }),
    ...(added.length > 0 && { added: `pip install ${added.join(' ')}` }),
  };
}

/** The folder that uv or Poetry is told to work in. */
export function namedFolder({ program, args }: Invocation): string | undefined {
  const options = args.slice(0, firstOperand(args, TAKES_VALUE, firstOperand(args, TAKES_VALUE) + 1));
  return /^(uv|poetry)$/.test(program) ? optionValues(options, /^(--project|--directory|-C)$/)[0] : undefined;
}
