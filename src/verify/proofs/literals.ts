import type { Node } from '../../syntax/parser.ts';
import type { Code } from './change/code.ts';

/** What kind of literal a node is, in any grammar. Characters and strings that hold code are none. */
export function literalKind({ source }: Code, node: Node): 'number' | 'boolean' | 'string' | 'pattern' | undefined {
  if (!node.isNamed) return undefined;
  const { strings, interpolations = [] } = source.syntax.nodes;
  if (/^(true|false|boolean_literal)$/.test(node.type)) return 'boolean';
  if (node.type === 'regex') return 'pattern';
  if (/^(number|integer|float)$|(int|integer|float|floating_point|number)_literal$/.test(node.type)) return 'number';
  const isPlain =
    strings.includes(node.type) &&
    node.type.includes('string') &&
    !node.children.some(({ type }) => interpolations.includes(type));
  return isPlain && /^\w*#*["'`]/.test(source.raw(node)) ? 'string' : undefined;
}

/** A literal of the same type and another value: zero, empty or the opposite, or else the smallest step from those. */
export function otherLiteral(code: Code, node: Node): string | undefined {
  const text = code.source.raw(node);
  switch (literalKind(code, node)) {
    case 'boolean':
      return { true: 'false', false: 'true', True: 'False', False: 'True' }[text];
    case 'pattern':
      return '/[^\\s\\S]/';
    case 'number': {
      const [, digits = '', suffix = ''] =
        /^(0[xX][\da-fA-F_]+|0[bBoO][\d_]+|[\d_.]+(?:[eE][+-]?\d+)?)(\w*)$/.exec(text) ?? [];
      const value = Number(digits.replaceAll('_', '')) === 0 ? '1' : '0';
      return digits ? value + (/^[\d_]*[.eE]/.test(digits) ? '.0' : '') + suffix : undefined;
    }
    case 'string': {
      const prefix = /^[bB]/.test(text) ? 'b' : '';
      return /^\w*#*(["'`])\1+#*$/.test(text) ? `${prefix}"x"` : `${prefix}""`;
    }
    default:
      return undefined;
  }
}
