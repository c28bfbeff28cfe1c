import { posix } from 'node:path';
import { fileRole } from '../../../policy/file-roles.ts';
import type { Node } from '../../../syntax/parser.ts';
import type { ChangedFile } from '../../../text/lines.ts';
import { changedCallbacks } from './callbacks.ts';
import { Code, type CodeFunction, declares, isIdentifier } from './code.ts';
import { changesOnlyComments, fileKind } from './file-kinds.ts';
import { movableForm, normalForm } from './forms.ts';

/** The syntax trees of a whole change are in memory at once, at about 200 times the size of their text. */
const MAX_CODE_BYTES = 1_500_000;

/** A function that does something other than any did on the base. */
export interface ChangedFunction extends CodeFunction {
  /** Whether the base had none of its name in this file. */
  isNew: boolean;
  /** The changed callbacks within it that a test must enter too, such as a route's handler. */
  callbacks: Node[];
}

/** A file of code on head, with the parts of it that are neither as they were nor merely moved or renamed. */
export interface ChangedCode {
  code: Code;
  functions: ChangedFunction[];
  items: Node[];
}

/** What a change does to the program, as opposed to its text. Tests and their helpers are no part of it. */
export interface CodeChange {
  files: ChangedCode[];
  /** Files whose change cannot alter what the program does: prose, comments and layout. */
  inert: Set<string>;
  /** Files of code that could not be read, for their language or their size. */
  unread: string[];
  /** Names that a file declares on head and did not on the base: `outer` outside functions, `inner` within them. */
  added: { outer: Set<string>; inner: Set<string> };
  /** Whether any code is the same as before but for its place, its names or who may use it. */
  movesCode: boolean;
  /** Whether it declares a new type or value, as opposed to a function. */
  addsDeclarations: boolean;
  /** Whether it alters a type or a declaration that was there, outside any function's body. */
  altersDeclarations: boolean;
}

interface Versions {
  file: ChangedFile;
  before: Code | undefined;
  after: Code | undefined;
}

/** A function or an item, in one version of a file. */
interface Unit {
  code: Code;
  node: Node;
}

/** Compares the syntax trees on the two sides of a whole change. The grammars must be loaded. */
export function compareCode(changed: ChangedFile[]): CodeChange {
  const own = changed.filter(({ path }) => fileRole(path) === 'source');
  const inert = new Set(
    own.filter((file) => fileKind(file) === 'prose' || changesOnlyComments(file)).map(({ path }) => path),
  );
  const { versions, unread } = parseAll(own.filter(({ path }) => !inert.has(path)));
  for (const { file, before, after } of versions) {
    const isSame =
      before &&
      after &&
      file.status === 'modified' &&
      file.before !== file.after &&
      wholeForm(before) === wholeForm(after);
    if (isSame) inert.add(file.path);
  }
  const live = versions.filter(({ file }) => !inert.has(file.path));
  const [before, after] = [live.flatMap((one) => one.before ?? []), live.flatMap((one) => one.after ?? [])];
  const renamed = renamedNames(before, after);
  const [oldUnits, newUnits] = [before.flatMap(units), after.flatMap(units)];
  const rewritten = unmatched(
    newUnits,
    oldUnits,
    ({ code, node }) =>
      `${code.path}\0${code.functionAt(node)?.name}\0${normalForm(code, node, { skips: (one) => code.functionAt(one) !== undefined })}`,
  );
  const beyond = (types: Parameters<typeof movableForm>[3]) =>
    unmatched(newUnits, oldUnits, ({ code, node }, name) =>
      movableForm(code, node, name ? new Set([...renamed, name]) : renamed, types),
    );
  const [altered, behaving] = [beyond('with types'), beyond('without types')];

  const added = { outer: new Set<string>(), inner: new Set<string>() };
  const files = live.flatMap(({ before, after: code }) => {
    if (!code) return [];
    const known = before?.path === code.path ? declaredNames(before) : undefined;
    const names = declaredNames(code);
    for (const name of names.outer) if (!known?.outer.has(name)) added.outer.add(name);
    for (const name of names.inner) if (!known?.inner.has(name)) added.inner.add(name);
    const functions = code.functions.filter(({ whole }) => behaving.has(whole) && altered.has(whole));
    const describe = (fn: CodeFunction) => {
      const old = before?.functions.filter(({ name }) => name === fn.name) ?? [];
      return { ...fn, isNew: old.length === 0, callbacks: changedCallbacks(code, fn, before, old) };
    };
    return {
      code,
      functions: functions.map(describe),
      items: code.items.filter((item) => altered.has(item)),
    };
  });
  // An item that names a function, or keeps a function's old name as an alias, declares nothing of its own.
  const functionNames = new Set(
    [...before, ...after].flatMap(({ functions }) => functions.flatMap(({ name }) => name ?? [])),
  );
  const declared = files
    .flatMap(({ code, items }) => items.map((item) => code.declaredIn(item)[0] ?? ''))
    .filter((name) => !functionNames.has(name));
  const isRetyped = ({ code, node }: Unit) => code.functionAt(node) && altered.has(node) && !behaving.has(node);
  return {
    files,
    inert,
    unread,
    added,
    movesCode: [...rewritten].some((node) => !altered.has(node)),
    addsDeclarations: declared.some((name) => added.outer.has(name)),
    altersDeclarations: declared.some((name) => !added.outer.has(name)) || newUnits.some(isRetyped),
  };
}

const wholeForm = (code: Code) => normalForm(code, code.source.root);

/** The smallest files first, so that one huge file does not keep the others from being read. */
function parseAll(files: ChangedFile[]): { versions: Versions[]; unread: string[] } {
  const size = ({ before, after }: ChangedFile) => before.length + after.length;
  const versions: Versions[] = [];
  const unread = files.filter((file) => fileKind(file) === 'other code').map(({ path }) => path);
  let room = MAX_CODE_BYTES;
  for (const file of files.filter((one) => fileKind(one) === 'code').sort((a, b) => size(a) - size(b))) {
    room -= size(file);
    const before = room >= 0 && file.status !== 'added' ? Code.parse(file.from ?? file.path, file.before) : undefined;
    const after = room >= 0 && file.status !== 'deleted' ? Code.parse(file.path, file.after) : undefined;
    if (after || file.status === 'deleted') versions.push({ file, before, after });
    else unread.push(file.path);
  }
  return { versions: versions.sort((a, b) => (a.file.path < b.file.path ? -1 : 1)), unread };
}

function units(code: Code): Unit[] {
  return [...code.functions.map(({ whole }) => whole), ...code.items].map((node) => ({ code, node }));
}

/**
 * Those of `now` that are left when each of `then` has cancelled one of the same form, in its own file if it can. A function
 * that finds none tries again with its name overlooked, since that name may live on in an alias or a wrapper.
 */
function unmatched(now: Unit[], then: Unit[], toForm: (unit: Unit, overlooked?: string) => string): Set<Node> {
  let spare = Map.groupBy(then, (unit) => toForm(unit));
  const take = (form: string, fits: (unit: Unit) => boolean) => {
    const at = spare.get(form)?.findIndex(fits) ?? -1;
    return at >= 0 && spare.get(form)?.splice(at, 1) !== undefined;
  };
  const name = ({ code, node }: Unit) => `${code.path}\0${code.functionAt(node)?.name}`;
  const left = now
    .map((unit) => ({ unit, form: toForm(unit) }))
    .filter(({ unit, form }) => form !== '' && !take(form, (other) => name(other) === name(unit)))
    .filter(({ form }) => !take(form, () => true));
  spare = Map.groupBy([...spare.values()].flat(), (unit) => toForm(unit, unit.code.functionAt(unit.node)?.name));
  return new Set(left.filter(({ form }) => !take(form, () => true)).map(({ unit }) => unit.node));
}

function declaredNames(code: Code): CodeChange['added'] {
  const outer = [
    ...code.items.flatMap((item) => code.declaredIn(item)),
    ...code.functions.flatMap(({ name }) => name ?? []),
  ];
  return { outer: new Set(outer), inner: new Set(code.functions.flatMap(({ whole }) => code.declaredIn(whole))) };
}

/**
 * The names that only one side declares, those of files and their folders included. A variable counts only if the other
 * side does not use its name at all, and it is not also a member of something else, as `min` is of `Math`.
 */
function renamedNames(before: Code[], after: Code[]): Set<string> {
  const summarise = (side: Code[]) => {
    const names = side.map(declaredNames);
    const identifiers = side.flatMap((code) =>
      [...code.walk(code.source.root)].filter(isIdentifier).map((node) => ({ node, name: code.source.raw(node) })),
    );
    const members = identifiers.filter(({ node }) => /^(property|attribute|field)$/.test(node.field ?? ''));
    const foreign = new Set(members.map(({ name }) => name));
    for (const { node, name } of members) if (declares(node)) foreign.delete(name);
    return {
      outer: new Set(names.flatMap(({ outer }) => [...outer])),
      places: new Set(side.flatMap(({ path }) => [posix.parse(path).name, posix.basename(posix.dirname(path))])),
      variables: names.flatMap(({ inner }) => [...inner]).filter((name) => !foreign.has(name)),
      used: new Set(identifiers.map(({ name }) => name)),
    };
  };
  const [then, now] = [summarise(before), summarise(after)];
  const onlyIn = (one: typeof now, other: typeof now) => [
    ...[...one.outer].filter((name) => !other.outer.has(name)),
    ...[...one.places].filter((name) => !other.places.has(name)),
    ...one.variables.filter((name) => !other.used.has(name)),
  ];
  return new Set([...onlyIn(then, now), ...onlyIn(now, then)]);
}
