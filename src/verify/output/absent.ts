import { collect } from '../../ecosystems/index.ts';

/** Something that a command asked for and did not find. */
export interface Absent {
  kind: 'program' | 'revision';
  name: string;
}

const PATTERNS: [Absent['kind'], RegExp][] = [
  ['program', /: ([^\s:]{1,100}): (?:command not found|(?<=\d: (?:exec: )?\S+ )not found)$/gm],
  [
    'program',
    /^(?:\S*env|g?make(?:\[\d+\])?): ['‘]?([^\s:'’]{1,100})['’]?: (?:No such file or directory|[Cc]ommand not found)$/gm,
  ],
  [
    'revision',
    /^fatal: (?:ambiguous argument|bad revision|bad object|Not a valid (?:object|commit) name) '?([^\s']{1,100})/gm,
  ],
];
const STOPS_FOR_PROGRAM = collect(({ output }) => output?.stopsForProgram);

/** What the shell, make or git say in some output that they could not find. */
export const listAbsent = (log = ''): Absent[] =>
  PATTERNS.flatMap(([kind, pattern]) => [...log.matchAll(pattern)].map(([, name = '']) => ({ kind, name })));

/** The program for want of which a command gave up, if it did. */
export function findMissingProgram(log: string, exitCode: number | null): string | undefined {
  const end = log.slice(-4000);
  const isFatal = exitCode === 127 || /Error 127/.test(end);
  const byShell = isFatal ? listAbsent(end).findLast(({ kind }) => kind === 'program')?.name : undefined;
  return byShell ?? STOPS_FOR_PROGRAM.map((pattern) => pattern.exec(end)?.[1]).find(Boolean);
}
