import { loadGrammar } from '../syntax/parser.ts';
import { Source } from '../syntax/source.ts';
import type { Syntax } from '../syntax/syntax.ts';
import type { Ecosystem } from './api.ts';

/** The one list of ecosystems. Their order is that of a repository's installs and checks. */
const FOLDERS = [
  import('./node/index.ts'),
  import('./deno/index.ts'),
  import('./python/index.ts'),
  import('./go/index.ts'),
  import('./rust/index.ts'),
  import('./jvm/index.ts'),
  import('./ruby/index.ts'),
  import('./cmake/index.ts'),
  import('./make/index.ts'),
];

/** Code outside this folder reaches a language only through this list. */
export const ECOSYSTEMS: Ecosystem[] = (await Promise.all(FOLDERS)).map(({ ecosystem }) => ecosystem);

/** One member of each ecosystem that has it. Lists are joined. */
export function collect<T>(member: (ecosystem: Ecosystem) => T | T[] | undefined): T[] {
  return ECOSYSTEMS.flatMap((ecosystem) => member(ecosystem) ?? []);
}

/** The entries of a table that ecosystems have, all in one map. */
export function collectEntries<T>(table: (ecosystem: Ecosystem) => Record<string, T> | undefined): Map<string, T> {
  return new Map(ECOSYSTEMS.flatMap((ecosystem) => Object.entries(table(ecosystem) ?? {})));
}

/** A test of whether any ecosystem's pattern, or one of the language-neutral `others`, matches a text. */
export function matcher(pattern: (ecosystem: Ecosystem) => RegExp | RegExp[] | undefined, ...others: RegExp[]) {
  const patterns = [...collect(pattern), ...others];
  return (text: string): boolean => patterns.some((one) => one.test(text));
}

const SYNTAXES = collect(({ syntax }) => syntax);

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
