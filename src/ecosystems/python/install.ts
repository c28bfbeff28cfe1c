import { z } from 'zod';
import { quote } from '../../text/quote.ts';
import { type Call, callText, distinct, firstOperand, optionValues, replay } from '../shared/calls.ts';
import { joinPath, pathBetween } from '../shared/folders.ts';
import { type Project, type SetupStep, unlockedInstall } from '../shared/project.ts';
import { digest, type Tree } from '../shared/tree.ts';
import {
  adaptInstall,
  beforeUvRun,
  installedFolders,
  locksWithUv,
  readInstall,
  TAKES_VALUE,
} from './install-commands.ts';
import { localPaths } from './layout.ts';
import { HOOK_RUNNERS } from './pre-commit.ts';
import { leadToProbes } from './runner.ts';
import { fetchLaunchedTools, installTools, managersFolder, provideTool, venvFolder } from './tools.ts';
import { type Installing, isPackage, type Pyproject, usualInstall } from './usual-install.ts';
import { collectWheels, needsWheels } from './wheels.ts';

const INPUTS =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.(lock|toml)|Pipfile(\.lock)?|[^/]*\.whl|[^/]*(requirements|constraints)[^/]*\.(txt|in)|[^/]*requirements\/.*)$/;
const ENVIRONMENT_FILES = /^(tox\.(ini|toml)|noxfile\.py|hatch\.toml)$/;

/** Prints what a build backend asks for beyond the manifest's list, such as the dependencies of Hatch's build hooks. */
const ASK_BACKEND = `
import functools, importlib, json, sys
sys.path[:0] = sys.argv[2:]
module, *members = sys.argv[1].replace(':', ' ').split()
backend = functools.reduce(getattr, members, importlib.import_module(module))
print('', json.dumps(backend.get_requires_for_build_editable()), sep=chr(10))
`;

/**
 * Takes every distribution that came from the checkout out of the environment, lists them for the link step, and
 * installs what building them needs, so that each state can link its own code without a network.
 */
const UNLINK = `
import contextlib, json, os, subprocess, sys
from importlib.metadata import distributions
from urllib.parse import unquote, urlparse
try: import tomllib
except ImportError: from pip._vendor import tomli as tomllib
pip = lambda *args: subprocess.check_call([sys.executable, '-I', '-m', 'pip', '--quiet', *args])
local, needs, backends = {}, set(), {}
for one in distributions():
    origin = json.loads(one.read_text('direct_url.json') or '{}')
    if 'dir_info' in origin: local[one.metadata['Name']] = os.path.relpath(unquote(urlparse(origin['url']).path))
for folder in local.values():
    path = os.path.join(folder, 'pyproject.toml')
    system = tomllib.loads(open(path, encoding='utf8').read()).get('build-system', {}) if os.path.exists(path) else {}
    needs.update(system.get('requires', []))
    backend = system.get('build-backend', 'setuptools')
    if 'setuptools' in backend: needs.update(['setuptools>=64', 'wheel'])
    else: backends[folder] = [backend, *system.get('backend-path', []), os.path.abspath(sys.argv[2])]
    if 'hatchling' in backend or 'pdm' in backend: pip('install', 'editables')
if needs: pip('install', '--target', sys.argv[2], *sorted(needs))
for folder, backend in backends.items():
    asked = subprocess.run([sys.executable, '-I', '-c', sys.argv[3], *backend], cwd=folder, capture_output=True)
    more = asked.returncode == 0 and json.loads(asked.stdout.splitlines()[-1])
    # Some may be the repository's own projects, which no index has. The link step says if one is really needed.
    with contextlib.suppress(subprocess.CalledProcessError):
        if more and not needs.issuperset(more): pip('install', '--upgrade', '--target', sys.argv[2], *sorted(needs.union(more)))
        needs.update(more or [])
if local: pip('uninstall', '--yes', *local)
open(sys.argv[1], 'w').write(''.join('-e "./%s"\\n' % folder for folder in local.values()))
`;

/** By manager: its lockfile, a command that fails if that is stale where the install would not, and the one that brings the file in step. */
const LOCKS: Record<string, { file: string; check: string; relock: string }> = {
  // With a mirror set, uv takes every lockfile that was made without one for stale.
  uv: {
    file: 'uv.lock',
    check:
      'env -u UV_INDEX_URL -u UV_DEFAULT_INDEX -u UV_EXTRA_INDEX_URL -u UV_INDEX uv lock --check --offline 2>/dev/null || uv lock --check',
    relock: 'true',
  },
  poetry: { file: 'poetry.lock', check: 'true', relock: 'poetry lock' },
  pdm: { file: 'pdm.lock', check: 'pdm lock --check -v', relock: 'pdm lock --update-reuse' },
  pipenv: { file: 'Pipfile.lock', check: 'pipenv verify', relock: 'pipenv lock' },
};
/** Matches a manager with its own arguments, if it then refuses to run without its lockfile. */
const NEEDS_LOCKFILE = /^uv (.* )?(sync|run|export) (.* )?--(locked|frozen)( |$)|^(pdm|pipenv) sync( |$)/;
const STALE =
  /lockfile at .* needs to be updated|pyproject\.toml changed significantly|Lockfile is out of date|lock is out-of-date/;

/**
 * How the project is installed and linked: by the installs among `calls`, or else as its manifests suggest. `tools` are
 * installed last and unpinned, so a version that the project chose stays.
 */
export function pythonSetup(
  tree: Tree,
  settings: Pyproject,
  tools: string[],
  calls: Call[],
): Pick<Project, 'install' | 'bootstrap' | 'link' | 'missingLockfile'> {
  const venv = venvFolder(tree);
  const localProjects = `${venv}/local-projects.txt`;
  // As in an isolated build: the environment's own setuptools may be too old, and its locked versions must stay.
  const buildTools = `${venv}/build-tools`;
  const usual = usualInstall(tree, settings);
  const own = ownInstalls(tree, calls, 'name' in settings.project);
  const replaces = own.some(({ isProject }) => isProject);
  const chosen = replaces ? own : [usual, ...own];
  // On a second try `python3` would be the old environment's own.
  const prepare = (unpinned?: string) => [
    `(cd && rm -rf ${venv} && python3 -m venv ${venv})`,
    leadToProbes(venv),
    ...installTools(tree, calls, unpinned),
  ];
  const managers = (some: Installing[]) => distinct(some.flatMap(({ program }) => (program in LOCKS ? program : [])));
  const locks = (some: Installing[]) =>
    distinct([...managers(some.filter(({ isProject }) => isProject)), ...(calls.some(locksWithUv) ? ['uv'] : [])])
      .flatMap((name) => LOCKS[name] ?? [])
      .filter(({ file }) => tree.has(file));
  const requires = z.array(z.string()).catch([]).parse(settings['build-system'].requires);
  const script = (some: Installing[], lock: 'check' | 'relock', unpinned?: string) =>
    [
      ...prepare(unpinned),
      ...managers([...some, ...calls.map(({ program }) => ({ program, command: '', script: '' }))]).map((name) =>
        provideTool(tree, name),
      ),
      ...locks(some).map((one) => `{ ${one[lock]}; }`),
      ...some.map(({ script }) => script),
      ...(tools.length > 0 ? [`pip install --quiet ${tools.join(' ')}`] : []),
      `python -I -c ${quote(UNLINK)} ${localProjects} ${buildTools} ${quote(ASK_BACKEND)}`,
      ...fetchLaunchedTools(tree, calls),
      ...collectWheels(tree, calls, requires),
      // The hooks' own project provides these.
      ...(tree.has('.pre-commit-config.yaml') ? HOOK_RUNNERS.map((program) => `rm -f ${venv}/bin/${program}`) : []),
    ].join(' && ');

  const outputs = [venv, managersFolder(tree)];
  const named = calls.flatMap(({ args, cwd }) => optionValues(args, /^-[rc]$/).map((path) => joinPath(cwd, path)));
  const inputs = digest([
    tree.fingerprint((path) => INPUTS.test(path) || (calls.some(needsWheels) && ENVIRONMENT_FILES.test(path))),
    tree.fingerprintAt(named),
    tree.fingerprintAt(
      [
        ...localPaths(tree).map((path) => tree.locate(path)),
        ...calls.flatMap((call) => installedFolders(call).map((path) => joinPath(call.cwd, path))),
      ],
      INPUTS,
    ),
  ]);
  const [locked] = locks(chosen);
  const link = 'pip install --no-deps --no-build-isolation';
  // With only a setup.py, pip would run setuptools' `develop`, which wants a network.
  const withBuildTools = `PIP_USE_PEP517=1 PYTHONPATH=${buildTools} PATH=${buildTools}/bin:"$PATH"`;
  const linking = `[ ! -s ${localProjects} ] || ${withBuildTools} ${link} --no-index -r ${localProjects}`;
  const mayHaveOwnCode =
    usual.program !== 'pip' ||
    isPackage(tree, settings) ||
    localPaths(tree).length > 0 ||
    replaces ||
    tree.hasMatch(/\/(pyproject\.toml|setup\.py)$/);
  return {
    install: {
      command: chosen.map(({ command }) => command).join(' && '),
      script: script(chosen, 'check'),
      outputs,
      inputs,
      ...(locked && { unlocked: unlockedInstall(tree, locked.file, STALE, script(chosen, 'relock')) }),
      ...(own.length > 0 && {
        fallback: {
          command: usual.command,
          // An old release of a manager may no longer run on the newest ones of its own dependencies.
          script: script([usual], 'relock', usual.program),
          caveat:
            "The repository's own Python install broke, so its manifests' dependencies were installed in its place.",
        },
      }),
    },
    missingLockfile: missingLockfile(tree, calls),
    bootstrap: {
      command: 'python3 -m venv',
      script: [...prepare(), ...managers([usual]).map((name) => provideTool(tree, name))].join(' && '),
      outputs,
      inputs: '',
    },
    link: [...(mayHaveOwnCode ? [offlineStep(`${link} -e .`, linking)] : []), ...venvLinks(tree, calls)],
  };
}

/** The first of the calls that cannot run without a lockfile which the project lacks, and which no earlier call writes. */
function missingLockfile(tree: Tree, calls: Call[]): Project['missingLockfile'] {
  for (const [index, call] of calls.entries()) {
    const { program, args, cwd, prelude, conditional } = call;
    const file = Object.hasOwn(LOCKS, program) ? LOCKS[program]?.file : undefined;
    if (!file || tree.has(file) || conditional || cwd !== tree.dir) continue;
    // What follows the program that `run` starts is that program's.
    const own = args.includes('run') ? args.slice(0, firstOperand(args, TAKES_VALUE, args.indexOf('run') + 1)) : args;
    const implied = /\bUV_(LOCKED|FROZEN)=["']?(1|true)/.test(prelude.join('\n')) ? ['--locked'] : [];
    const isWritten = calls
      .slice(0, index)
      .some((one) => one.program === program && /^(lock|sync|install|add)$/.test(one.args[0] ?? ''));
    const isApart = own.some((arg) => /^--(no-project|no-sync|script)$/.test(arg));
    if (!isWritten && !isApart && NEEDS_LOCKFILE.test([program, ...own, ...implied].join(' ')))
      return { command: callText(call), path: tree.locate(file) };
  }
  return undefined;
}

const offlineStep = (command: string, script: string): SetupStep => ({
  command,
  script,
  cwd: '',
  prelude: [],
  network: false,
});

/**
 * The installs that the calls make, each once. `uv run` makes one as it starts, in a folder that has a project. One that
 * may never run does not replace the usual install.
 */
function ownInstalls(tree: Tree, calls: Call[], hasProject: boolean): Installing[] {
  const all = calls.flatMap((call) => {
    const installing = (program: string, command: string, isProject: boolean) => ({
      key: `${call.cwd} ${command}`,
      program,
      command,
      isProject,
      script: replay(tree, call, command),
    });
    const install = readInstall(call);
    if (install?.installs === 'project' || install?.installs === 'packages') {
      const command = adaptInstall(call, managersFolder(tree));
      // pip reads dependency groups from this version on.
      const upgrade =
        install.program === 'pip' && call.args.includes('--group') ? `pip install --quiet 'pip>=25.1' && ` : '';
      return installing(install.program, upgrade + command, install.installs === 'project' && !call.conditional);
    }
    const { sync, added } = beforeUvRun(call) ?? {};
    return [
      ...(sync && (hasProject || tree.has('uv.lock')) ? [installing('uv', sync, !call.conditional)] : []),
      ...(added ? [installing('pip', added, false)] : []),
    ];
  });
  return all.filter(({ key }, index) => all.findIndex((one) => one.key === key) === index);
}

/** Where a command names a program in `.venv/bin`, steps that put the environment there too. */
function venvLinks(tree: Tree, calls: Call[]): SetupStep[] {
  const folders = calls.flatMap(
    ({ path = '', cwd }) =>
      /^(?:\.\/)?(\.?v?env)\/bin\//
        .exec(path)
        ?.slice(1)
        .map((name) => joinPath(pathBetween(tree.dir, cwd), name)) ?? [],
  );
  return distinct(folders)
    .map(quote)
    .map((folder) =>
      offlineStep(
        `ln -s ${venvFolder(tree)} ${folder}`,
        `mkdir -p ${folder} && echo '*' >${folder}/.gitignore && ln -sf ${venvFolder(tree)}/* ${folder}/`,
      ),
    );
}
