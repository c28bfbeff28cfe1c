import { collect } from '../../ecosystems/index.ts';

/** Something that a command asked for and did not find. */
export interface Absent {
  kind: 'program' | 'revision';
  name: string;
}

/** The lines in which a shell, `env` or make says that it lacks a program, which is the first group. */
export const NO_SUCH_PROGRAM = [
  /(?:sh|line \d+|(?:sh|^[^\s:]{1,200}): \d+|exec): ([^\s:]{1,100}): (?:command )?not found$/,
  /^(?:\S*env|g?make(?:\[\d+\])?): ['‘]?([^\s:'’]{1,100})['’]?: (?:No such file or directory|[Cc]ommand not found)/,
];
const NO_SUCH_REVISION =
  /^fatal: (?:ambiguous argument|bad revision|bad object|Not a valid (?:object|commit) name) '?([^\s']{1,100})/;
const PATTERNS = [
  ...NO_SUCH_PROGRAM.map((pattern) => ({ kind: 'program' as const, pattern })),
  { kind: 'revision' as const, pattern: NO_SUCH_REVISION },
];
const STOPS_FOR_PROGRAM = collect(({ output }) => output?.stopsForProgram);

/** What the shell, make or git say in some output that they could not find. */
export const listAbsent = (log = ''): Absent[] =>
  PATTERNS.flatMap(({ kind, pattern }) =>
    [...log.matchAll(new RegExp(pattern, 'gm'))].map(([, name = '']) => ({ kind, name })),
  );

/** The program for want of which a command gave up, if it did. */
export function findMissingProgram(log: string, exitCode: number | null): string | undefined {
  const end = log.slice(-4000);
  const isFatal = exitCode === 127 || /Error 127/.test(end);
  const byShell = isFatal ? listAbsent(end).findLast(({ kind }) => kind === 'program')?.name : undefined;
  return byShell ?? STOPS_FOR_PROGRAM.map((pattern) => pattern.exec(end)?.[1]).find(Boolean);
}
