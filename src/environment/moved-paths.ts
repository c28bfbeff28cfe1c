// A command of the base cannot work on a change that moves a file which it names.
import { joinPath, parentFolder } from '../ecosystems/shared/folders.ts';
import type { Step } from '../ecosystems/shared/project.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import { isSimple, shellWords, unquote } from '../syntax/shell.ts';
import type { Environment } from './environment.ts';
import type { Check } from './parts.ts';

/** The trees of a change's two sides. */
export type Sides = Record<'base' | 'head', Tree>;

/** Whether a word of a command in `cwd` names a file or a folder that one tree has and the other has not. */
function isOnlyIn(tree: Tree, other: Tree, word: string, cwd: string): boolean {
  const text = unquote(word).replace(/^--?[\w-]+=/, '');
  const wildcard = text.search(/[*?[{]/);
  const path = joinPath(cwd, wildcard === -1 ? text : parentFolder(`${text.slice(0, wildcard)}_`));
  const isIn = (one: Tree) => one.has(path) || one.hasFolder(path);
  return isIn(tree) && !isIn(other);
}

/** Whether a command names a file or a folder that the base has and the head has not. */
export const namesLostPath = ({ command, cwd }: Pick<Step, 'command' | 'cwd'>, { base, head }: Sides): boolean =>
  shellWords(command).some((word) => isOnlyIn(base, head, word, cwd));

/** Whether one of the installs that the base's workflows give a change names such a path. */
export function installsFromLostPath({ projects, separate = {} }: Environment, sides: Sides): boolean {
  return [projects, ...Object.values(separate).map((own) => own.projects)]
    .flat()
    .some(
      ({ install, dir }) => install && [dir, ''].some((cwd) => namesLostPath({ command: install.command, cwd }, sides)),
    );
}

/**
 * Housekeeping of the base that also works where the change has moved its files, if one of the change's `own` steps differs from it
 * in those paths alone. Some states have the old paths and some the new, so it tries both.
 */
export function followMoves(check: Check, own: Check[], sides: Sides): Check {
  const { housekeeping, command, cwd, job } = check;
  if (!housekeeping || !isSimple(command) || !namesLostPath(check, sides)) return check;
  const words = shellWords(command);
  const isMoved = (word: string, at: number) =>
    word === words[at] ||
    (isOnlyIn(sides.base, sides.head, words[at] ?? '', cwd) && sides.head.has(joinPath(cwd, unquote(word))));
  const moved = own.find((one) => {
    const theirs = shellWords(one.command);
    return one.job === job && one.cwd === cwd && theirs.length === words.length && theirs.every(isMoved);
  });
  return moved && moved.command !== command
    ? { ...check, command: `${command} 2>/dev/null || ${moved.command}` }
    : check;
}
