import type { Ecosystem } from '../api.ts';
import { changedTasks, filesByProgram, taskCommands } from '../shared/tasks.ts';
import { actions } from './actions.ts';
import { dependencies } from './dependencies.ts';
import { detectPython, reads } from './detect.ts';
import { edits } from './edits.ts';
import { choosesPackages, installedFolders, isInstall, namedFolder, unwrap } from './install-commands.ts';
import { output } from './output.ts';
import { changedHooks, detectPreCommit } from './pre-commit.ts';
import { pythonSettings } from './registry.ts';
import { python } from './runner.ts';
import { syntax } from './syntax.ts';
import { tampering } from './tampering.ts';
import { SHARING_RUNNERS, TASK_RUNNERS } from './tasks.ts';
import { toolchains } from './toolchains.ts';
import { runsNoTests } from './tox.ts';

/** Python, with pip, uv, Poetry, PDM and Pipenv. */
export const ecosystem: Ecosystem = {
  id: 'python',
  toolchains,
  files: {
    manifests: /^(pyproject\.toml|setup\.py)$/,
    packageFiles: /^setup\.cfg$/,
    notCode: /^pyproject\.toml$/,
    lockfiles: /^(pylock\.toml|(poetry|uv|pdm|Pipfile)\.lock)$/,
    tests: /^(test_.*|.*_tests?|tests?)\.py$/,
    testsInTestFolder: /^test.*\.py$/,
    runnerSettings: [/^\.coveragerc(\.|$)/, /^(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py)$/],
    generated: /_pb2(_grpc)?\.pyi?$/,
    byProducts: [
      '__pycache__/',
      '*.py[co]',
      '*.egg-info/',
      '.pytest_cache/',
      '.mypy_cache/',
      '.ruff_cache/',
      '.hypothesis/',
      '.tox/',
      '.venv/',
      '.coverage',
      '.coverage.*',
      '/htmlcov',
    ],
    stray: /\.pyc$|(^|\/)(\.coverage$|(__pycache__|\.pytest_cache|\.venv)\/)/,
  },
  reads,
  roots: /^(pyproject\.toml|setup\.(py|cfg)|requirements\.txt|Pipfile|tox\.ini|pytest\.ini)$/,
  detect: detectPython,
  companion: detectPreCommit,
  registries: { python: pythonSettings, 'pre-commit': pythonSettings },
  actions,
  withoutRetries: { PIP_RETRIES: '0' },
  runners: [python],
  commands: {
    programs: {
      python:
        /^((python|pip|pypy)[\d.]*|pipx|uvx?|poetry|pipenv|pdm|hatch|tox|nox|py\.?test|coverage|ruff|flake8|black|isort|mypy|pylint)$/,
      'pre-commit': /^(pre-commit|prek)$/,
    },
    roles: {
      publishes: /^(twine upload|(uv|poetry|pdm|hatch|flit|maturin) publish|mkdocs gh-deploy|mike deploy)(\s|$)/,
      reports: /^coverage (xml|html|json|lcov|combine|report(?!.*--fail-under))(\s|$)/,
      online: /^(pip-audit|safety|uv (audit|lock))(\s|$)/,
    },
    installs: isInstall,
    installsTogether: installedFolders,
    chooses: choosesPackages,
    folder: namedFolder,
    launchers: /^(uvx?|poetry|pipenv|pdm|hatch|coverage|py|(python|pypy)[\d.]*)$/,
    wrappers: /^(uv|poetry|python3?)$/,
    interpreters: /^python[\d.]*$/,
    taskRunners: /^(hatch|pdm|poe)$/,
    taskFiles: filesByProgram(TASK_RUNNERS),
    lenientTasks: /\b(ignore_fail|keep_going)\b|["']- /,
    recipes: (call, tree) => taskCommands(SHARING_RUNNERS, call.program === 'pdm' ? call : unwrap(call), tree),
    kinds: {
      types: /^(mypy|pyright|(tox|nox) .*(typ(e|es|ing)|mypy|pyright))(\s|$)/,
      format: /^(black|isort|ruff format)(\s|$)/,
      lint: /^(ruff|flake8|pre-commit|prek|tox|nox)(\s|$)/,
    },
    runsNoTests,
    runsTests: ({ program }) =>
      /^(tox|nox|nose2)$|^((run[-_]?)?tests?|test[-_].*|.*[._](test|spec))\.py$/.test(program),
  },
  dependencies,
  syntax,
  output,
  edits,
  tampering: {
    ...tampering,
    changedScripts: (file, calls) => changedHooks(file) ?? changedTasks(TASK_RUNNERS, file, calls),
  },
};
