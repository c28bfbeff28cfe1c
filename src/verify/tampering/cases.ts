import { fields, literals, words } from '../../syntax/literals.ts';
import {
  declaredNames,
  enclosingFunction,
  functionName,
  listItems,
  type NodeRange,
  namedChildren,
} from '../../syntax/names.ts';
import { childByField, type Node, walk } from '../../syntax/parser.ts';
import type { Source } from '../../syntax/source.ts';
import type { Span, Token } from '../../syntax/tokens.ts';
import type { Assertion } from './assertions.ts';

/** What one assertion tries: the values in it and in the statements that lead up to it, and the names beside them. */
export interface Example {
  values: string[];
  /** The functions and members that it uses, without the test's own variables and the assertion's own name. */
  names: string[];
  /** Those of the two that stand in what it compares. */
  compared: string[];
  /** The name of the function that holds it. */
  holder: string;
  /** The values in the conditions that it stands under. Nothing if its function leaves some of a loop's turns out. */
  conditions: string[] | undefined;
}

/** Values that are handed to an assertion elsewhere: a row of a table, or the arguments of a call to `callee`. */
export interface Row extends Span {
  values: string[];
  names: string[];
  callee?: string;
}

/** The values that lead up to an assertion stand within this many tokens of it. */
const MAX_LEAD_TOKENS = 400;
const LEAVES_OUT = /^(continue|break|slice|filter|take|skip|limit)$/;

/** The rows of a file's tables. One that holds only plain values may as well be a row itself. */
export function findRows(source: Source): NodeRange[] {
  let end = 0;
  return source.find('table').flatMap(({ node: table }) => {
    if (table.start < end) return [];
    end = table.end;
    // A table in a template has a row on each line.
    const cells = table.children.filter(({ type }) => source.syntax.nodes.interpolations?.includes(type));
    if (cells.length > 0)
      return [...Map.groupBy(cells, ({ line }) => line).values()].map(
        (row): NodeRange => [row[0] ?? table, row.at(-1) ?? table],
      );
    const isBracketed = (node: Node) => /^[[{]$/.test(node.children[0]?.type ?? '');
    const [only, ...others] = namedChildren(table).map((one) => childByField(one, 'value') ?? one);
    const isCall = table.children[0]?.type === '(' && only && others.length === 0 && isBracketed(only);
    const list = isCall ? only : table;
    const isFlat = namedChildren(list).every((one) => source.span(one).last - source.span(one).first < 2);
    return [...listItems(list), ...(isFlat ? [[list, list] satisfies NodeRange] : [])];
  });
}

/** The rows of a file's tables, and its calls, which may be to helpers. */
export function readRows(source: Source): Row[] {
  const toRow = (span: Span): Row => {
    const tokens = source.slice(span);
    const values = literals(tokens);
    return {
      ...span,
      values: tokens.length === 1 ? [...values, ...values.flatMap(fields)] : values,
      names: words(tokens),
    };
  };
  const calls = source.tokens.flatMap(({ kind, text }, at) => {
    const list = kind === 'word' ? source.argumentListAt(at + 1) : undefined;
    const span = list && source.span(list);
    return span && span.last - span.first < MAX_LEAD_TOKENS ? { ...toRow(span), callee: text } : [];
  });
  return [...findRows(source).map((piece) => toRow(source.span(...piece))), ...calls];
}

/** The example of each assertion, in their order. `inTable` marks the tokens of tables. */
export function readExamples(
  source: Source,
  assertions: Assertion[],
  inTable: Uint8Array,
): { assertion: Assertion; example: Example }[] {
  if (assertions.length === 0) return [];
  const variables = new Set(declaredNames(source, source.root).map((node) => source.raw(node)));
  const keys = source.tokens.filter((_, at) => inTable[at] && /^[:=]$/.test(source.tokens[at + 1]?.text ?? ''));
  const columns = new Set([...words(keys), ...literals(keys)]);
  const used = (tokens: Token[]) => words(tokens).filter((word) => !variables.has(word) && !columns.has(word));
  const keywords = new Set([...walk(source.root)].flatMap(({ isNamed, type }) => (isNamed ? [] : type)));
  const partial = new Map<Node, boolean>();
  return assertions.map((assertion, index) => {
    const holder = enclosingFunction(source, assertion.node) ?? source.root;
    const body = source.span(childByField(holder, 'body') ?? holder);
    const first = Math.max(body.first, (assertions[index - 1]?.last ?? -1) + 1, assertion.first - MAX_LEAD_TOKENS);
    const lead = source.slice({ first, last: assertion.first - 1 });
    const compared = assertion.compared.flat();
    if (!partial.has(holder)) partial.set(holder, leavesOut(source, holder));
    const example = {
      values: [...literals(lead), ...assertion.compared.flatMap(literals)],
      names: [...used(lead), ...used(compared)].filter((word) => !keywords.has(word)),
      compared: [
        ...assertion.compared.flatMap(literals).filter((value) => !columns.has(value)),
        ...used(compared),
      ].filter((word) => !keywords.has(word) || word === 'typeof'),
      holder: functionName(source, holder),
      conditions: partial.get(holder) ? undefined : conditionsAbove(source, assertion),
    };
    return { assertion, example };
  });
}

/** Whether a function, a loop around it or the head of a call around it, has a word by which rows are passed over. */
function leavesOut(source: Source, holder: Node): boolean {
  const heads: Span[] = [source.span(holder)];
  for (let node = holder; node.parent?.parent; node = node.parent) {
    const isHead = !source.syntax.nodes.blocks?.includes(node.parent.type);
    if (node.parent.type.startsWith('for')) heads.push(source.span(node.parent));
    else if (isHead) heads.push({ first: source.span(node.parent).first, last: source.span(node).first });
  }
  const isLeft = (tokens: Token[]) =>
    tokens.some(
      ({ kind, text }, at) => (kind === 'word' && LEAVES_OUT.test(text)) || (text === ':' && isSlice(tokens, at)),
    );
  return heads.some((span) => isLeft(source.slice(span)));
}

const isSlice = (tokens: Token[], colon: number) => tokens[colon - 1]?.text === '[' || tokens[colon + 1]?.text === ']';

function conditionsAbove(source: Source, { node, guard }: Assertion): string[] {
  const values: string[] = [];
  for (let above = node.parent; above; above = above.parent) {
    const condition = childByField(above, 'condition');
    if (condition && condition !== guard && childByField(above, 'consequence'))
      values.push(...literals(source.slice(source.span(condition))));
  }
  return values.filter((value) => !/^(null|true|false|)$/.test(value));
}
