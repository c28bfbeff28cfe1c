import { matcher } from '../ecosystems/index.ts';
import { isInstall } from '../ecosystems/projects.ts';
import type { CheckKind, Step } from '../ecosystems/shared/project.ts';
import { isSimple } from '../syntax/shell.ts';
import { isTestCommand, toArgv } from './commands.ts';

/** The patterns for programs of no one language. The first kind that matches applies. */
const PROGRAMS = [
  ['types'],
  ['format'],
  ['lint', /^[\w-]*lint[\w-]*(\s|$)/],
  ['build'],
  ['other', /^(echo|printf|rm|mkdir|cp|mv|ln|touch|chmod|cat|sleep)(\s|$)/],
] as const;
const BY_PROGRAM = PROGRAMS.map(([kind, ...others]) => ({
  kind,
  matches: matcher(({ commands }) => commands?.kinds?.[kind], ...others),
}));

/** Matches a command that speaks of tests, which `latest` and `inspect` do not. */
export const NAMES_TESTS = /(?<!la|\bat)test|spec(?!t|if)/;

const BY_NAME: [CheckKind, RegExp][] = [
  ['types', /type/i],
  ['lint', /lint|vet|clippy/i],
  ['format', /format(?!i[ov])|fmt/i],
  ['test', new RegExp(`${NAMES_TESTS.source}|unit|e2e`, 'i')],
  ['build', /build|compile/i],
];

/** A compiler in such a script is told by its settings to write nothing, so no later step waits for it. */
const CHECKS_TYPES = /^(test|check|lint)\W?(types?|typings?)$|^types?\W?(check|test)$/i;

/** The kind that the name of a check or a script suggests. */
export function kindByName(name: string): CheckKind | undefined {
  // A step without a name is named after its command, where `--output-format` makes no formatter.
  const words = name.replace(/\s--?[\w-]*format\S*/g, '');
  return BY_NAME.find(([, pattern]) => pattern.test(words))?.[0];
}

function knownKind({ command, origin = '' }: Step): CheckKind | undefined {
  if (isTestCommand(command)) return 'test';
  const program = isSimple(command) ? toArgv(command).join(' ') : '';
  const byProgram = BY_PROGRAM.find(({ matches }) => matches(program))?.kind;
  if (byProgram === 'build' && CHECKS_TYPES.test(origin)) return 'types';
  const byScript = /^(pre|post)test/.test(origin) ? 'other' : kindByName(origin);
  return byProgram ?? (byScript === 'test' ? undefined : byScript) ?? (isInstall(command) ? 'other' : undefined);
}

/**
 * The kind of each step of a check. `declared` is the kind of the whole. A test script's steps are often lint or
 * housekeeping, and those must not pass for tests.
 */
export function classifySteps(name: string, declared: CheckKind | undefined, steps: Step[]): CheckKind[] {
  const known = steps.map(knownKind);
  const whole = declared ?? kindByName(name);
  if (declared && declared !== 'test') return steps.map(() => declared);
  const hasRunner = known.includes('test');
  return steps.map(({ command }, index) => {
    const looksLikeTest = NAMES_TESTS.test(command);
    if (whole === 'test' && hasRunner) return known[index] ?? (looksLikeTest ? 'test' : 'other');
    return known[index] ?? whole ?? (looksLikeTest ? 'test' : 'other');
  });
}
