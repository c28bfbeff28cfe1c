import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { collect } from '../../ecosystems/index.ts';

const PATTERNS = collect(({ output }) => output?.missingNames);

/** Something that a test refers to and that is not there, as a compiler or runtime reports it. */
export interface MissingName {
  kind: (typeof PATTERNS)[number][0];
  name: string;
  /** The words in which it was reported. */
  quote: string;
}

/** A file's name without its folder and extensions. */
export const stem = (path: string) => posix.basename(path).replace(/(?<=.)\..*/, '');

function lastPart(kind: MissingName['kind'], name: string): string {
  const isPath = kind === 'module' && /\/|\.h\w*$/.test(name);
  return isPath ? stem(name) : (name.split(/[.:]+/).at(-1) ?? name);
}

/** The names that an error message or a log says are missing. */
export function missingNames(output: string): MissingName[] {
  // Some of the patterns take long on a very long word.
  const text = stripVTControlCharacters(output).replace(/\S{500,}/g, '');
  return PATTERNS.flatMap(([kind, pattern]) =>
    [...text.matchAll(pattern)].map(([quote, name = '']) => ({ kind, name: lastPart(kind, name), quote })),
  );
}

/** What a task and its plan settle, by which a missing name is told from a test's own mistake. */
export interface PromisedNames {
  text: string;
  /** The stems of the base's files, less those of files that the plan adds. */
  existingModules: Set<string>;
}

/** Whether the change is meant to supply a missing name. A module that exists was only imported from the wrong place. */
export function isPromised({ kind, name, quote }: MissingName, { text, existingModules }: PromisedNames): boolean {
  if (text.includes(quote)) return true;
  if (kind === 'variable' || (kind === 'module' && existingModules.has(name))) return false;
  const words = kind === 'module' ? /[\p{L}\p{N}_$-]+/gu : /[\p{L}\p{N}_$]+/gu;
  return text.match(words)?.includes(name) ?? false;
}
