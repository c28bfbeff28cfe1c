import { loadGrammar } from '../syntax/parser.ts';
import { Source } from '../syntax/source.ts';
import type { Syntax } from '../syntax/syntax.ts';
import { syntax as cmake } from './cmake/syntax.ts';
import { syntax as go } from './go/syntax.ts';
import { syntax as jvm } from './jvm/syntax.ts';
import { syntax as node } from './node/syntax.ts';
import { syntax as python } from './python/syntax.ts';
import { syntax as ruby } from './ruby/syntax.ts';
import { syntax as rust } from './rust/syntax.ts';

export const SYNTAXES: Syntax[] = [node, python, go, rust, jvm, ruby, cmake];

/** The syntax that has a grammar for a file. */
export const syntaxFor = (path: string): Syntax | undefined =>
  SYNTAXES.find(({ files }) => files.some(({ pattern }) => pattern.test(path)));

/** The line rules for a file of code that has no grammar. */
export const lineRulesFor = (path: string): Syntax['withoutGrammar'] =>
  SYNTAXES.find(({ withoutGrammar }) => withoutGrammar?.files.test(path))?.withoutGrammar;

/** Loads the grammars that these files need, so that the rules which read them can be synchronous. */
export async function loadGrammars(files: { path: string; from?: string }[]): Promise<void> {
  const paths = files.flatMap(({ path, from = path }) => [path, from]);
  const needed = SYNTAXES.flatMap(({ files }) => files).filter(({ pattern }) =>
    paths.some((path) => pattern.test(path)),
  );
  await Promise.all(needed.flatMap(({ grammars }) => grammars).map(loadGrammar));
}

/** Nothing for a file that has no grammar or is past the parser's limits. */
export function parseSource(path: string, text: string): Source | undefined {
  const syntax = syntaxFor(path);
  return syntax && Source.parse(syntax, path, text);
}
