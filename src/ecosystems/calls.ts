import { posix } from 'node:path';
import { ASSIGNMENT, simpleCommands, type Word } from '../syntax/shell.ts';
import { collect, ECOSYSTEMS } from './index.ts';
import type { Call } from './shared/calls.ts';
import { changeFolder, joinPath } from './shared/folders.ts';
import type { Step } from './shared/project.ts';
import type { Invocation } from './shared/runner.ts';
import type { Tree } from './shared/tree.ts';

/** Tasks and scripts that call each other are followed this far, and this often. */
const MAX_DEPTH = 4;
const MAX_SCRIPTS = 200;

const COMMANDS = collect(({ commands }) => commands);

const PREFIX = /^(sudo|env|time|exec|command|nice|xvfb-run|-[\w-]+)$/;
/** Commands that do nothing which a check could need, once the installs beside them are gone. */
const NEUTRAL = /^(cd|pushd|popd|echo|printf|set|true|:|\[\[?|test|which|ls|pwd|export)$/;
const CONDITION = /(^|[\s;])(if|case|for|while)\s|\|\|/;

/** A command's program and arguments, past its assignments and the programs that only start it. */
function invocation(words: Word[]): Invocation & Pick<Call, 'written' | 'path'> {
  const start = words.findIndex(({ text }) => !ASSIGNMENT.test(text) && !PREFIX.test(text));
  const [first, ...rest] = start === -1 ? [] : words.slice(start);
  return {
    program: posix.basename(first?.text ?? ':'),
    path: first?.text,
    args: rest.map(({ text }) => text),
    written: rest.map(({ raw }) => raw),
  };
}

/** The ids of the ecosystems whose install takes the place of a command. */
export function installers(command: Invocation): string[] {
  return ECOSYSTEMS.flatMap(({ id, commands }) => (commands?.installs?.(command) ? id : []));
}

const installs = (words: Word[]) => installers(invocation(words)).length > 0;

/** Whether a script does nothing but install third-party code. */
export function isInstall(script: string): boolean {
  const commands = simpleCommands(script);
  const isIdle = (words: Word[]) => NEUTRAL.test(invocation(words).program);
  // A redirection writes a file, such as a setting, that later steps may need.
  const writes = /(?<![\d&])>(?!&|\s*\/dev\/null)\s*[\s"'$.~/]/.test(script);
  return !writes && commands.some(installs) && commands.every((words) => installs(words) || isIdle(words));
}

/** A script in which each install does nothing, since set-up has done its work. */
export function withoutInstalls(script: string): string {
  const spans = simpleCommands(script)
    .filter(installs)
    .map((words) => ({
      start: words[0]?.start ?? 0,
      end: Math.max(...words.map(({ start, raw }) => start + raw.length)),
    }));
  const outermost = spans.filter((span) => !spans.some(({ start, end }) => start < span.start && end >= span.end));
  return outermost.reduceRight((text, { start, end }) => `${text.slice(0, start)}:${text.slice(end)}`, script);
}

/** The programs that a step starts, followed by those of the tasks and scripts that it names. */
export function findCalls(tree: Tree, step: Step): Call[] {
  let budget = MAX_SCRIPTS;

  function callsIn({ command, cwd, prelude }: Step, depth: number): Call[] {
    const calls: Call[] = [];
    const conditional = depth > 0 || CONDITION.test(command);
    const stack: string[] = [];
    let context = { cwd, prelude };
    const enter = (folder: string) => {
      context = { cwd: folder, prelude: [...context.prelude, ...changeFolder(context.cwd, folder)] };
    };
    for (const words of simpleCommands(command)) {
      const found = invocation(words);
      const { program, args } = found;
      const end = words.length - args.length;
      const assigned = words
        .slice(0, program === 'export' ? undefined : end)
        .filter(({ text }) => ASSIGNMENT.test(text));
      // One that runs a command may need what an earlier step of the job made.
      const exports = assigned.flatMap(({ raw }) => (/\$\(|`/.test(raw) ? [] : `export ${raw}`));
      if (program === ':' || program === 'export') context = { ...context, prelude: [...context.prelude, ...exports] };
      else if (program === 'popd' || (program === 'cd' && args[0] === '-')) enter(stack.pop() ?? cwd);
      else if (program === 'cd' || program === 'pushd') {
        const folder = joinPath(context.cwd, args[0] ?? '');
        stack.push(context.cwd);
        if (tree.hasFolder(folder)) enter(folder);
      } else {
        const named = COMMANDS.map(({ folder }) => folder?.(found)).find(Boolean) ?? '';
        const call = {
          ...found,
          cwd: joinPath(context.cwd, named),
          prelude: [...context.prelude, ...exports],
          conditional,
        };
        // What a task installs stays the task's work, since nothing can take that command out of it.
        if (depth === 0 || installers(found).length === 0) calls.push(call);
        if (depth >= MAX_DEPTH) continue;
        const path = /^(ba)?sh$/.test(program) ? args.find((arg) => !arg.startsWith('-')) : found.path;
        const file = path?.match(/\/|\.sh$/) ? tree.text(joinPath(context.cwd, path)) : '';
        const inner = { cwd: call.cwd, prelude: [...call.prelude, ...changeFolder(context.cwd, call.cwd)] };
        const scripts = [...COMMANDS.flatMap(({ recipes }) => recipes?.(call, tree) ?? []), file];
        for (const script of scripts) {
          if (script && budget-- > 0) calls.push(...callsIn({ ...inner, command: script }, depth + 1));
        }
      }
    }
    return calls;
  }

  return callsIn(step, 0);
}
