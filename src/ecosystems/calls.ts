import { posix } from 'node:path';
import { ASSIGNMENT, simpleCommands, type Word } from '../syntax/shell.ts';
import { collect, ECOSYSTEMS } from './index.ts';
import { type Call, distinct, launched } from './shared/calls.ts';
import { changeFolder, joinPath } from './shared/folders.ts';
import type { Step } from './shared/project.ts';
import type { Invocation } from './shared/runner.ts';
import type { Tree } from './shared/tree.ts';

/** Tasks and scripts that call each other are followed this far, and this often. */
const MAX_DEPTH = 4;
const MAX_SCRIPTS = 200;
/** How many commands of one script are read. */
const MAX_COMMANDS = 1000;

const COMMANDS = collect(({ commands }) => commands);

const PREFIX = /^(sudo|env|time|exec|command|nice|xvfb-run|-[\w-]+)$/;
/** Commands that do nothing which a check could need, once the installs beside them are gone. */
const NEUTRAL = /^(cd|pushd|popd|echo|printf|set|true|:|\[\[?|test|which|ls|pwd|export)$/;
/** A redirection to a file, such as one of settings, which later steps may need. */
const WRITES = /(?<![\d&])>(?!&|\s*\/dev\/null)(?=[\s"'$.~/>])/;
const COMPILER_VARIABLES = /\b(CC|CXX|(C|CXX|CPP|LD)FLAGS)=('[^']*'|"[^"]*"|\S*)/g;
const IN_WORKSPACE = /^\$\{?GITHUB_WORKSPACE\}?\//;
const CONDITION = /(^|[\s;])(if|case|for|while)\s|\|\|/;

/** A command's program and arguments, past its assignments and the programs that only start it. */
function invocation(words: Word[]): Invocation & Pick<Call, 'written' | 'path'> {
  const start = words.findIndex(({ text }) => !ASSIGNMENT.test(text) && !PREFIX.test(text));
  const [first, ...rest] = start === -1 ? [] : words.slice(start);
  const found = {
    program: posix.basename(first?.text ?? ':'),
    path: first?.text,
    args: rest.map(({ text }) => text),
    written: rest.map(({ raw }) => raw),
  };
  const [index] = COMMANDS.flatMap(({ launchesInstall }) => launchesInstall?.(found) ?? []);
  if (index === undefined) return found;
  const inner = launched(found, index);
  return { ...inner, program: inner.program.replace(/@.*/, '') };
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
  return !WRITES.test(script) && commands.some(installs) && commands.every((words) => installs(words) || isIdle(words));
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

/** Where a command starts. */
type Context = Pick<Step, 'cwd' | 'prelude'>;

/** What a step starts, itself and through the tasks and scripts that it names. */
export interface StepCalls {
  calls: Call[];
  /** Whether all of that only installs, as a `make install` often does. */
  onlyInstalls: boolean;
  /** The calls that lead to no task or script. */
  innermost: Call[];
  /** Whether it does more than those show: it writes a file, or is past a limit. */
  hidesWork: boolean;
}

/** Reads a step, and follows the tasks and scripts that it names. */
export function findCalls(tree: Tree, step: Step): StepCalls {
  const calls: Call[] = [];
  const indirect = new Set<Call>();
  const innermost: Call[] = [];
  let hidesWork = false;
  let budget = MAX_SCRIPTS;

  function read(script: string, context: Context, depth: number): void {
    hidesWork ||= WRITES.test(script) || simpleCommands(script).length > MAX_COMMANDS;
    for (const { call, start } of directCalls(tree, script, context)) {
      calls.push(call);
      if (depth > 0) indirect.add(call);
      const scripts = depth < MAX_DEPTH ? scriptsBehind(tree, call, start) : [];
      if (scripts.length === 0) innermost.push(call);
      const inner = { cwd: call.cwd, prelude: [...call.prelude, ...changeFolder(start, call.cwd)] };
      for (const one of scripts) {
        if (budget-- > 0) read(one, inner, depth + 1);
        else hidesWork = true;
      }
    }
  }

  read(step.command, step, 0);
  const doesMore = hidesWork || innermost.some((call) => installers(call).length === 0 && !NEUTRAL.test(call.program));
  const onlyInstalls = !doesMore && calls.some((call) => installers(call).length > 0);
  // A task that does more may have a condition that is not seen here.
  return {
    onlyInstalls,
    innermost,
    hidesWork,
    calls: calls.map((call) => (indirect.has(call) && !onlyInstalls ? { ...call, conditional: true } : call)),
  };
}

/** By ecosystem and folder, a text that is equal for two lists of steps which install the same packages there. */
export function packagesChosen(tree: Tree, steps: Step[]): Map<string, string> {
  const words = steps
    .flatMap((step) => findCalls(tree, step).calls)
    .flatMap((call) =>
      ECOSYSTEMS.flatMap(({ id, commands }) =>
        (commands?.chooses?.(call) ?? []).map((word) => ({ key: `${id} ${call.cwd}`, word })),
      ),
    );
  return joinByKey(words);
}

/** By folder, a text that is equal for two lists of steps which build alike there. */
export function buildsChosen(tree: Tree, steps: Step[]): Map<string, string> {
  const words = steps
    .flatMap((step) => findCalls(tree, step).calls)
    .flatMap((call) =>
      COMMANDS.flatMap(({ buildsIn }) => buildsIn?.(call) ?? []).flatMap(({ folder, settings }) =>
        ['', ...settings, ...(call.prelude.join(' ').match(COMPILER_VARIABLES) ?? [])].map((word) => ({
          key: IN_WORKSPACE.test(folder) ? joinPath(folder.replace(IN_WORKSPACE, '')) : joinPath(call.cwd, folder),
          word,
        })),
      ),
    );
  return joinByKey(words);
}

function joinByKey(words: { key: string; word: string }[]): Map<string, string> {
  return new Map(
    [...Map.groupBy(words, ({ key }) => key)].map(([key, all]) => [
      key,
      distinct(all.map(({ word }) => word))
        .sort()
        .join(' '),
    ]),
  );
}

/** The programs that a script names, each with the folder that it is started in. */
function directCalls(tree: Tree, script: string, { cwd, prelude }: Context): { call: Call; start: string }[] {
  const conditional = CONDITION.test(script);
  const left: string[] = [];
  let context = { cwd, prelude };
  const enter = (folder: string) => {
    context = { cwd: folder, prelude: [...context.prelude, ...changeFolder(context.cwd, folder)] };
  };
  return simpleCommands(script)
    .slice(0, MAX_COMMANDS)
    .flatMap((words) => {
      const found = invocation(words);
      const { program, args } = found;
      const assigned = words.slice(0, program === 'export' ? undefined : words.length - args.length);
      // A value that runs a command may need what an earlier step of the job made.
      const exports = assigned.flatMap(({ raw }) =>
        ASSIGNMENT.test(raw) && !/\$\(|`/.test(raw) ? `export ${raw}` : [],
      );
      const withExports = [...context.prelude, ...exports];
      if (program === ':' || program === 'export') context = { ...context, prelude: withExports };
      else if (program === 'popd' || (program === 'cd' && args[0] === '-')) enter(left.pop() ?? cwd);
      else if (program === 'cd' || program === 'pushd') {
        const folder = joinPath(context.cwd, args[0] ?? '');
        left.push(context.cwd);
        if (tree.hasFolder(folder)) enter(folder);
      } else {
        const named = COMMANDS.map(({ folder }) => folder?.(found)).find(Boolean) ?? '';
        return {
          call: { ...found, cwd: joinPath(context.cwd, named), prelude: withExports, conditional },
          start: context.cwd,
        };
      }
      return [];
    });
}

/** The recipes of the tasks that a call runs, or the text of the shell script that it starts from the folder `start`. */
export function scriptsBehind(tree: Tree, call: Call, start: string): string[] {
  const path = /^(ba)?sh$/.test(call.program) ? call.args.find((arg) => !arg.startsWith('-')) : call.path;
  const file = path?.endsWith('.sh') ? tree.text(joinPath(start, path)) : '';
  return [...COMMANDS.flatMap(({ recipes }) => recipes?.(call, tree) ?? []), file].filter(Boolean);
}
