import { ancestor, childByField, type Node, walk } from './parser.ts';
import { isComment, type Source } from './source.ts';

/** Neighbouring nodes, from the first to the last. */
export type NodeRange = [Node, Node];

/** A node's children, without punctuation, keywords and comments. */
export const namedChildren = ({ children }: Node): Node[] => children.filter((one) => one.isNamed && !isComment(one));

/** The names that are declared at or below a node: of functions, types, members, variables and parameters. */
export function declaredNames(source: Source, root: Node): Node[] {
  const { binders } = source.syntax.nodes;
  const binds = ({ parent, field }: Node) => binders?.test(`${parent?.type}.${field ?? ''}`);
  const isListed = ({ parent }: Node) => parent?.type === 'expression_list' && binds(parent);
  return [...walk(root)].filter(
    (node) => node.type.includes('identifier') && node.children.length === 0 && (binds(node) || isListed(node)),
  );
}

/** The innermost function around a node. */
export const enclosingFunction = ({ syntax }: Source, node: Node): Node | undefined =>
  ancestor(node, ({ type }) => syntax.nodes.functions.includes(type));

/** A function's own name, or that of the variable or property which holds it. Empty if it has neither. */
export function functionName(source: Source, node: Node): string {
  const holder = node.field === 'value' || node.field === 'right' ? node.parent : undefined;
  const name = childByField(node, 'name') ?? (holder && namedChildren(holder)[0]);
  return (name && source.tokens[source.span(name).last]?.text) ?? '';
}

/** A function's list of parameters, or its only one. */
export const parameterList = (node: Node): Node | undefined =>
  childByField(node, 'parameters') ?? childByField(node, 'parameter');

/** The first and last node of each item between a list's commas. They differ in a macro, whose arguments are not parsed. */
export function listItems({ children }: Node): NodeRange[] {
  const items: NodeRange[] = [];
  let current: NodeRange | undefined;
  for (const child of children.filter((one) => !isComment(one))) {
    if (!child.isNamed && ',()[]{}'.includes(child.type)) current = undefined;
    else if (current) current[1] = child;
    else {
      current = [child, child];
      items.push(current);
    }
  }
  return items;
}
