import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import type { Call } from '../shared/calls.ts';
import { table } from '../shared/host.ts';
import { identify, type Project } from '../shared/project.ts';
import type { Tree } from '../shared/tree.ts';
import { pythonSetup } from './install.ts';
import { readInstall } from './install-commands.ts';
import { hasLooseTests, hasOwnTests, isMember, LOOSE_TESTS, localPaths, withoutSamples } from './layout.ts';
import { PIP_DISCOVERY } from './pre-commit.ts';
import { pythonTestChecks } from './test-command.ts';
import { managersFolder, readLaunch, venvFolder } from './tools.ts';
import { toxChecks } from './tox.ts';
import { needsWheels, startsHatch, wheelsFolder } from './wheels.ts';

const pyproject = z.object({
  project: table,
  tool: table,
  'build-system': table,
  'dependency-groups': table,
});

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt', 'Pipfile', 'tox.ini', 'pytest.ini'];

const SETTINGS =
  /(^|\/)(conftest|test(?!_)\w*)\.py$|(^|\/)([^/]*requirements[^/]*(\/[^/]*)?\.txt|\.pre-commit-config\.yaml|pyproject\.toml|poetry\.lock|setup\.(py|cfg)|tox\.ini|\.?pytest\.(ini|toml))$/;
const TESTS = /(^|\/)(test\w*|tests?\/__init__)\.py$/;

/** Tests are read only where there is no sign of pytest or no manifest, since a large project has many megabytes of them. */
export function reads(paths: string[]): RegExp {
  const usesPytest = paths.some((path) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(path));
  const mayBeLoose = paths.includes('package.json') && !MANIFESTS.some((name) => paths.includes(name));
  const patterns = [SETTINGS, ...(usesPytest ? [] : [TESTS]), ...(mayBeLoose ? [LOOSE_TESTS] : [])];
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}

/** A project with a manifest, or loose test files. Linters and formatters count if they have settings. */
export function detectPython(tree: Tree, _setup?: string, given: Call[] = []): Project | undefined {
  // Below the root, `setup.py` may be a module like any other.
  const isScript = !tree.has('__init__.py') && /^\s*$|setuptools|distutils|skbuild/.test(tree.text('setup.py'));
  const isModule = (name: string) => name === 'setup.py' && tree.dir !== '' && !isScript;
  const hasManifest = MANIFESTS.some((name) => tree.has(name) && !isModule(name));
  const isProject = hasManifest || hasLooseTests(tree);
  if (!isProject && !given.some((call) => readInstall(call) ?? readLaunch(call))) return undefined;
  const settings = pyproject.parse(table.parse(tree.parse('pyproject.toml', parseToml)));
  const uses = (tool: string, ...files: string[]) =>
    tool in settings.tool ||
    tree.has(...files) ||
    new RegExp(`^\\[${tool}\\]`, 'm').test(`${tree.text('setup.cfg')}\n${tree.text('tox.ini')}`);

  const ruff = uses('ruff', 'ruff.toml', '.ruff.toml');
  const ruffFormats =
    ruff &&
    ('format' in table.parse(settings.tool.ruff) || tree.text('.pre-commit-config.yaml').includes('ruff-format'));
  const formatter = ruffFormats ? 'ruff format --force-exclude' : uses('black') ? 'black' : undefined;
  const linter = ruff ? 'ruff check --no-fix .' : uses('flake8', '.flake8') ? 'flake8' : undefined;
  // With no `files` setting there is no telling what the project has mypy look at.
  const typed = 'files' in table.parse(settings.tool.mypy);
  const tools = [linter, formatter, typed ? 'mypy' : undefined].flatMap((command) => command?.split(' ')[0] ?? []);

  const tox = toxChecks(tree, settings.tool);
  // Where the repository's own commands test the project, its linters are among them if they count.
  const lintsWithTox = given.every((call) => !readInstall(call) && !needsWheels(call) && call.program !== 'uv');
  const calls = lintsWithTox ? [...given, ...tox.calls] : given;
  const suites = uses('pytest') || hasOwnTests(tree, settings) ? pythonTestChecks(tree, uses('pytest')) : [];
  const wheels = wheelsFolder(tree);
  const venv = venvFolder(tree);
  return {
    ...identify('python', tree, localPaths(tree)),
    includes: (folder) => isMember(tree, settings, folder),
    toolchains: [{ name: 'python3' }],
    ...pythonSetup(tree, settings, [...new Set(['pytest', ...tools])], calls),
    path: [`${managersFolder(tree)}/shims`, `${venv}/bin`],
    env: {
      VIRTUAL_ENV: venv,
      UV_PROJECT_ENVIRONMENT: venv,
      // Hatch fills its own environments with uv, which this would send to the project's.
      ...(!calls.some(startsHatch) && { UV_PYTHON: `${venv}/bin/python` }),
      UV_PYTHON_DOWNLOADS: 'never',
    },
    offline: {
      UV_NO_SYNC: '1',
      UV_OFFLINE: '1',
      PIP_NO_INDEX: '1',
      ...(calls.some(needsWheels) && { PIP_FIND_LINKS: wheels, UV_FIND_LINKS: wheels }),
    },
    checks: !isProject
      ? []
      : [
          ...suites.map((suite) => (hasManifest ? suite : { ...suite, run: withoutSamples(tree, suite.run) })),
          ...(linter ? [{ name: 'lint', kind: 'lint' as const, run: linter }] : []),
          ...(typed ? [{ name: 'types', kind: 'types' as const, run: 'mypy' }] : []),
          ...(formatter ? [{ name: 'format', kind: 'format' as const, run: `${formatter} --check .` }] : []),
          ...(lintsWithTox ? tox.checks : []),
        ],
    formatter: formatter ? { command: formatter, files: /\.pyi?$/ } : undefined,
    registryDiscovery: PIP_DISCOVERY,
  };
}
