import { ancestor, childByField, type Node } from './parser.ts';
import { type Found, isComment, type Source } from './source.ts';
import type { Span } from './tokens.ts';

/** A test, a suite or another named piece of code, from its first decorator to the end of its body. */
export interface Scope extends Span {
  name: string;
  nameSpan: Span;
  /** Of its name. */
  line: number;
}

export interface TestScope extends Scope {
  kind: 'test' | 'suite';
}

const MAX_NAME_TOKENS = 11;
const MAX_NAME_LENGTH = 2000;

/** A file's tests and suites, in order of their start. */
export function findTests(source: Source): TestScope[] {
  const [tests, suites] = [declarations(source, 'test'), declarations(source, 'suite')];
  const hiding = new Set(source.find('private-scope').map(({ node }) => node));
  const isCollected = ({ node }: Found) => {
    const around = hiding.size > 0 && ancestor(node, (above) => hiding.has(above));
    return !around || suites.has(around);
  };
  return [
    ...[...suites.values()].map((found) => ({ ...toScope(source, found), kind: 'suite' as const })),
    ...[...tests.values()].filter(isCollected).map((found) => ({ ...toScope(source, found), kind: 'test' as const })),
  ].sort((a, b) => a.first - b.first);
}

/** The items that a capture names, once each, however many of their decorators it matches. */
export function declarations(source: Source, capture: 'test' | 'suite' | 'test-code'): Map<Node, Found> {
  const items = new Map<Node, Found>();
  let item: Node | undefined;
  for (const found of source.find(capture)) {
    const { node } = found;
    if (item && item.parent === node.parent && item.index >= node.index) continue;
    item = node;
    while (item && isPreamble(source, item)) item = item.parent?.children[item.index + 1];
    if (item) items.set(item, { ...found, node: item });
  }
  return items;
}

/** The decorators and comments in front of an item. */
export function preamble(source: Source, { parent, index }: Node): Node[] {
  const siblings = parent?.children ?? [];
  let first = index;
  while (isPreamble(source, siblings[first - 1])) first--;
  return siblings.slice(first, index);
}

const isPreamble = ({ syntax }: Source, node: Node | undefined) =>
  node !== undefined && (isComment(node) || syntax.nodes.decorators?.includes(node.type));

/** The name is the `@name` capture, or else the node's own name, or else its first argument. */
export function toScope(source: Source, { node, name, end = node }: Found): Scope {
  const title = childByField(node, 'arguments')?.children.find((child) => child.isNamed && !isComment(child));
  const named = name ?? childByField(node, 'name') ?? title;
  const { first, last } = named ? source.span(named) : { first: 0, last: -1 };
  // A long first argument is the test's options or its function.
  const nameSpan = { first, last: last - first < MAX_NAME_TOKENS ? last : first };
  const words = source.slice(nameSpan).map(({ text }) => text);
  return {
    ...source.span(preamble(source, node)[0] ?? node, end),
    name: words.join('').slice(0, MAX_NAME_LENGTH),
    nameSpan,
    line: (named ?? node).line,
  };
}
