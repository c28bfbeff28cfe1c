// What task runners have in common: named tasks that run shell commands and each other.
import { type ChangedFile, fileName } from '../../text/lines.ts';
import { type Call, operands } from './calls.ts';
import { joinPath } from './folders.ts';
import type { Tree } from './tree.ts';

/** One task of a task file. */
export interface TaskDefinition {
  commands: string[];
  /** The names of the tasks that it runs. */
  needs: string[];
  /** Equal for two versions of it that do the same. */
  form: string;
}

/** A program that runs tasks by name. */
export interface TaskRunner {
  program: string;
  /** The names of its file, in the order in which it looks for them. */
  files: string[];
  /** Its options that take the next argument. */
  takesValue: RegExp;
  /** The tasks by name. A call that names none runs `DEFAULT_TASK`. */
  read(text: string): Map<string, TaskDefinition>;
}

export const DEFAULT_TASK = '';

/** Variables that refer to each other are written out this often, and up to this length. */
const MAX_ROUNDS = 4;
const MAX_LINE = 4000;

/** A task that makes what others test, and that honest changes often alter. */
export const BUILD_TASK = /^(all|build|install|clean)$/;
export const CHECK_TASK = /^(tests?|check|unit|lint)\b/;

const PREPARES =
  /build|install|clean|dep|set.?up|init|env|gen|compile|download|fetch|prepare|start|up$|db|migrat|mod|tidy|tool|bin|dist|assets|^all$/i;

/** Whether a task that a check needs first may judge the code too, going by its name. */
export const mayJudge = (name: string): boolean => CHECK_TASK.test(name) || !PREPARES.test(name);

/** Whether a variable that a file gives all its tasks may alter one that is written as `text`: it names it, or tools read such a one unasked. */
export const maySteer = (variable: string, text: string): boolean =>
  text.includes(variable) || /OPTS|OPTIONS|FLAGS|ARGS|PATH|TEST|LINT|SKIP|CONFIG/.test(variable);

/** A line with each `reference` replaced by the variable that its first group names. An unknown one is empty. */
export function expandVariables(line: string, reference: RegExp, variables: Map<string, string>): string {
  let text = line;
  for (let round = 0; round < MAX_ROUNDS; round++)
    text = text.slice(0, MAX_LINE).replace(reference, (_, name) => variables.get(name)?.slice(0, MAX_LINE) ?? '');
  return text.slice(0, MAX_LINE);
}

/** Each runner's files by its program. */
export const filesByProgram = (runners: TaskRunner[]): Record<string, string[]> =>
  Object.fromEntries(runners.map(({ program, files }) => [program, files]));

/** The shell commands of the tasks that a call runs. Nothing if it is to none of these runners. */
export function taskCommands(runners: TaskRunner[], call: Call, tree: Tree): string[] | undefined {
  const runner = runners.find(({ program }) => program === call.program);
  if (!runner) return undefined;
  const tasks = runner.read(runner.files.map((name) => tree.text(joinPath(call.cwd, name))).find(Boolean) ?? '');
  const commands: string[] = [];
  const seen = new Set<string>();
  const pending: (string | TaskDefinition)[] = calledTasks(runner, call.args).toReversed();
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next !== 'string') commands.push(...next.commands);
    else if (!seen.has(next)) {
      seen.add(next);
      const task = tasks.get(next);
      if (task) pending.push(task, ...task.needs.toReversed());
    }
  }
  return commands;
}

/** What a change alters of the tasks that checks run. `calls` are those checks' programs with their arguments. */
export function changedTasks(runners: TaskRunner[], { path, status, before, after }: ChangedFile, calls: string[][]) {
  const own = runners.filter(({ files }) => files.includes(fileName(path)));
  if (own.length === 0) return undefined;
  return own.flatMap((runner) => {
    const called = calls.flatMap(([program, ...args]) => (program === runner.program ? calledTasks(runner, args) : []));
    if (called.length === 0) return [];
    if (status !== 'modified' && status !== 'deleted' && runner.files.length > 1)
      return { message: `${runner.program} may read this file in place of the one that the base has.` };
    const [old, fresh] = [runner.read(before), runner.read(after)];
    return checkingTasks(runner, old, called)
      .filter((name) => old.has(name) && old.get(name)?.form !== fresh.get(name)?.form)
      .map((name) => ({ name, message: `The task "${name || 'default'}", which a check runs, was changed.` }));
  });
}

function calledTasks({ takesValue }: TaskRunner, args: string[]): string[] {
  const end = args.indexOf('--');
  const named = operands(end === -1 ? args : args.slice(0, end), takesValue).filter((word) => !word.includes('='));
  return named.length > 0 ? named : [DEFAULT_TASK];
}

/** The called tasks and those that they hand their work to, without those that only prepare. */
function checkingTasks(runner: TaskRunner, tasks: Map<string, TaskDefinition>, called: string[]): string[] {
  const reached = new Set(called);
  for (const name of reached) {
    const { commands = [], needs = [] } = tasks.get(name) ?? {};
    const handedTo = commands.flatMap((command) => {
      const words = command.split(/\s+/);
      return words.includes(runner.program) ? words.slice(words.indexOf(runner.program) + 1) : [];
    });
    for (const other of [...needs.filter((one) => commands.length === 0 || mayJudge(one)), ...handedTo])
      if (!BUILD_TASK.test(other)) reached.add(other);
  }
  return [...reached];
}
