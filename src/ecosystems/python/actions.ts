import { type Actions, asArguments, commandLine, ignored, type KnownAction, setsUp } from '../shared/actions.ts';

const python = setsUp('python', 'python-version');

/** An action that installs a tool, and Python too if it is given a version of that. */
const setsUpTool =
  (name: string, versionInput = 'version'): KnownAction =>
  ({ [versionInput]: version, 'python-version': python }) => ({
    toolchains: [{ name, version }, ...(python ? [{ name: 'python', version: python }] : [])],
  });

/** Installs a tool from the package index, and runs it. */
function runsTool(name: string, version: string | undefined, args: string) {
  const requirement = version && /^v?\d/.test(version) ? `${name}==${version.replace(/^v/, '')}` : name;
  const run = `python -m pip install ${asArguments(requirement)}\n${name} ${asArguments(args)}`;
  return { toolchains: [{ name: 'python' }], run };
}

const ruff: KnownAction = ({ version, args = 'check', src = '.' }) => runsTool('ruff', version, `${args} ${src}`);
const preCommit: KnownAction = (inputs) =>
  runsTool('pre-commit', undefined, commandLine('run', inputs.extra_args ?? inputs['extra-args'] ?? '--all-files'));

export const actions: Actions = {
  known: {
    'actions/setup-python': python,
    'useblacksmith/setup-python': python,
    'deadsnakes/action': python,
    'astral-sh/setup-uv': setsUpTool('uv'),
    'hynek/setup-cached-uv': setsUpTool('uv'),
    'snok/install-poetry': setsUpTool('poetry'),
    'abatilo/actions-poetry': setsUpTool('poetry', 'poetry-version'),
    'gr1n/setup-poetry': setsUpTool('poetry', 'poetry-version'),
    'pdm-project/setup-pdm': setsUpTool('pdm'),
    'pypa/hatch': () => ({ run: 'python -m pip install hatch' }),
    'wntrblm/nox': () => ({ run: 'python -m pip install nox' }),
    'astral-sh/ruff-action': ruff,
    'chartboost/ruff-action': ruff,
    'psf/black': ({ version, options = '--check --diff', src = '.' }) =>
      runsTool('black', version, `${options} ${src}`),
    'pre-commit/action': preCommit,
    'j178/prek-action': preCommit,
    'tox-dev/action-pre-commit-uv': preCommit,
    'pre-commit-ci/lite-action': ignored,
    'py-cov-action/python-coverage-comment-action': ignored,
  },
  images: { python: 'python' },
  devImages: { python: { toolchain: 'python', version: /^3\.([6-9]|\d\d)$/ } },
};
