import { fileRole, isSample } from '../../policy/file-roles.ts';
import { literals, words } from '../../syntax/literals.ts';
import { enclosingFunction } from '../../syntax/names.ts';
import { type Node, walk } from '../../syntax/parser.ts';
import { declarations, findTests, type TestScope, toScope } from '../../syntax/scopes.ts';
import { isComment, type Source } from '../../syntax/source.ts';
import { fingerprint, isLiteral, type Span, shape, type Token } from '../../syntax/tokens.ts';
import { type Assertion, expectedErrorText, findAssertions } from './assertions.ts';
import { type Example, type Row, readExamples, readRows } from './cases.ts';

interface Located {
  inventory: Inventory;
  line: number;
}

/** A test or a suite in one version of a file. */
export interface TestCase extends TestScope, Located {
  /** Of its own tokens, without its name and the tests inside it. */
  body: string;
  shape: string;
  /** Its values and names, without those in tables. */
  vocabulary: Set<string>;
}

/** An assertion, with its normalised text and the test that holds it. */
export interface LocatedAssertion extends Pick<Assertion, 'first' | 'last' | 'strength'>, Located {
  text: string;
  shape: string;
  example: Example;
  /** The values and names of the function that holds it, without those in tables. */
  vocabulary: Set<string>;
  owner?: TestCase;
  /** The step of set-up whose error it checks. It has `values`, its arguments, if it may call the code under test. */
  step?: { callee: string; values: string[] | undefined } | undefined;
  /** The text that it expects an error to have. */
  errorText?: string | undefined;
}

/** A value written out in test code, outside any assertion. */
export interface Value extends Located {
  text: string;
  inTable: boolean;
  owner?: TestCase;
}

/** The captures that can keep a test from counting. */
const MARKS = ['focus', 'skip', 'expected-failure', 'retry', 'bypass', 'return'] as const;

/** Its span is the code that it bears on. */
export interface Mark extends Located, Span {
  kind: Exclude<(typeof MARKS)[number], 'return'>;
  owner?: TestCase;
}

/** The tests in one version of one file. It holds no tree, since a whole change's inventories are in memory at once. */
export interface Inventory {
  /** The file's path after the change, on both sides. */
  path: string;
  scopes: TestCase[];
  assertions: LocatedAssertion[];
  values: Value[];
  rows: Row[];
  marks: Mark[];
  /** For each token, 1 if it is test code. */
  testCode: Uint8Array;
}

/** Lists the tests in one version of a file. `ownPath` is what this version was called. */
export function takeInventory(path: string, ownPath: string, source: Source): Inventory {
  const role = fileRole(ownPath);
  const testCode = testCodeMask(ownPath, source);
  const inventory: Inventory = { path, scopes: [], assertions: [], values: [], rows: [], marks: [], testCode };
  if (role === 'runner-settings' || !testCode.includes(1)) return inventory;

  const inTable = tableMask(source);
  const vocabularies = new Map<number, Set<string>>();
  const vocabulary = ({ first, last }: Span) => {
    const tokens = vocabularies.has(first) ? [] : source.slice({ first, last }).filter((_, at) => !inTable[first + at]);
    const held = vocabularies.get(first) ?? new Set([...literals(tokens), ...words(tokens)]);
    vocabularies.set(first, held);
    return held;
  };
  inventory.scopes = (role === 'fixture' ? [] : findTests(source))
    .filter(({ last }) => testCode[last])
    .map((scope) => ({
      ...scope,
      inventory,
      body: '',
      shape: '',
      vocabulary: scope.kind === 'test' ? vocabulary(scope) : new Set(),
    }));
  const owners = assignOwners(source.tokens, inventory.scopes);
  const position = (at: number) => ({ inventory, line: source.tokens[at]?.line ?? 1, owner: owners[at] });
  const assertions = (isSample(ownPath) ? [] : findAssertions(source)).filter(({ first }) => testCode[first]);
  const steps = source.find('setup-check').map(({ node, name = node, body }) => ({
    span: source.span(node),
    callee: source.tokens[source.span(name).last]?.text ?? '',
    values: body && literals(source.slice(source.span(body))),
  }));
  inventory.assertions = readExamples(source, assertions, inTable).map(({ assertion, example }) => {
    const { first, last, strength, node, guard, compared } = assertion;
    // What such a call checks is its condition. Its own arguments are only a message.
    const tokens = guard ? compared.flat() : source.slice(assertion);
    const tried = guard ? example.values.filter((value) => value !== 'false').join(' ') : '';
    const texts = { text: `${fingerprint(tokens)} ${tried}`.trim(), shape: `${strength} ${shape(tokens)} ${tried}` };
    const owner = owners[first];
    const holder = owner?.kind === 'test' ? owner : source.span(enclosingFunction(source, node) ?? source.root);
    const step = steps.find(({ span }) => span.first <= first && last <= span.last);
    const errors = { step, errorText: expectedErrorText(assertion) };
    return { first, last, strength, ...position(first), ...texts, ...errors, example, vocabulary: vocabulary(holder) };
  });
  inventory.rows =
    assertions.length + inventory.scopes.length > 0 ? readRows(source).filter(({ first }) => testCode[first]) : [];
  const inAssertion = mask(source, inventory.assertions);
  inventory.values = source.tokens.flatMap((token, at) => {
    const isKey = source.tokens[at + 1]?.text === ':' && /^"[\w$]+"$/.test(token.text);
    if (!testCode[at] || !isLiteral(token) || isKey) return [];
    return { ...position(at), text: fingerprint([token]), inTable: inTable[at] === 1 && !inAssertion[at] };
  });
  if (inventory.scopes.length > 0) inventory.marks = findMarks(source, inventory, owners);
  return inventory;
}

/** For each token, 1 if it is test code: all of a file among the tests, and the inline tests of any other. */
export function testCodeMask(path: string, source: Source): Uint8Array {
  const inline = () => [...declarations(source, 'test-code').values()].map((found) => toScope(source, found));
  return mask(source, fileRole(path) === 'source' ? inline() : [source.span(source.root)]);
}

/** For each token, 1 if one of the spans holds it. */
export function mask({ tokens }: Source, spans: Span[]): Uint8Array {
  const held = new Uint8Array(tokens.length);
  for (const { first, last } of spans) held.fill(1, first, last + 1);
  return held;
}

/** The tokens of tables, without those of the functions that their rows hold. */
function tableMask(source: Source): Uint8Array {
  const held = new Uint8Array(source.tokens.length);
  let end = 0;
  for (const { node: table } of source.find('table')) {
    if (table.start < end) continue;
    end = table.end;
    const isData = ({ type }: Node) => !source.syntax.nodes.functions.includes(type);
    for (const node of [table, ...walk(table, isData)].filter((one) => one === table || !isData(one))) {
      const { first, last } = source.span(node);
      held.fill(Number(node === table), first, last + 1);
    }
  }
  return held;
}

/** Fills in each scope's body and shape, and gives the innermost scope around each token. */
function assignOwners(tokens: Token[], scopes: TestCase[]): (TestCase | undefined)[] {
  const own = new Map<TestCase, Token[]>(scopes.map((scope) => [scope, []]));
  const open: TestCase[] = [];
  let next = 0;
  const owners = tokens.map((token, at) => {
    while ((open.at(-1)?.last ?? at) < at) open.pop();
    for (let scope = scopes[next]; scope && scope.first <= at; scope = scopes[++next]) open.push(scope);
    const owner = open.at(-1);
    if (owner && (at < owner.nameSpan.first || at > owner.nameSpan.last)) own.get(owner)?.push(token);
    return owner;
  });
  for (const [scope, held] of own) Object.assign(scope, { body: fingerprint(held), shape: shape(held) });
  return owners;
}

function findMarks(source: Source, inventory: Inventory, owners: (TestCase | undefined)[]): Mark[] {
  const assertionEnds = new Set(inventory.assertions.map(({ last }) => last));
  const fileWide = mask(
    source,
    source.find('file-wide').map(({ node }) => source.span(node)),
  );

  /** What a bare `return` cuts off. A branch that asserts and then returns, as for a table's error cases, cuts nothing. */
  function afterReturn(node: Node, test: Span): Span | undefined {
    const { first } = source.span(node);
    const endsBranch = node === node.parent?.children.findLast((one) => one.isNamed && !isComment(one));
    if (endsBranch && (assertionEnds.has(first - 1) || assertionEnds.has(first - 2))) return undefined;
    return { first, last: Math.min(test.last, source.span(enclosingFunction(source, node) ?? source.root).last) };
  }

  const marks = MARKS.flatMap((capture) =>
    source.find(capture).flatMap(({ node, body }): [string, Mark][] => {
      const kind = capture === 'return' ? 'bypass' : capture;
      const { first: at } = source.span(node);
      const owner = owners[at];
      if (kind === 'bypass' ? owner?.kind !== 'test' : !inventory.testCode[at]) return [];
      // In a suite's body, one that has no test for its owner stands on a helper or a statement.
      const isDecorator = source.syntax.nodes.decorators?.includes(node.type);
      if (isDecorator && owner?.kind === 'suite' && at > owner.nameSpan.last) return [];
      const region = body ?? (capture === 'bypass' ? node : undefined);
      const whole = fileWide[at] ? source.span(source.root) : undefined;
      const span =
        owner && capture === 'return' ? afterReturn(node, owner) : region ? source.span(region) : (owner ?? whole);
      if (!span) return [];
      return [[`${kind} ${at}`, { kind, inventory, owner, line: node.line, first: span.first, last: span.last }]];
    }),
  );
  // The calls of a chain all start at one token, and are one mark.
  return [...new Map(marks).values()];
}
