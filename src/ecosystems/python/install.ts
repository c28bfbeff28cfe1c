import { quote } from '../../text/quote.ts';
import { type Project, toolsFolder } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { testDependencies } from './test-dependencies.ts';

/** The virtual environment. It lies outside the checkout, so that no tool takes it for source. */
export const venvFolder = (tree: Tree): string => tree.home('.venv');

const TEST_GROUP = /^(tests?|testing)$/;
const DEV_GROUP = /^(dev|develop|development)$/;
const REQUIREMENTS =
  /^(requirements([-_.](dev|tests?|testing))?|(dev|tests?)[-_]requirements|requirements\/(base|dev|tests?|testing)|tests?\/requirements)\.txt$/;
const INPUTS =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry)\.(lock|toml)|[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements\/.*)$/;

/**
 * Takes every distribution that came from the checkout out of the environment, lists them for the link step, and
 * installs what building them needs, so that each state can link its own code without a network.
 */
const UNLINK = `
import json, os, subprocess, sys
from importlib.metadata import distributions
from urllib.parse import unquote, urlparse
try: import tomllib
except ImportError: from pip._vendor import tomli as tomllib
pip = lambda *args: subprocess.check_call([sys.executable, '-I', '-m', 'pip', '--quiet', *args])
local, needs = {}, set()
for one in distributions():
    origin = json.loads(one.read_text('direct_url.json') or '{}')
    if 'dir_info' in origin: local[one.metadata['Name']] = os.path.relpath(unquote(urlparse(origin['url']).path))
for folder in local.values():
    path = os.path.join(folder, 'pyproject.toml')
    system = tomllib.loads(open(path, encoding='utf8').read()).get('build-system', {}) if os.path.exists(path) else {}
    needs.update(system.get('requires', []))
    backend = system.get('build-backend', 'setuptools')
    if 'setuptools' in backend: needs.update(['setuptools>=64', 'wheel'])
    if 'hatchling' in backend or 'pdm' in backend: pip('install', 'editables')
if needs: pip('install', '--target', sys.argv[2], *sorted(needs))
if local: pip('uninstall', '--yes', *local)
open(sys.argv[1], 'w').write(''.join('-e "./%s"\\n' % folder for folder in local.values()))
`;

/** The tables of a pyproject.toml that detection reads. */
export interface Pyproject {
  project: Record<string, unknown>;
  tool: Record<string, unknown>;
  'build-system': Record<string, unknown>;
  'dependency-groups': Record<string, unknown>;
}

/**
 * How the project is installed and linked. `tools` are installed last and unpinned, so a version that the project chose
 * stays.
 */
export function pythonSetup(
  tree: Tree,
  settings: Pyproject,
  tools: string[],
): Pick<Project, 'install' | 'bootstrap' | 'link'> {
  const [venv, managers] = [venvFolder(tree), `${toolsFolder(tree)}/python`];
  const localProjects = `${venv}/local-projects.txt`;
  // As in an isolated build: the environment's own setuptools may be too old, and its locked versions must stay.
  const buildTools = `${venv}/build-tools`;
  const create = `(cd && python3 -m venv ${venv})`;
  const manager = tree.has('uv.lock')
    ? 'uv'
    : tree.has('poetry.lock') || 'poetry' in settings.tool
      ? 'poetry'
      : undefined;
  const prepare = manager
    ? `${create} && (cd && python3 -m venv ${managers}) && ${managers}/bin/pip install --quiet ${manager} && ln -s ${managers}/bin/${manager} ${venv}/bin/`
    : create;
  const outputs = [venv, managers];
  const extras = forTests(listExtras(tree, settings));
  const groups = forTests(Object.keys(settings['dependency-groups']));
  const needs = extras.length + groups.length > 0 ? [] : testDependencies(tree, settings.tool);
  const isPackage =
    tree.has('setup.py') || 'name' in settings.project || /^\[(metadata|options)\]/m.test(tree.text('setup.cfg'));
  const options = (name: string, values: string[]) => values.map((value) => ` ${name} ${quote(value)}`).join('');

  const command = {
    uv: `uv sync --inexact --all-packages${options('--extra', extras)}${options('--group', groups)}`,
    poetry: `poetry install --no-interaction${options('--extras', extras)}`,
    pip: [
      'pip install pytest',
      options('-e', isPackage ? [extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : []),
      options(
        '-r',
        tree.paths.filter((path) => REQUIREMENTS.test(path)),
      ),
      options('--group', groups),
      // Apart, since these may disagree with a pinned requirements file.
      needs.length > 0 ? ` && pip install ${needs.map(quote).join(' ')}` : '',
    ].join(''),
  }[manager ?? 'pip'];
  const script = [
    prepare,
    ...(!manager && groups.length > 0 ? [`pip install --quiet 'pip>=25.1'`] : []),
    command,
    `pip install --quiet ${tools.join(' ')}`,
    `python -I -c ${quote(UNLINK)} ${localProjects} ${buildTools}`,
  ].join(' && ');

  const link = 'pip install --no-deps --no-build-isolation';
  const withBuildTools = `PYTHONPATH=${buildTools} PATH=${buildTools}/bin:"$PATH"`;
  return {
    install: { command, script, outputs, inputs: tree.fingerprint((path) => INPUTS.test(path)) },
    bootstrap: { command: 'python3 -m venv', script: prepare, outputs, inputs: '' },
    link: [
      {
        command: `${link} -e .`,
        script: `[ ! -s ${localProjects} ] || ${withBuildTools} ${link} --no-index -r ${localProjects}`,
        cwd: '',
        prelude: [],
        network: false,
      },
    ].filter(() => isPackage || manager !== undefined || tree.hasMatch(/\/(pyproject\.toml|setup\.py)$/)),
  };
}

/** A `dev` group often pulls in many tools that tests do not need, so it is taken only when there is none for tests. */
function forTests(names: string[]): string[] {
  const forTesting = names.filter((name) => TEST_GROUP.test(name));
  return forTesting.length > 0 ? forTesting : names.filter((name) => DEV_GROUP.test(name));
}

function listExtras(tree: Tree, settings: Pyproject): string[] {
  const declared = Object.keys(settings.project['optional-dependencies'] ?? {});
  const legacy = `${tree.text('setup.py')}\n${tree.text('setup.cfg')}`.split('extras_require').slice(1).join('');
  return [...new Set([...declared, ...(legacy.match(/(?<=['"]|^)\w+(?=['"]\s*:|\s*=)/gm) ?? [])])];
}
