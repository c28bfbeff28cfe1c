// A command of the base cannot work on a change that moves a file which it names.
import type { CheckConfig } from '../config/repository.ts';
import { isInside, joinPath, parentFolder } from '../ecosystems/shared/folders.ts';
import type { Step } from '../ecosystems/shared/project.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import { isSimple, shellWords, unquote } from '../syntax/shell.ts';
import type { Change } from '../workspace/repository.ts';
import type { Environment } from './environment.ts';
import type { Check } from './parts.ts';

/** The trees of a change's two sides. */
export type Sides = Record<'base' | 'head', Tree>;

/** The file or the folder that a word of a command in `cwd` may name. */
function pathIn(word: string, cwd: string): string {
  const text = unquote(word).replace(/^--?[\w-]+=/, '');
  const wildcard = text.search(/[*?[{]/);
  return joinPath(cwd, wildcard === -1 ? text : parentFolder(`${text.slice(0, wildcard)}_`));
}

/** Whether a command names a file or a folder that the base has and the head has not. */
export function namesLostPath({ command, cwd }: Pick<Step, 'command' | 'cwd'>, { base, head }: Sides): boolean {
  const isIn = (tree: Tree, path: string) => tree.has(path) || tree.hasFolder(path);
  return shellWords(command).some((word) => isIn(base, pathIn(word, cwd)) && !isIn(head, pathIn(word, cwd)));
}

/** Whether two commands differ, and only in that the second names where a file or a folder of the first has moved to. */
function followsMoves(old: string, fresh: string, cwd: string, changes: Change[]): boolean {
  const [before = [], after = []] = [old, fresh].map((command) => command.split(/([\w./-]+)/));
  const follows = (piece: string, at: number) => {
    const [source, target] = [joinPath(cwd, piece), joinPath(cwd, after[at] ?? '')];
    const isMove = ({ status, before: from, path }: Change) =>
      status === 'renamed' && from && isInside(from.path, source) && path === target + from.path.slice(source.length);
    return piece === after[at] || changes.some(isMove);
  };
  return old !== fresh && before.length === after.length && before.every(follows);
}

/** Whether one of the installs that the base's workflows give a change names a path that only the base has. */
export function installsFromLostPath({ projects, separate = {} }: Environment, sides: Sides): boolean {
  return [projects, ...Object.values(separate).map((own) => own.projects)]
    .flat()
    .some(
      ({ install, dir }) => install && [dir, ''].some((cwd) => namesLostPath({ command: install.command, cwd }, sides)),
    );
}

/**
 * Housekeeping of the base that also works where the change has moved its files, if one of the change's `own` steps follows
 * the move. Some states have the old paths and some the new, so it tries both.
 */
export function withMovedFiles(check: Check, own: Check[], changes: Change[]): Check {
  const { housekeeping, command, cwd, job } = check;
  if (!housekeeping || !isSimple(command)) return check;
  const moved = own.find(
    (one) => one.job === job && one.cwd === cwd && followsMoves(command, one.command, cwd, changes),
  );
  return moved ? { ...check, command: `${command} 2>/dev/null || ${moved.command}` } : check;
}

/** The configured checks, with the paths that the change's `own` give for the files which it moves. Nothing else is taken from those. */
export function withMovedScripts(checks: CheckConfig[], own: CheckConfig[], changes: Change[]): CheckConfig[] {
  return checks.map((check) => ({
    ...check,
    run: own.find(({ run }) => followsMoves(check.run, run, '', changes))?.run ?? check.run,
  }));
}
