import type { CheckKind } from '../../../ecosystems/shared/project.ts';
import { classifySteps, NAMES_TESTS } from '../../check-kinds.ts';
import { isTestCommand, runnersIn, toArgv } from '../../commands.ts';
import type { StepPart } from './statements.ts';

const PREPARES = /install|set ?-?up|prepare|create|start|wait|generate|migrat|seed/i;
const NO_SUITE = /^(test|\[|if|psql|mysql|createdb|curl)\b| --(version|help)\b/;

/** Words that say what a task is for, where a task runner's name alone would make it a suite. */
const TASKS: [CheckKind, RegExp][] = [
  ['types', /\b(typing|type-?check|mypy|pyright)\b/i],
  ['lint', /\b(lint|style|flakes?8?|pre-commit|prek)\b/i],
];

/** The kind of each check among a step's parts. A step's name often mentions tests that only one of its commands runs. */
export function classifyParts(name: string, parts: StepPart[]): Map<StepPart, CheckKind> {
  const checks = parts.filter(({ role }) => role === 'check');
  const kinds = classifySteps(name, undefined, checks);
  return new Map(
    checks.map((part, index) => {
      const kind = kinds[index] ?? 'other';
      const isOpen = (kind === 'test' || kind === 'other') && runnersIn(part.command).named.length === 0;
      const task = isOpen ? soleTask(part) : undefined;
      return [part, task ?? (kind === 'test' && !runsTests(name, part, index === checks.length - 1) ? 'other' : kind)];
    }),
  );
}

/** `make lint test` and `tox -e py,lint` run tests too. */
function soleTask({ command }: StepPart): CheckKind | undefined {
  const words = toArgv(command)
    .slice(1)
    .filter((word) => !word.startsWith('-'));
  const isSuite = (word: string) => /^(tests?|check)(:|$)/.test(word) && !TASKS.some(([, task]) => task.test(word));
  if (words.some((word) => isSuite(word) || word.includes(',')) || command.includes('\n')) return undefined;
  return TASKS.find(([, pattern]) => words.some((word) => pattern.test(word)))?.[0];
}

function runsTests(name: string, { command, origin = '' }: StepPart, isLast: boolean): boolean {
  if (runnersIn(command).named.length === 0 && /\b(install|ensurepip)\b/.test(command) && PREPARES.test(name))
    return false;
  if (isTestCommand(command)) return !/--(collect-only|no-run)\b/.test(command);
  if (NO_SUITE.test(command) || PREPARES.test(name)) return false;
  const [program = '', ...args] = toArgv(command);
  const start = [origin, program, ...args.slice(0, 2).filter((word) => !word.includes(' '))].join(' ');
  return (
    NAMES_TESTS.test(start) || (isLast && /\b(tests?|specs?)\b/i.test(name) && !command.startsWith(name.slice(0, 20)))
  );
}
