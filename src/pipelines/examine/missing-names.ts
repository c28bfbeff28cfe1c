import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

/** Something that a test refers to and that is not there, as a compiler or runtime reports it. */
export interface MissingName {
  /** `variable` is a bare name in a language where no other file could supply it. */
  kind: 'module' | 'member' | 'variable';
  name: string;
  /** The words in which it was reported. */
  quote: string;
}

const REPORTS: Record<MissingName['kind'], RegExp[]> = {
  module: [
    /(?:cannot find (?:module|package)|no module named|failed to resolve import) ['"]([^'"\n]+)/gi,
    /(?:failed to load url|cannot load such file --|no required module provides package) ([^\s;]+)/gi,
    /package (\S+) (?:does not exist|is not in )/g,
    /error: '?([^\s']+?)'?(?:: No such file| file not found)/g,
  ],
  member: [
    /(?:an export named|export named|no exported member(?: named)?|cannot import name|no member named) ['"‘](\w+)/gi,
    /(?<!'NoneType' object )has no attribute '(\w+)/g,
    /([\w$]+)\)? is not a (?:function|constructor)/g,
    /Property '(\w+)' does not exist/g,
    /unexpected keyword argument '(\w+)/g,
    /(?:undefined:|has no field or method|unknown field|arguments in call to|uninitialized constant) ([\w.:]*\w)/g,
    /symbol:\s+(?:\w+ )+?(\w+)(?=[(\r\n]|$)/gm,
    /(?:method|constructor) (\w+) in \w+ \S+ cannot be applied/g,
    /(?:unresolved import|could not find|cannot find [a-z ,]+|no [a-z ]+ named|no field|undeclared type) `([\w:]+)`/g,
    /(?:undefined method|undefined reference to|undeclared identifier|unresolved reference:?) [`'‘]?(\w+)/gi,
    /['‘](\w+)['’] (?:was not declared|is not a member of)/g,
  ],
  variable: [/'?([\w$]+)'? is not defined/g, /Cannot find name '(\w+)'/g],
};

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
  return (Object.keys(REPORTS) as MissingName['kind'][]).flatMap((kind) =>
    REPORTS[kind].flatMap((pattern) =>
      [...text.matchAll(pattern)].map(([quote, name = '']) => ({ kind, name: lastPart(kind, name), quote })),
    ),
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
