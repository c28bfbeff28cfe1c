import type { Node } from '../../../syntax/parser.ts';
import { type Code, isError, isIdentifier } from './code.ts';

/** What a form overlooks, beyond comments, layout, quotes and needless parentheses. */
interface Overlooked {
  /** Whether a node, with all below it, is left out. */
  skips?(node: Node): boolean;
  /** Whether an identifier counts only by where else it occurs, and not by its spelling. */
  renames?(name: string, node: Node): boolean;
  /** A name that is overlooked as a word of a message, too. */
  quotedName?: string | undefined;
}

const NOISE = /^([,;()\\]|line_continuation|empty_statement)$/;
const QUOTED = /^([a-zA-Z]{0,3})("""|'''|["'])(.*)\2$/s;

/** A syntax tree as text, equal for two trees that differ only in what it overlooks. */
export function normalForm(code: Code, root: Node, { skips, renames, quotedName }: Overlooked = {}): string {
  const { source } = code;
  const { strings, interpolations = [] } = source.syntax.nodes;
  const numbers = new Map<string, number>();
  const write = (node: Node): string => {
    if (isError(node)) return `(error ${source.raw(node)})`;
    if (node !== root && (code.isLeftOut(node) || NOISE.test(node.type) || skips?.(node))) return '';
    if (node.isNamed && strings.includes(node.type)) {
      const inner = node.children.filter(({ type }) => interpolations.includes(type));
      const ends = [...inner.map(({ start }) => start), node.end];
      const outer = ends.map((end, at) => source.text.slice(inner[at - 1]?.end ?? node.start, end)).join('\0');
      const plain = outer.replace(QUOTED, '$1"$3"').replace(/\\(['"])/g, '$1');
      const text = plain.includes(' ') ? plain.replace(/\w+/g, (word) => (word === quotedName ? '#' : word)) : plain;
      return JSON.stringify(text) + inner.map(write).join('');
    }
    if (node.children.length === 0) {
      const text = source.raw(node).trim().replace(/\s+/g, ' ');
      if (!isIdentifier(node) || !renames?.(text, node)) return text && `${text} `;
      // A function may be renamed to the name of a member that it uses.
      const key = node.parent?.children[node.index - 1]?.type === '.' ? `.${text}` : text;
      if (!numbers.has(key)) numbers.set(key, numbers.size);
      return `#${numbers.get(key)} `;
    }
    const inner = node.children.map(write).filter(Boolean);
    // Parentheses show in the tree's shape, and so need no node of their own. Nor does a wrapper that only exports.
    const isWrapper =
      inner.length === 0 || (inner.length === 1 && /^parenthesized_|^export_|^modifiers$|parameters?$/.test(node.type));
    return isWrapper ? inner.join('') : `(${node.type.replace(/^typed_/, '')} ${inner.join('')})`;
  };
  return write(root);
}

/**
 * The form of a function or an item by which it is known on the other side of a change, wherever it has moved to and
 * whatever it, its variables and the `renamed` things are called. Functions within it are not part of it.
 */
export function movableForm(
  code: Code,
  unit: Node,
  renamed: Set<string>,
  types: 'with types' | 'without types',
): string {
  const locals = new Set(code.functionAt(unit) ? code.declaredIn(unit) : []);
  const ownName = code.functionAt(unit)?.name ?? '';
  locals.delete(ownName);
  const isVariable = ({ type, field, parent }: Node) =>
    type === 'identifier' &&
    !/^(attribute|field|method)$/.test(field ?? '') &&
    !(field === 'name' && /argument|invocation|scoped/.test(parent?.type ?? ''));
  return normalForm(code, unit, {
    skips: (node) =>
      code.functionAt(node) !== undefined ||
      code.edits.nodes.visibility?.includes(node.type) ||
      (!code.functionAt(unit) && code.isWiring(node)) ||
      (types === 'without types' && (code.isType(node) || introducesType(code, node))),
    renames: (name, node) => renamed.has(name) || (locals.has(name) && isVariable(node)),
    quotedName: renamed.has(ownName) ? ownName : undefined,
  });
}

/** Whether a node is the mark in front of an annotation. */
function introducesType(code: Code, { isNamed, parent, index }: Node): boolean {
  const next = parent?.children[index + 1];
  return !isNamed && next !== undefined && next.type === 'type' && code.isType(next);
}
