import { posix } from 'node:path';
import type { CommandRole } from '../ecosystems/api.ts';
import { collect, matcher } from '../ecosystems/index.ts';
import { type Invocation, startsTestFolder, type TestRunner } from '../ecosystems/shared/runner.ts';
import { ASSIGNMENT, shellWords, simpleCommands, unquote } from '../syntax/shell.ts';

export const TEST_RUNNERS = collect(({ runners }) => runners);
const COMMANDS = collect(({ commands }) => commands);

const isLauncher = matcher(({ commands }) => commands?.launchers, /^(env|exec|time|timeout|nice|xvfb-run|bash|sh)$/);
const isWrapper = matcher(({ commands }) => commands?.wrappers, /^(exec|run|env|-.*)$/);
const isTaskRunner = matcher(({ commands }) => commands?.taskRunners, /^dotnet$/);
/** A verb or a duration that a launcher may take before the program. */
const LAUNCHER_WORD = /^(run|run-script|exec|dlx|x|cover|\d+[smh]?)$/;
/** Test runners and scripts of languages that have no ecosystem. */
const OTHER_TESTS = /^(bats|prove|phpunit|(run[-_]?)?tests?\.sh)$/;
const TEST_TASK = /^(tests?|unit)([:_-](?!(lint|format|types?|typecheck|typings|style|tsd?|size)\b).*)?$/;

/** For each simple command, every program that it may be starting: each launcher, then what that launches. */
function findInvocations(script: string): Invocation[][] {
  return simpleCommands(script).map((command) => {
    const words = command.map(({ text }) => text);
    const found: Invocation[] = [];
    for (const [index, word] of words.entries()) {
      if (ASSIGNMENT.test(word) || word.startsWith('-') || (found.length > 0 && LAUNCHER_WORD.test(word))) continue;
      const path = word.replace(/@[^/]*$/, '');
      const program = COMMANDS.map(({ programName }) => programName?.(path)).find(Boolean) ?? posix.basename(path);
      found.push({ program, args: words.slice(index + 1) });
      const mayBeValue = /^-(?!-?$|m$)[^=]*$/.test(words[index - 1] ?? '');
      if (!isLauncher(program) && !mayBeValue) break;
    }
    return found;
  });
}

/** A command's program and arguments, without what merely launches it. */
export function toArgv(command: string): string[] {
  const words = shellWords(command).map(unquote);
  const start = words.findIndex((word) => !ASSIGNMENT.test(word) && !isWrapper(word));
  const [program = '', ...args] = words.slice(Math.max(start, 0));
  return [program.replace(/^.*\//, ''), ...args];
}

const ROLES: CommandRole[] = ['publishes', 'reports', 'online'];

/** Whether a command that would publish or deploy only tries to. It then checks that the release can be built. */
export const isDryRun = (command: string): boolean =>
  /\s--dry-?run(?!=(false|none|0)\b)\b|\bcargo publish( \S+)* -n\b/.test(command);

/** Why a command cannot be a check here, if it cannot. */
export function commandRole(command: string): CommandRole | undefined {
  const lines = findInvocations(command).flatMap((found) =>
    found.map(({ program, args }) => [program, ...args].join(' ')),
  );
  const has = (role: CommandRole, line: string) =>
    COMMANDS.some(({ roles }) => roles?.[role]?.test(line)) && !(role === 'publishes' && isDryRun(line));
  return ROLES.find((role) => lines.some((line) => has(role, line)));
}

/** A script with what checks the same without a network in the place of each command that has such a form. */
export const toOffline = (script: string): string =>
  COMMANDS.reduce((text, { offline }) => offline?.(text) ?? text, script);

/** The kinds of project whose programs a command names. */
export function kindsIn(command: string): string[] {
  const named = findInvocations(command).flat();
  return COMMANDS.flatMap(({ programs = {} }) => Object.entries(programs))
    .filter(([, pattern]) => named.some(({ program }) => pattern.test(program)))
    .map(([kind]) => kind);
}

/** Whether a command runs tests, as opposed to a linter, a compiler or anything else that a chain may hold. */
export const isTestCommand = (command: string): boolean => findInvocations(command).flat().some(runsTests);

function runsTests(invocation: Invocation): boolean {
  const { program, args } = invocation;
  if (COMMANDS.some(({ runsNoTests }) => runsNoTests?.(invocation))) return false;
  return (
    TEST_RUNNERS.some((runner) => runner.runs(invocation)) ||
    COMMANDS.some((commands) => commands.runsTests?.(invocation)) ||
    OTHER_TESTS.test(program) ||
    (isTaskRunner(program) && args.some((arg) => TEST_TASK.test(arg))) ||
    (/^(bash|sh)$/.test(program) && startsTestFolder(invocation))
  );
}

/** A runner that a command names, with the programs around it in the same simple command. */
interface NamedRunner {
  runner: TestRunner;
  invocation: Invocation;
  launchers: Invocation[];
}

/** The runners that a command names. `direct` is the one that it starts, if it does nothing else. */
export function runnersIn(command: string): { named: TestRunner[]; direct?: NamedRunner } {
  const commands = findInvocations(command);
  const found = commands.flatMap((launchers) =>
    launchers.flatMap((invocation) =>
      TEST_RUNNERS.filter((runner) => runner.runs(invocation)).map((runner) => ({ runner, invocation, launchers })),
    ),
  );
  return { named: found.map(({ runner }) => runner), direct: commands.length === 1 ? found[0] : undefined };
}

/**
 * Whether a red suite keeps others from starting: `surely` if the command is a workspace tool, which is there to run many, and
 * `perhaps` if it is a script, which may run only one.
 */
export function stopsAtRed(command: string): 'surely' | 'perhaps' | undefined {
  const commands = findInvocations(command);
  const isRunner = (program: string) => TEST_RUNNERS.some(({ runs }) => runs({ program, args: [] }));
  const answers = commands
    .flat()
    .flatMap((invocation) => COMMANDS.map((one) => one.stopsAtRed?.(invocation, isRunner)));
  if (answers.includes('surely')) return 'surely';
  const isScript = commands.flat().some(({ program }) => /^(just|task|bash|sh|.*\.sh)$/.test(program));
  return commands.length > 1 || isScript || answers.includes('perhaps') ? 'perhaps' : undefined;
}

/** Those of the test files in `only` that a command will be kept to. Nothing if it runs its whole suite. */
export function narrowedTo({
  command,
  cwd,
  only = [],
}: {
  command: string;
  cwd: string;
  only?: string[];
}): string[] | undefined {
  const { direct } = runnersIn(command);
  if (!direct?.runner.narrows?.(direct.invocation, direct.launchers)) return undefined;
  const within = only.filter((path) => !posix.relative(`/${cwd}`, `/${path}`).startsWith('../'));
  return within.length > 0 ? within : undefined;
}
