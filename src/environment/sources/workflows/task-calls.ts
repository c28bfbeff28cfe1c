import { findCalls } from '../../../ecosystems/calls.ts';
import type { Call } from '../../../ecosystems/shared/calls.ts';
import type { Tree } from '../../../ecosystems/shared/tree.ts';
import { quote } from '../../../text/quote.ts';
import { scriptExpander } from '../../expand.ts';

/** Package scripts and tasks that call each other in turn are followed this far. */
const MAX_DEPTH = 3;
/** Commands that are looked at, and tasks that are read, for all of a tree's workflows. */
const MAX_COMMANDS = 20_000;
const MAX_TASKS = 300;

/** The programs that a task comes down to. `isWhole` is whether it does nothing besides. */
export interface TaskCalls {
  calls: Call[];
  isWhole: boolean;
}

/** Returns a function that follows a command into its tasks. It finds nothing in a tree that never mentions Docker. */
export function taskFollower(tree: Tree): (command: string) => TaskCalls {
  const left = { commands: MAX_COMMANDS, tasks: MAX_TASKS };
  let expand: ReturnType<typeof scriptExpander> | undefined;
  let mentionsDocker: boolean | undefined;

  function follow(command: string, depth: number): TaskCalls {
    expand ??= scriptExpander(tree);
    const found: TaskCalls = { calls: [], isWhole: true };
    for (const step of expand(command)) {
      if (left.commands-- <= 0 || left.tasks <= 0) return { calls: [], isWhole: false };
      const { calls, innermost, hidesWork } = findCalls(tree, step);
      const isTask = calls.length > innermost.length;
      left.commands -= calls.length;
      left.tasks -= calls.length - innermost.length;
      found.isWhole &&= !hidesWork;
      for (const call of innermost) {
        // A recipe may run a package script.
        const inner = isTask && depth < MAX_DEPTH ? follow(inFolder(call.cwd, lineOf(call)), depth + 1) : undefined;
        found.calls.push(...(inner?.calls ?? [call]));
        found.isWhole &&= inner?.isWhole ?? true;
      }
    }
    return found;
  }

  return (command) => {
    mentionsDocker ??= tree.paths.some((path) => /docker|podman/.test(tree.text(path)));
    return mentionsDocker && left.commands > 0 && left.tasks > 0 ? follow(command, 0) : { calls: [], isWhole: false };
  };
}

/** A call as a command of shell. */
export const lineOf = ({ program, args }: Call): string => [program, ...args].map(quote).join(' ');

/** A command that starts in a folder of the checkout. */
export const inFolder = (cwd: string, command: string): string => `cd ${quote(`./${cwd}`)} && ${command}`;
