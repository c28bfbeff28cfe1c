import { parts } from '../../../ecosystems/shared/edits.ts';
import { ancestor, childByField, type Node } from '../../../syntax/parser.ts';
import type { Code, CodeFunction } from './code.ts';
import { normalForm } from './forms.ts';

/** A kind of callback that never has a name, and so is not among its language's functions. */
const CLOSURE = /^(closure|lambda)_expression$/;

/** The statements of a callback. None if its body is one expression. */
export function statementsIn(callback: Node): Node[] {
  const body = childByField(callback, 'body');
  const block = body?.type === 'async_block' ? body.children.at(-1) : body;
  return block?.type.endsWith('block')
    ? parts(block).flatMap((one) => (one.type === 'statement_list' ? parts(one) : one))
    : [];
}

/**
 * The changed callbacks of a function that a test must enter, since to register a handler shows nothing about it. They
 * are those with several statements, and any around which the function is the same as an `old` namesake.
 */
export function changedCallbacks(code: Code, fn: CodeFunction, before: Code | undefined, old: CodeFunction[]): Node[] {
  const now = split(code, fn);
  if (now.callbacks.length === 0) return [];
  const then = before ? old.map((one) => split(before, one)) : [];
  const known = new Set(then.flatMap(({ callbacks }) => callbacks.map(({ form }) => form())));
  const isShellSame = then.some(({ shell }) => shell() === now.shell());
  const changed = new Set(now.callbacks.flatMap(({ node, form }) => (known.has(form()) ? [] : node)));
  const isOnlyChange = (node: Node) => isShellSame && !ancestor(node, (above) => changed.has(above));
  return [...changed].filter((node) => statementsIn(node).length > 1 || isOnlyChange(node));
}

/** A function's callbacks at any depth, and the form of it and of each without the callbacks that they hold. */
function split(code: Code, { node: own, whole }: CodeFunction) {
  const named = new Set(code.functions.map(({ node }) => node));
  const isInner = (node: Node) => node !== own && (code.isFunction(node) || CLOSURE.test(node.type));
  const form = (root: Node) => () => normalForm(code, root, { skips: isInner });
  const inner = [...code.walk(own, (node) => node === own || !named.has(node))].filter(isInner);
  return {
    shell: form(whole),
    callbacks: inner.filter((node) => !named.has(node)).map((node) => ({ node, form: form(node) })),
  };
}
