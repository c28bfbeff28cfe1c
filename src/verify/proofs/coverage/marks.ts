import { type Insertion, parts } from '../../../ecosystems/shared/edits.ts';
import { ancestor, childByField, type Node, walk } from '../../../syntax/parser.ts';
import { statementsIn } from '../change/callbacks.ts';
import { type Code, isError } from '../change/code.ts';
import type { ChangedCode, ChangedFunction } from '../change/compare.ts';
import { isForAnotherPlatform } from '../change/file-kinds.ts';
import { insert } from '../change/insert.ts';

/** The mark that an interpreted file reaches when it is loaded. */
export const LOADED = 0;

/** Where the marks go in one file, and what each shows. */
export interface MarkedFile {
  code: Code;
  /** Mark `n` is at `sites[n - 1]`: a statement or a function. Outer ones come first. */
  sites: Node[];
  /** The mark that shows each changed line to have run. */
  lines: Map<number, number>;
  /** Those that some test must run. One that cannot be marked has no mark. */
  functions: { fn: ChangedFunction; mark: number | undefined; isConditional: boolean }[];
}

const PLATFORM_TEST = /\b(platform|os\.name|GOOS|is_?windows)\b|\b(win32|windows|darwin)\b/i;

/** Chooses the marks for a file: one in each changed function, and one before the statement on each changed line. */
export function planMarks({ code, functions, items }: ChangedCode, changed: Set<number>): MarkedFile {
  const { edits, source } = code;
  const canEnter = (fn: Node) => edits.atEntry(fn, '', source) !== undefined;
  /** Where the mark goes that shows a function or a callback to have been entered. */
  const entrance = (node: Node) => {
    if (code.isFunction(node)) return canEnter(node) ? node : undefined;
    return statementsIn(node).find((statement) => edits.before(statement, '', source));
  };
  const errors = [...walk(source.root)].filter(isError);
  const damaged = new Set(errors.map((error) => code.unitAround(error)));
  const touches = (node: Node) => [...changed].some((line) => node.line <= line && line <= code.lastLine(node));
  // Changed code that the grammar cannot read may hold any function.
  const unreadable = items.filter((item) => errors.some((error) => code.unitAround(error) === item && touches(error)));
  const needed = [
    ...functions
      .filter((fn) => !(fn.isNew && isHollow(code, fn)))
      .flatMap((fn) => [fn, ...fn.callbacks.filter(entrance).map((node) => ({ ...fn, node, name: undefined }))]),
    ...unreadable.map((node) => ({ node, whole: node, name: undefined, isNew: false, callbacks: [] })),
  ];
  const markable = needed.filter(({ node, whole }) => !damaged.has(whole) && entrance(node));
  const units = new Set([...markable.map(({ whole }) => whole), ...items.filter((item) => !damaged.has(item))]);

  const owners = new Map<number, Node | undefined>();
  for (const { node } of markable)
    if (changed.has(node.line) && !owners.has(node.line)) owners.set(node.line, entrance(node));
  for (const token of code.walk(source.root, (node) => !code.isType(node) && !code.isWiring(node))) {
    const saysSomething =
      token.children.length === 0 && (token.isNamed || /^(return|break|continue|pass)$/.test(token.type));
    if (!saysSomething || !changed.has(token.line) || owners.has(token.line) || !units.has(code.unitAround(token)))
      continue;
    let site: Node | undefined = token;
    while (
      site &&
      !code.functionAt(site) &&
      !(code.isFunction(site) && canEnter(site)) &&
      !edits.before(site, '', source)
    )
      site = site.parent;
    if (site || !edits.isCompiled) owners.set(token.line, site && (code.functionAt(site)?.node ?? site));
  }

  const sites = [...new Set([...markable.map(({ node }) => entrance(node)), ...owners.values()])]
    .filter((site) => site !== undefined)
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const numbers = new Map(sites.map((site, at) => [site, at + 1]));
  const isUnderPlatformTest = (fn: Node) =>
    ancestor(
      fn,
      (above) =>
        above.type.startsWith('if') &&
        PLATFORM_TEST.test(source.raw(childByField(above, 'condition') ?? fn).slice(0, 200)),
    ) !== undefined;
  return {
    code,
    sites,
    lines: new Map([...owners].map(([line, site]) => [line, (site && numbers.get(site)) ?? LOADED])),
    functions: needed.map((fn) => ({
      fn,
      mark: markable.includes(fn) ? numbers.get(entrance(fn.node) ?? fn.node) : undefined,
      isConditional:
        isForAnotherPlatform(code.path) ||
        isUnderPlatformTest(fn.node) ||
        (edits.isConditional?.(fn.node, source) ?? false),
    })),
  };
}

/** Whether a function has nothing to run, as an abstract method has not. */
function isHollow({ edits, source, isLeftOut }: Code, { node }: ChangedFunction): boolean {
  const body = childByField(node, 'body');
  const isBlock = !body || /block$|_body$|^(compound|body)_statement$/.test(body.type);
  return isBlock && parts(body).every((one) => isLeftOut(one) || edits.isPlaceholder?.(one, source));
}

/** The name of the file that a mark creates. */
export const hitName = (id: number, mark: number | ''): string => `${id}-${mark}`;

/** A file's text with its marks, which leave their files in `folder`. `id` is its number among the marked files. */
export function markedText({ code, sites }: Pick<MarkedFile, 'code' | 'sites'>, folder: string, id: number): string {
  const { edits, source } = code;
  const { mark, support } = edits.marker(source, `${folder}/${hitName(id, '')}`, id, sites.length + 1);
  const marks = sites.flatMap(
    (site, at): Insertion | [] =>
      (code.isFunction(site) ? edits.atEntry(site, mark(at + 1), source) : edits.before(site, mark(at + 1), source)) ??
      [],
  );
  return insert(source.text, [...support, ...marks]);
}
