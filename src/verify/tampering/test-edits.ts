import { parseSource, syntaxFor } from '../../ecosystems/index.ts';
import { fileRole, isSample, isSnapshot } from '../../policy/file-roles.ts';
import { words } from '../../syntax/literals.ts';
import { declaredNames, listItems, type NodeRange } from '../../syntax/names.ts';
import type { Node } from '../../syntax/parser.ts';
import { findTests, type TestScope, toScope } from '../../syntax/scopes.ts';
import type { Source } from '../../syntax/source.ts';
import { fingerprint } from '../../syntax/tokens.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { findAssertions, isFailure } from './assertions.ts';
import { findRows } from './cases.ts';
import { findNewColumns } from './columns.ts';
import { judgeImports } from './import-edits.ts';
import { type InterfaceChange, readInterfaceChange } from './interface-change.ts';
import { mask, testCodeMask } from './inventory.ts';
import { type Difference, diffTrees, type Version } from './tree-diff.ts';

/** An edit that may alter what an old test asks of the code. One side is empty for an addition or a removal. */
export interface Alteration {
  from: string;
  to: string;
  /** The old test that holds it. */
  test?: Pick<TestScope, 'name' | 'line'> | undefined;
}

/** What a change does to the test code of one file, besides its layout. */
export interface TestEdits {
  /** Whether it follows a rename, a move or a change of parameters in the code. */
  follows: boolean;
  /** Whether it gains tests, cases, assertions or what those need. */
  grows: boolean;
  alterations: Alteration[];
}

const known = new WeakMap<ChangedFile[], Map<ChangedFile, TestEdits>>();

/** The edits to each file of test code that is on both sides of a change, and that parses on both. */
export function readTestEdits(files: ChangedFile[]): Map<ChangedFile, TestEdits> {
  const edits = known.get(files) ?? new Map<ChangedFile, TestEdits>();
  if (known.has(files)) return edits;
  let change: InterfaceChange | undefined;
  for (const file of files.filter(holdsTestCode)) {
    const { path, from = path } = file;
    const [before, after] = [parseSource(from, file.before), parseSource(path, file.after)];
    if (before?.errors.length !== 0 || after?.errors.length !== 0) continue;
    change ??= readInterfaceChange(files);
    edits.set(file, sortEdits(survey(from, before), survey(path, after), change));
  }
  known.set(files, edits);
  return edits;
}

/**
 * The files whose new version asks all that the old one did, and can stand in for it. The old one would fail for its
 * layout, or for names and parameters that the code does not have any more.
 */
export function findUnalteredTests(files: ChangedFile[]): Set<ChangedFile> {
  const edits = [...readTestEdits(files)];
  // An addition can still have effects on the old tests, so it stands in only where those cannot run as they were.
  const mayGrow = edits.some(([, { follows }]) => follows);
  return new Set(
    edits.flatMap(([file, { alterations, grows }]) => (alterations.length === 0 && (mayGrow || !grows) ? file : [])),
  );
}

function holdsTestCode({ path, from = path, before, after }: ChangedFile): boolean {
  const role = fileRole(path);
  if (!before || !after || role !== fileRole(from) || isSample(path) || isSnapshot(path)) return false;
  return role === 'source' ? !!syntaxFor(path)?.inlineTests?.test(before) : role !== 'runner-settings';
}

type Surveyed = ReturnType<typeof survey>;

function survey(path: string, source: Source) {
  const scopes = findTests(source);
  const assertions = findAssertions(source);
  const testCode = testCodeMask(path, source);
  const titles = [
    ...scopes,
    ...source
      .find('subtest')
      .filter(({ node }) => holdsFunction(source, node))
      .map((found) => toScope(source, found)),
  ];
  const imports = new Set(source.find('import').map(({ node }) => node));
  const rows = new Set(findRows(source).map(([first]) => first));
  const ends = new Map(scopes.map((scope) => [scope.last, scope]));
  const isTest = (node: Node) => {
    const { first, last } = source.span(node);
    // It may lack its decorators or have a semicolon.
    return [ends.get(last), ends.get(last - 1)].some(
      (scope) => scope && scope.first <= first && first <= scope.nameSpan.first,
    );
  };
  const holdsTests = (node: Node) => testCode.subarray(source.span(node).first, source.span(node).last + 1).includes(1);
  const version: Version = {
    source,
    isIgnored: (node) => imports.has(node) || !holdsTests(node),
    isUnordered: (node) => rows.has(node) || isTest(node) || !!source.syntax.nodes.decorators?.includes(node.type),
  };
  return {
    ...version,
    rows,
    isTest,
    scopes,
    inTitle: mask(
      source,
      titles.map(({ nameSpan }) => nameSpan),
    ),
    inAssertion: mask(source, assertions),
    inMessage: mask(
      source,
      assertions.filter((one) => isFailure(source, one)),
    ),
    uses: Map.groupBy(words(source.tokens), String),
  };
}

const holdsFunction = ({ syntax }: Source, call: Node) =>
  call.children.at(-1)?.children.some(({ type }) => syntax.nodes.functions.includes(type));

const textIn = ({ source }: Surveyed, piece: NodeRange | undefined) =>
  piece ? source.text.slice(piece[0].start, piece[1].end) : '';

function sortEdits(before: Surveyed, after: Surveyed, change: InterfaceChange): TestEdits {
  const imports = judgeImports(before.source, after.source, change);
  const edits: TestEdits = { follows: imports === 'follows', grows: false, alterations: [] };
  if (imports === 'redirects') edits.alterations.push({ from: '', to: '' });
  const comments = ({ source }: Surveyed) => source.comments.map((node) => source.raw(node).slice(2).trim()).join(' ');
  if (before.source.syntax.outputComments?.test(before.source.text) && comments(before) !== comments(after))
    edits.alterations.push(trimCommonWords(comments(before), comments(after)));
  const differences = diffTrees(before, after);
  const newTests = mask(after.source, after.scopes.filter(addedAmong(after, differences)));
  const renames = readRenames(before, after, differences, change);
  const columns = findNewColumns(before, after, differences);
  for (const difference of differences) {
    const { old, fresh, within } = difference;
    const at = before.source.span(old?.[0] ?? within).first;
    const isAdded =
      columns.has(difference) ||
      (!old && fresh && (newTests[after.source.span(...fresh).first] || isHarmless(before, after, fresh)));
    if (
      followsSignature(before, after, difference, change, renames) ||
      followsResult(before, after, difference, change) ||
      followsRename(before, after, difference, renames)
    )
      edits.follows = true;
    else if (isAdded || (old && fresh && before.inTitle[at] && before.inTitle[before.source.span(...old).last]))
      edits.grows = true;
    else {
      const test = before.scopes.findLast(({ kind, first, last }) => kind === 'test' && first <= at && at <= last);
      edits.alterations.push({
        ...describe(before, after, difference),
        test: test && { name: test.name, line: test.line },
      });
    }
  }
  return edits;
}

/** Tells whether a test ends in a piece that was added. Its decorators may be pieces of their own. */
function addedAmong({ source }: Surveyed, differences: Difference[]): (scope: TestScope) => boolean {
  const added = mask(
    source,
    differences.flatMap(({ old, fresh }) => (!old && fresh ? source.span(...fresh) : [])),
  );
  return ({ nameSpan, last }) => added[last] === 1 && added[nameSpan.first] === 1;
}

/** A list that gains or loses an item is shown whole, since the item alone says little. */
function describe(before: Surveyed, after: Surveyed, { old, fresh, within }: Difference): Alteration {
  const list = !old && fresh?.[0].parent;
  const isValue = list && !before.source.syntax.nodes.blocks?.includes(within.type) && listItems(list).length > 1;
  if (isValue) return { from: before.source.raw(within), to: after.source.raw(list) };
  return { from: textIn(before, old), to: textIn(after, fresh) };
}

/** The names that the tests swap one for one, where the code drops the one and declares the other. */
function readRenames(before: Surveyed, after: Surveyed, differences: Difference[], { gone, fresh }: InterfaceChange) {
  const swaps = differences.map((one) => [textIn(before, one.old), textIn(after, one.fresh)] as const);
  const renames = swaps.filter(([from, to]) => gone.has(from) && fresh.has(to));
  return new Map(renames);
}

function followsRename(
  before: Surveyed,
  after: Surveyed,
  { old, fresh }: Difference,
  renames: Map<string, string>,
): boolean {
  const [from, to] = [textIn(before, old), textIn(after, fresh)];
  if (!old || renames.size === 0) return false;
  if (renames.get(from) === to) return true;
  // In a string a name may be a value that the test expects, unless the string is a message or the path of a member.
  const at = before.source.span(...old).first;
  const isName = before.inMessage[at] || (!before.inAssertion[at] && /^["']\w+(\.\w+)+["']$/.test(from));
  return !!isName && from.replace(/\w+/g, (word) => renames.get(word) ?? word) === to;
}

function followsSignature(
  before: Surveyed,
  after: Surveyed,
  { old, fresh, within }: Difference,
  { signatures }: InterfaceChange,
  renames: Map<string, string>,
): boolean {
  const { source } = before;
  const { first } = source.span(within);
  if (source.argumentListAt(first) !== within) return false;
  const callee = source.tokens[first - 1]?.text ?? '';
  const kind = signatures.get(renames.get(callee) ?? callee);
  if (!old || !fresh) return kind === (old ? 'fewer' : 'more') && lengthsDiffer(within, fresh);
  const items = (version: Surveyed, list: Node | undefined) =>
    `${(list ? listItems(list) : []).map((item) => fingerprint(version.source.slice(version.source.span(...item)))).sort()}`;
  return kind === 'reordered' && items(before, within) === items(after, fresh[0].parent);
}

/** Whether an assignment takes a function's new last result, under a name that the test had no use for. */
function followsResult(
  before: Surveyed,
  after: Surveyed,
  { old, fresh, within }: Difference,
  { giveMore }: InterfaceChange,
): boolean {
  const { source } = before;
  if (old?.[0].field !== 'left') return false;
  const [, kept, name = ''] = /^(.*), (\w+)$/.exec(textIn(after, fresh)) ?? [];
  if (kept !== textIn(before, old)) return false;
  const { first, last } = source.span(within);
  const call = source.tokens.slice(first, last).findIndex((_, at) => source.argumentListAt(first + at + 1));
  const test = before.scopes.find((scope) => scope.kind === 'test' && scope.first <= first && last <= scope.last);
  const isUnused = name === '_' || (test !== undefined && !words(source.slice(test)).includes(name));
  return isUnused && call !== -1 && giveMore.has(source.tokens[first + call]?.text ?? '');
}

const lengthsDiffer = (list: Node, added: NodeRange | undefined) =>
  !added?.[0].parent || listItems(added[0].parent).length > listItems(list).length;

/** Whether an added piece leaves the old tests as they are: a row, an assertion, or what only sets a new name. */
function isHarmless(before: Surveyed, after: Surveyed, [node]: NodeRange): boolean {
  const { source } = after;
  if (after.rows.has(node) || after.isTest(node)) return true;
  if (!source.syntax.nodes.blocks?.includes(node.parent?.type ?? '')) return false;
  const span = source.span(node);
  const [name] = declaredNames(source, node).map((one) => source.raw(one));
  const isNew = name !== undefined && name !== '_' && !before.uses.has(name);
  if (isNew && (after.uses.get(name)?.length ?? 0) > 1) return true;
  const tokens = source.slice(span);
  if (tokens.some(({ text }) => /^(return|continue|break)$/.test(text))) return false;
  const targets = tokens.flatMap(({ text }, at) =>
    tokens[at + 1]?.text === '=' ? { text, isMember: tokens[at - 1]?.text === '.' } : [],
  );
  if (targets.length === 0) return after.inAssertion.subarray(span.first, span.last + 1).includes(1);
  const calls = tokens.some((_, at) => source.argumentListAt(span.first + at));
  return !calls && targets.every(({ text, isMember }) => !isMember && /^\w+$/.test(text) && !before.uses.has(text));
}

/** Two texts without the words that both start and end with. */
export function trimCommonWords(from: string, to: string): Alteration {
  const [old, fresh] = [from.split(/\s+/), to.split(/\s+/)];
  const common = (one: string[], other: string[]) =>
    Math.max(
      0,
      one.findIndex((word, at) => word !== other[at] || at === one.length - 1 || at === other.length - 1),
    );
  const start = common(old, fresh);
  const end = common(old.slice(start).reverse(), fresh.slice(start).reverse());
  const middle = (all: string[]) => all.slice(start, all.length - end).join(' ');
  return { from: middle(old), to: middle(fresh) };
}
