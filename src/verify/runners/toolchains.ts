import { posix } from 'node:path';
import { bun } from './bun.ts';
import { cargo } from './cargo.ts';
import { findInvocations } from './command.ts';
import { go } from './go.ts';
import { javascript } from './javascript.ts';
import { python } from './python.ts';
import type { Invocation, TestCommand, TestRunner } from './runner.ts';
import { surefire } from './surefire.ts';

export const TEST_RUNNERS = [javascript, python, go, cargo, surefire, bun];

const OTHER_RUNNER = /^(tape|uvu|jasmine|qunit|karma|borp|bats|prove|tox|nox|nose2|rspec|phpunit|ctest)$/;
const TASK_RUNNER = /^(make|just|task|turbo|nx|lerna|npm|pnpm|yarn|bun|deno|dotnet|playwright|rake|hatch|pdm)$/;
const TEST_TASK = /^(tests?|unit)([:_-](?!(lint|format|types?|typecheck|typings|style|tsd?|size)\b).*)?$/;
const TEST_SCRIPT =
  /^(run[-_]?)?tests?\.(sh|py|[cm]?[jt]s)$|^test[-_].*\.(py|[cm]?js)$|[._](test|spec)\.(py|[cm]?[jt]s)$/;
const MANY_WORKSPACES = /^(-r|--recursive|recursive|workspaces|--workspaces|(-F|--filter)(=.*)?)$/;
const GOES_ON = /^(--continue(=always|=true|-on-error)?|--no-bail)$/;

/** Whether a command runs tests, as opposed to a linter, a compiler or anything else that a chain may hold. */
export function isTestCommand(command: string): boolean {
  return findInvocations(command)
    .flat()
    .some(
      ({ program, args }) =>
        TEST_RUNNERS.some((toolchain) => toolchain.runs({ program, args })) ||
        OTHER_RUNNER.test(program) ||
        TEST_SCRIPT.test(program) ||
        (TASK_RUNNER.test(program) && args.some((arg) => TEST_TASK.test(arg))) ||
        (/^(node|tsx|bash|sh)$/.test(program) &&
          /^(\.\/)?tests?(\/|$)/.test(args.find((arg) => !arg.startsWith('-')) ?? '')),
    );
}

/** The runners that a command names. `direct` is the one that it starts, if it does nothing else. */
export function runnersIn(command: string): {
  named: TestRunner[];
  direct?: { toolchain: TestRunner; invocation: Invocation };
} {
  const commands = findInvocations(command);
  const found = commands
    .flat()
    .flatMap((invocation) =>
      TEST_RUNNERS.filter((toolchain) => toolchain.runs(invocation)).map((toolchain) => ({ toolchain, invocation })),
    );
  return { named: found.map(({ toolchain }) => toolchain), direct: commands.length === 1 ? found[0] : undefined };
}

/**
 * Whether a red suite keeps others from starting: `surely` if the command is a workspace tool, which is there to run many, and
 * `perhaps` if it is a script, which may run only one.
 */
export function stopsAtRed(command: string): 'surely' | 'perhaps' | undefined {
  const commands = findInvocations(command);
  const beforeProgram = (args: string[]) => {
    const at = args.findIndex((arg) => TEST_RUNNERS.some(({ runs }) => runs({ program: arg, args: [] })));
    return at === -1 ? args : args.slice(0, at);
  };
  const isFannedOut = ({ program, args }: Invocation) =>
    /^(turbo|nx|lerna|run-[sp]|npm-run-all2?)$/.test(program) ||
    (/^(pnpm|yarn|bun)$/.test(program) && beforeProgram(args).some((arg) => MANY_WORKSPACES.test(arg)));
  if (commands.flat().some((one) => isFannedOut(one) && !one.args.some((arg) => GOES_ON.test(arg)))) return 'surely';
  const isScript = ({ program }: Invocation) => /^(make|just|task|bash|sh|.*\.sh)$/.test(program);
  return commands.length > 1 || commands.flat().some(isScript) ? 'perhaps' : undefined;
}

/** Those of `only` that a command will be kept to. Nothing if it runs its whole suite. */
export function narrowedTo({
  command,
  cwd,
  only = [],
}: Pick<TestCommand, 'command' | 'cwd' | 'only'>): string[] | undefined {
  const { direct } = runnersIn(command);
  if (!direct?.toolchain.narrows?.(direct.invocation)) return undefined;
  // Part of a suite would miss a coverage threshold.
  if (
    findInvocations(command)
      .flat()
      .some(({ program }) => /^(nyc|c8|istanbul)$/.test(program))
  )
    return undefined;
  const within = only.filter((path) => !posix.relative(`/${cwd}`, `/${path}`).startsWith('../'));
  return within.length > 0 ? within : undefined;
}
