import { posix } from 'node:path';
import { collect, collectEntries, matcher } from '../../ecosystems/index.ts';
import { toArgv } from '../../environment/commands.ts';
import type { Check } from '../../environment/environment.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { ASSIGNMENT, isSimple, shellWords, unquote } from '../../syntax/shell.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { changedLine } from '../../text/lines.ts';
import { changesContent } from './normalize.ts';

const CHECK_SCRIPT =
  /(^|\/)((run[-_]?)?tests?|check|verify|lint|ci)\.(sh|bash)$|(^|\/)(scripts?|bin|tools)\/(run[-_]?)?tests?(\.\w+)?$/;
const isInterpreter = matcher(({ commands }) => commands?.interpreters, /^((ba|da|z)?sh|perl|php)$/);
const TASK_FILES = collectEntries(({ commands }) => commands?.taskFiles);
const SCRIPT_READERS = collect(({ tampering }) => tampering?.changedScripts);
/** Finding the line of each takes a pass over the file. */
const MAX_NAMES = 20;

export type CheckCommand = Pick<Check, 'kind' | 'cwd' | 'command'>;

/** By path, the programs with their arguments of the checks whose result that file decides. */
export type StartedScripts = Map<string, string[][]>;

/** The script that each check starts, or any file that its task runner would read. */
export function listScripts(checks: CheckCommand[]): StartedScripts {
  const started: StartedScripts = new Map();
  for (const { kind, cwd, command } of checks) {
    if (kind === 'build' || kind === 'other' || !isSimple(command)) continue;
    const [program = '', script = ''] = shellWords(command)
      .filter((word) => !ASSIGNMENT.test(word))
      .map(unquote);
    const call = toArgv(command);
    for (const name of TASK_FILES.get(call[0] ?? '') ?? [isInterpreter(program) ? script : program]) {
      const path = posix.join(cwd, name);
      started.set(path, [...(started.get(path) ?? []), call]);
    }
  }
  return started;
}

/** Flags changes to the scripts that checks start, since only the commands come from the base. */
export function findChangedScripts(file: ChangedFile, started: StartedScripts): Flag[] {
  const { path, from = path, status } = file;
  const flag = (message: string, near = '') => ({
    kind: 'test-script-changed',
    message,
    path,
    line: changedLine(file, near),
  });
  const changed = SCRIPT_READERS.map((read) => read(file, started.get(path) ?? [])).find(Boolean);
  if (changed) return changed.slice(0, MAX_NAMES).map(({ message, name }) => flag(message, name));
  // One among the tests goes back to the base's version in the guard state.
  const isScript = (started.has(from) || CHECK_SCRIPT.test(from)) && fileRole(from) === 'source' && status !== 'added';
  return isScript && changesContent(file)
    ? [flag(`A script that runs checks was ${status === 'renamed' ? 'moved and modified' : status}.`)]
    : [];
}
