import { quote } from '../../text/quote.ts';
import { splitWords } from '../shared/actions.ts';
import { type Call, optionValues } from '../shared/calls.ts';
import { changeFolder } from '../shared/folders.ts';
import { table } from '../shared/host.ts';
import type { Project } from '../shared/project.ts';
import type { Invocation } from '../shared/runner.ts';
import type { Tree } from '../shared/tree.ts';

const KINDS = [
  ['lint', /^(lint(ing|ers?)?|flake8|pylint|ruff|pep8|(code)?style)$/],
  ['types', /^(typ(e|es|ing)|type[-_]?check|mypy|pyright)$/],
] as const;

/** pre-commit's hooks are a check of their own, and an environment that rewrites files checks nothing. */
const NO_CHECK = /pre[-_]commit|\bprek\b|--fix(?![\w-])/;

/** tox's environments for linters and type checkers, as checks and as the calls that they make. */
export function toxChecks(tree: Tree, tool: Record<string, unknown>): { checks: Project['checks']; calls: Call[] } {
  const sections = tree.text('tox.ini').split(/^(?=\[)/m);
  const environments = [
    ...sections.map((text) => ({ name: /^\[testenv:(.+)\]/.exec(text)?.[1] ?? '', text })),
    ...Object.entries(table.parse(table.parse(tool.tox).env)).map(([name, value]) => ({
      name,
      text: JSON.stringify(value),
    })),
  ].filter(({ text }) => /\bcommands\b/.test(text) && !NO_CHECK.test(text));
  const found = environments.flatMap(({ name }) =>
    KINDS.flatMap(([kind, names]) => (names.test(name) ? { name, kind } : [])),
  );
  const context = { program: 'tox', cwd: tree.dir, prelude: changeFolder('', tree.dir), conditional: true };
  return {
    checks: found.map(({ name, kind }) => ({ name: `tox ${name}`, kind, run: `tox -e ${quote(name)}` })),
    calls: found.map(({ name }) => ({ ...context, args: ['-e', name], written: ['-e', name] })),
  };
}

/** A last part such as `packaging24` or `typer` names a dependency that the tests run with. */
const NO_TESTS =
  /(^|[-_])(lint\w*|flake8|pylint|ruff|pep8|\w*style|typ(e|es|ing)(_?(check|hint)\w*)?|mypy|pyright|format\w*|fmt|black|isort|bandit|docs?|man(ifest)?|pre[-_]commit|spell\w*|packag(e|es|ing)(_?check)?|build)$/;

/** Whether tox or nox is kept to environments that only lint or build, or Hatch only installs into one. */
export function runsNoTests({ program, args }: Invocation): boolean {
  if (program === 'hatch') return args.some((arg) => /(^|:)(pip|ensurepip)$/.test(arg));
  if (!/^(tox|nox)$/.test(program)) return false;
  if (args.some((arg) => /^--(notest|install-only)$/.test(arg))) return true;
  const names = optionValues(args, /^(-[es]|--sessions?)$/).flatMap((list) => list.split(','));
  return names.length > 0 && names.every((name) => NO_TESTS.test(name));
}

const PIP_INSTALL =
  /^(?:commands\w* ?=)?[ \t]+(?:[\w,!-]+: )?(?:- )?(?:(?:\S*python\S*(?: -I)? -m|uv) )?pip install (.{1,1000})$/gm;

/** The arguments of each `pip install` among the commands of `tox.ini`, unless it takes a value that only tox knows. */
export function installsAmongCommands(tree: Tree): string[][] {
  const text = tree
    .text('tox.ini')
    .replaceAll('\r', '')
    .replace(/\\\n/g, ' ')
    .replace(/\{tox_?(inidir|root)\}/g, '.');
  return [...text.matchAll(PIP_INSTALL)].flatMap(([, args = '']) => (args.includes('{') ? [] : [splitWords(args)]));
}
