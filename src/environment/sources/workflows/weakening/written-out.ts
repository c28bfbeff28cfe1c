import { findCalls, scriptsBehind } from '../../../../ecosystems/calls.ts';
import { collect } from '../../../../ecosystems/index.ts';
import { joinPath } from '../../../../ecosystems/shared/folders.ts';
import type { Tree } from '../../../../ecosystems/shared/tree.ts';
import { quote } from '../../../../text/quote.ts';
import { scriptExpander } from '../../../expand.ts';
import { commandsIn, type StepCommand } from './step-commands.ts';

const COMMANDS = collect(({ commands }) => commands);
const MAX_DEPTH = 4;
/** How many commands of one tree's workflows are looked behind, and how much text is read for them. */
const MAX_COMMANDS = 2000;
const MAX_CHARACTERS = 200_000;
/** Any other option or variable may make a task runner skip a command, or go on after it fails. */
const PLAIN_ARGUMENT = /^(\w[\w:./-]*|\.\/\S+|-[Cs]|-j\d*|--silent)$/;

/**
 * Returns a function that gives what a command comes to once the tree's package scripts, tasks and shell scripts are
 * written out. One that calls none, or whose failures may not all reach it, comes to itself.
 */
export function commandWriter(tree: Tree): (command: StepCommand) => StepCommand[] {
  const expand = scriptExpander(tree);
  const left = { commands: MAX_COMMANDS, characters: MAX_CHARACTERS };

  function ofPackageScripts(caller: StepCommand): StepCommand[] | undefined {
    const steps = expand(`cd ${quote(`./${caller.cwd}`)} && ${caller.label}`);
    if (!steps[0]?.origin) return undefined;
    return steps.flatMap(({ command, cwd, prelude }) => {
      const { env = caller.env } = read([...prelude, ':'].join('\n'), caller).at(-1) ?? {};
      return read(command, { ...caller, cwd, env });
    });
  }

  function ofTasks(caller: StepCommand): StepCommand[] | undefined {
    const [call] = findCalls(tree, { command: caller.label, cwd: caller.cwd, prelude: [] }).calls;
    if (!call?.args.every((arg) => PLAIN_ARGUMENT.test(arg))) return undefined;
    const isLenient = COMMANDS.some(({ taskFiles = {}, lenientTasks }) =>
      Object.entries(taskFiles).some(
        ([program, files]) =>
          [call.program, ...call.args].includes(program) &&
          files.some((name) => lenientTasks?.test(tree.text(joinPath(call.cwd, name)))),
      ),
    );
    const scripts = isLenient ? [] : scriptsBehind(tree, call, caller.cwd);
    return scripts.length > 0 ? scripts.flatMap((script) => read(script, { ...caller, cwd: call.cwd })) : undefined;
  }

  function read(script: string, caller: StepCommand): StepCommand[] {
    left.characters -= script.length;
    return left.characters < 0 ? [] : commandsIn(script, 'sh', caller);
  }

  function write(command: StepCommand, depth: number): StepCommand[] {
    if (depth >= MAX_DEPTH || left.commands-- <= 0) return [command];
    const inner = ofPackageScripts(command) ?? ofTasks(command);
    return inner && left.characters >= 0 ? inner.flatMap((one) => write(one, depth + 1)) : [command];
  }

  return (command) => write(command, 0);
}
