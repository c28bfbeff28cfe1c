import { valueAt } from '../../text/document.ts';
import { quote } from '../../text/quote.ts';
import type { Tree } from '../shared/tree.ts';
import { packageName } from './install-commands.ts';
import { testDependencies } from './test-dependencies.ts';

const TEST_GROUP = /^(tests?|testing)$/;
const DEV_GROUP = /^(dev|develop|development)$/;
const REQUIREMENTS =
  /^(requirements([-_.](dev|tests?|testing))?|(dev|tests?)[-_]requirements|requirements\/(base|dev|tests?|testing)|tests?\/requirements)\.txt$/;

/** The tables of a pyproject.toml that detection reads. */
export interface Pyproject {
  project: Record<string, unknown>;
  tool: Record<string, unknown>;
  'build-system': Record<string, unknown>;
  'dependency-groups': Record<string, unknown>;
}

/** One install, with the program that does it. */
export interface Installing {
  program: string;
  command: string;
  script: string;
  isProject?: boolean;
}

export const isPackage = (tree: Tree, { project }: Pyproject) =>
  tree.has('setup.py') || 'name' in project || /^\[(metadata|options)\]/m.test(tree.text('setup.cfg'));

/** The install that a project's manifests suggest. */
export function usualInstall(tree: Tree, settings: Pyproject): Installing {
  const program = findManager(tree, settings);
  const extras = forTests(listExtras(tree, settings));
  const groups = forTests(Object.keys(settings['dependency-groups']));
  const files = tree.paths.filter((path) => REQUIREMENTS.test(path));
  // A tox.ini that nobody runs any more keeps its old pins, so a requirements file has the say.
  const required = new Set(files.flatMap((path) => tree.text(path).split('\n').map(packageName)));
  const needs = (extras.length + groups.length > 0 ? [] : testDependencies(tree, settings.tool)).filter(
    (need) => !required.has(packageName(need)),
  );
  const options = (name: string, values: string[]) => values.map((value) => ` ${name} ${quote(value)}`).join('');
  const command = {
    uv: `uv sync --inexact --all-packages${options('--extra', extras)}${options('--group', groups)}`,
    poetry: `poetry install --no-interaction${options('--extras', extras)}${lacksOwnPackage(tree, settings) ? ' --no-root' : ''}`,
    pdm: `pdm install${options('--group', extras)}`,
    pipenv: `pipenv install --dev${isPackage(tree, settings) ? ' && pip install -e .' : ''}`,
    pip: [
      'pip install pytest',
      options('-e', isPackage(tree, settings) ? [extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : []),
      options('-r', files),
      options('--group', groups),
      // Apart, since these may disagree with a pinned requirements file.
      needs.length > 0 ? ` && pip install ${needs.map(quote).join(' ')}` : '',
    ].join(''),
  }[program];
  const upgrade = program === 'pip' && groups.length > 0 ? `pip install --quiet 'pip>=25.1' && ` : '';
  return { program, command, script: upgrade + command, isProject: true };
}

/** Whether a project was made for Poetry 1, which passed over a name that no package has. Poetry 2 refuses to install it. */
function lacksOwnPackage(tree: Tree, { tool }: Pyproject): boolean {
  const name = valueAt(tool, ['poetry', 'name']);
  if (typeof name !== 'string' || valueAt(tool, ['poetry', 'packages'])) return false;
  if (!/^lock-version = "(1\.\d|2\.0)"/m.test(tree.text('poetry.lock'))) return false;
  const module = packageName(name).replace(/[-._]+/g, '_');
  return !tree.paths.some((path) => /^(?:src\/)?([^/]+)(?:\/|\.py$)/.exec(path)?.[1]?.toLowerCase() === module);
}

/** A Pipfile with no lockfile often stands beside the requirements that are really used. */
function findManager(tree: Tree, { tool }: Pyproject) {
  if (tree.has('uv.lock')) return 'uv';
  if (tree.has('poetry.lock') || 'poetry' in tool) return 'poetry';
  if (tree.has('pdm.lock')) return 'pdm';
  const usesPipfile = tree.has('Pipfile.lock') || !tree.hasMatch(REQUIREMENTS);
  return tree.has('Pipfile') && usesPipfile ? 'pipenv' : 'pip';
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
