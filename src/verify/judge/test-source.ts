import { parseSource, syntaxFor } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { childByField, walk } from '../../syntax/parser.ts';
import { findTests, type Scope, toScope } from '../../syntax/scopes.ts';
import { fingerprint, type Token } from '../../syntax/tokens.ts';
import type { ChangedFile } from '../../text/lines.ts';
import type { TestOutcome } from './outcome.ts';

/** A test's text in a changed file. */
export interface TestSource {
  path: string;
  line: number;
  /** Without its name, its layout and its style of quotes, so that a rename or reformat leaves it equal. */
  body: string;
  /** The same, line by line. */
  lines: string[];
}

/** The test's own name, without its suites, module or class. */
export function ownName({ name }: Pick<TestOutcome, 'name'>): string {
  return name.split(' > ').at(-1) ?? name;
}

const PACKAGE_ROOT = /(^|\/)(lib|main)\.\w+$/;

type Side = 'before' | 'after';

/** Where a name is declared: as a test's title, or as a function. */
interface Declaration extends Scope {
  path: string;
  /** The whole file's. */
  tokens: Token[];
}

/** The declarations of one side of a change by name, for each path that has been asked for. */
type Index = Map<string, Map<string, Declaration>>;

/** Each file is parsed once, as thousands of tests may be looked up. */
const indexes = new WeakMap<ChangedFile[], Record<Side, Index>>();

/** Finds a test on one side of the change. Nothing if its file is unchanged or its name is computed. */
export function findSource(test: TestOutcome, files: ChangedFile[], side: Side): TestSource | undefined {
  const known = indexes.get(files) ?? { before: new Map(), after: new Map() };
  indexes.set(files, known);
  // Some runners name no file, and where tests live among the code, only the root of their package.
  const syntax = syntaxFor(test.file ?? '');
  const path = syntax && !(syntax.inlineTests && PACKAGE_ROOT.test(test.file ?? '')) ? (test.file ?? '') : '';
  const declarations: Map<string, Declaration> = known[side].get(path) ?? declarationsIn(files, side, path);
  known[side].set(path, declarations);
  const identifier = /([\p{L}\p{M}\p{N}_]+)(\[.*|\(.*)?$/u.exec(ownName(test).slice(0, 500))?.[1] ?? '';
  const found = declarations.get(`"${ownName(test)}"`) ?? declarations.get(identifier);
  return found && toTestSource(found);
}

/** The first declaration of each name in one file, or in all if `only` is empty. Tests come before other code. */
function declarationsIn(files: ChangedFile[], side: Side, only: string): Map<string, Declaration> {
  const [tests, others]: [Declaration[][], Declaration[][]] = [[], []];
  for (const file of files) {
    const path = side === 'before' ? (file.from ?? file.path) : file.path;
    const isWanted = only ? path === only : file.type === 'text' && mayHoldTests(path, file[side]);
    const source = isWanted ? parseSource(path, file[side]) : undefined;
    if (!source) continue;
    const functions = [...walk(source.root)]
      .filter((node) => source.syntax.nodes.functions.includes(node.type) && childByField(node, 'name'))
      .map((node) => ({ node }));
    const declared = (scope: Scope) => ({ ...scope, path, tokens: source.tokens });
    tests.push(
      findTests(source)
        .filter(({ kind }) => kind === 'test')
        .map(declared),
    );
    others.push([...source.find('subtest'), ...functions].map((found) => declared(toScope(source, found))));
  }
  const all = [...tests, ...others].flat().filter(({ name }) => name);
  return new Map(all.reverse().map((declaration) => [declaration.name, declaration]));
}

export const mayHoldTests = (path: string, text: string) =>
  fileRole(path) !== 'source' || (syntaxFor(path)?.inlineTests?.test(text) ?? false);

function toTestSource({ path, line, tokens, first, last, nameSpan }: Declaration): TestSource {
  const own = tokens
    .slice(first, last + 1)
    .filter((_, at) => first + at < nameSpan.first || first + at > nameSpan.last);
  const lines = [...Map.groupBy(own, (token) => token.line).values()];
  const saysSomething = (held: Token[]) => held.some(({ kind }) => kind !== 'mark');
  return { path, line, body: fingerprint(own), lines: lines.filter(saysSomething).map(fingerprint) };
}
