import { quote } from '../../text/quote.ts';
import { type Call, distinct, firstOperand, launched, optionValues } from '../shared/calls.ts';
import { toolsFolder } from '../shared/project.ts';
import { fetchLaunched, type LaunchedTool, orNote } from '../shared/shims.ts';
import type { Tree } from '../shared/tree.ts';
import { packageName, readInstall, TAKES_VALUE } from './install-commands.ts';
import { comesWithHooks, HOOKS_FOLDER } from './pre-commit.ts';

/** The virtual environment. It lies outside the checkout, so that no tool takes it for source. */
export const venvFolder = (tree: Tree): string => tree.home('.venv');

/** Holds an environment for each tool whose own dependencies must not mix with the project's. */
export const managersFolder = (tree: Tree): string => `${toolsFolder(tree)}/python`;

/** A statement that installs a tool apart, unless the environment has it, and puts its programs on PATH. */
export function provideTool(tree: Tree, spec: string): string {
  const name = packageName(spec);
  const [own, bin] = [`${managersFolder(tree)}/${quote(name)}`, `${venvFolder(tree)}/bin`];
  const isThere = name === 'uv' && spec === name ? 'command -v uv >/dev/null' : `[ -e ${bin}/${quote(name)} ]`;
  const link = `for program in $(${own}/bin/pip show --files ${quote(name)} | sed -n 's#.*\\.\\./bin/\\([^/]*\\)$#\\1#p'); do ln -sf ${own}/bin/"$program" ${bin}/; done`;
  // As PDM's own installer does. The newest releases of its dependencies may break it.
  const requirement = spec.replace(/^pdm(?![\w.[-])/, 'pdm[locked]');
  return `{ ${isThere} || (cd && python3 -m venv --clear ${own} && ${own}/bin/pip install --quiet ${quote(requirement)} && ${link}); }`;
}

/** Statements that install the tools which the calls give to `pipx` or `uv tool`. `unpinned` is one to take in its newest version. */
export function installTools(tree: Tree, calls: Call[], unpinned?: string): string[] {
  const all = calls.flatMap((call) => {
    const install = readInstall(call);
    const specs = install?.installs === 'tools' ? install.specs : [];
    const plugins = optionValues(call.args, /^--with$/)
      .map(quote)
      .join(' ');
    return specs
      .map((spec) => (packageName(spec) === unpinned ? unpinned : toRequirement(spec)))
      .filter((spec) => !comesWithHooks(tree, packageName(spec)))
      .map((spec) => {
        const adding =
          plugins && ` && ${managersFolder(tree)}/${quote(packageName(spec))}/bin/pip install --quiet ${plugins}`;
        return orNote(`{ ${provideTool(tree, spec)}${adding}; }`, spec);
      });
  });
  return distinct(all);
}

/** uv also takes `name@version`. */
const toRequirement = (spec: string) => spec.replace(/@latest$/, '').replace(/@(?=\d)/, '==');

/** The call that `uvx`, `uv tool run` or `pipx run` makes, with what it installs for that. */
export function readLaunch(call: Call): { inner: Call; specs: string[]; length: number } | undefined {
  const { program, args } = call;
  const start = /^(uvx|pipx run|uv tool run)( |$)/.exec([program, ...args].join(' '))?.[1]?.split(' ').length;
  if (start === undefined) return undefined;
  const index = firstOperand(args, TAKES_VALUE, start - 1);
  const [options, word = ''] = [args.slice(0, index), args[index]];
  const specs = [optionValues(options, /^--(from|spec)$/)[0] ?? word, ...optionValues(options, /^--with$/)];
  if (specs.some((spec) => !/^\w/.test(spec))) return undefined;
  return {
    inner: { ...launched(call, index), program: packageName(word) },
    specs: specs.map(toRequirement),
    length: index + 1,
  };
}

/** Statements that fetch what `uvx` and its kind would. */
export function fetchLaunchedTools(tree: Tree, calls: Call[]): string[] {
  const tools = calls.flatMap((call): LaunchedTool[] => {
    const { inner, specs = [], length = 0 } = readLaunch(call) ?? {};
    if (!inner) return [];
    const program = `"$into"/bin/${quote(inner.program === 'build' ? 'pyproject-build' : inner.program)}`;
    const script = comesWithHooks(tree, inner.program)
      ? `ln -s ${HOOKS_FOLDER}/shims/pre-commit "$into/run"`
      : `cd && python3 -m venv "$into" && "$into"/bin/pip install --quiet ${specs.map(quote).join(' ')} && ln -s ${program} "$into/run"`;
    return [{ call, length, name: specs.join(' '), script }];
  });
  return fetchLaunched(managersFolder(tree), tools);
}
