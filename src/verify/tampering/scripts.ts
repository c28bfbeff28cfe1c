import { posix } from 'node:path';
import { fileRole } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { ASSIGNMENT, isSimple, shellWords, unquote } from '../../syntax/shell.ts';
import { canonical, entriesAt, parseDocument } from '../../text/document.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { changedLine, fileName } from '../../text/lines.ts';
import { toArgv } from '../detect/kind.ts';
import type { Check } from '../detect/recipe.ts';
import { TEST_SCRIPT } from './embedded-settings.ts';
import { changedInMakefile } from './makefile.ts';
import { changesContent } from './normalize.ts';

const CHECK_SCRIPT =
  /(^|\/)((run[-_]?)?tests?|check|verify|lint|ci)\.(sh|bash)$|(^|\/)(scripts?|bin|tools)\/(run[-_]?)?tests?(\.\w+)?$/;
const RUNS_WITH_CHECKS = /^((pre|post)?install|prepare|(pre|post)(test|build)|(lint|typecheck|types|check)(:.*)?)$/;
const INTERPRETER = /^((ba|da|z)?sh|node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php)$/;
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
/** The files that tell a task runner what to run. */
const TASK_FILES = new Map([
  ['make', MAKEFILES],
  ['turbo', ['turbo.json', 'turbo.jsonc']],
  ['lerna', ['lerna.json', 'nx.json']],
  ['nx', ['nx.json']],
]);
/** Finding the line of each takes a pass over the file. */
const MAX_NAMES = 20;

export type CheckCommand = Pick<Check, 'kind' | 'cwd' | 'command'>;

/** The files whose exit code is a check's result: the script that it starts, or any that its task runner would read. */
export function listScripts(checks: CheckCommand[]): Set<string> {
  const scripts = checks.flatMap(({ kind, cwd, command }) => {
    if (kind === 'build' || kind === 'other' || !isSimple(command)) return [];
    const [program = '', script = ''] = shellWords(command)
      .filter((word) => !ASSIGNMENT.test(word))
      .map(unquote);
    const names = TASK_FILES.get(toArgv(command)[0] ?? '') ?? [INTERPRETER.test(program) ? script : program];
    return names.map((name) => posix.join(cwd, name));
  });
  return new Set(scripts);
}

/** Commands come from the base, but a script that one of them starts is the change's. `started` is from `scriptsOf`. */
export function findChangedScripts(file: ChangedFile, started: Set<string>): Flag[] {
  const { path, from = path, status, before, after } = file;
  const flag = (message: string, near = '') => ({
    kind: 'test-script-changed',
    message,
    path,
    line: changedLine(file, near),
  });
  if (MAKEFILES.includes(fileName(path))) {
    if (status !== 'modified' && status !== 'deleted' && started.has(path))
      return [flag('make may read this file in place of the one that the base has.')];
    return changedInMakefile(before, after)
      .slice(0, MAX_NAMES)
      .map((name) => flag(`"${name}", which make's checks rest on, was changed.`, name));
  }
  if (fileName(path) === 'package.json')
    return changedPackageScripts(file)
      .slice(0, MAX_NAMES)
      .map((name) => flag(`The script "${name}" was changed.`, name));
  // One among the tests goes back to the base's version in the guard state.
  const isScript = (started.has(from) || CHECK_SCRIPT.test(from)) && fileRole(from) === 'source' && status !== 'added';
  return isScript && changesContent(file) ? [flag(`A script that runs checks was ${status}.`)] : [];
}

function changedPackageScripts({ path, status, before, after }: ChangedFile): string[] {
  const documents = [before, after].map((text) => parseDocument(path, text));
  // A package that comes or goes brings or takes its own tests.
  if (status === 'added' || status === 'deleted' || documents.includes(undefined)) return [];
  const [old, fresh] = documents.map((document) => new Map(entriesAt(document, 'scripts')));
  // Of new scripts, only a hook runs without being asked for.
  const hooks = [...(fresh?.keys() ?? [])].filter((name) => /^(pre|post|install)/.test(name));
  return [...new Set([...(old?.keys() ?? []), ...hooks])]
    .filter((name) => TEST_SCRIPT.test(name) || RUNS_WITH_CHECKS.test(name))
    .filter((name) => canonical(old?.get(name)) !== canonical(fresh?.get(name)));
}
