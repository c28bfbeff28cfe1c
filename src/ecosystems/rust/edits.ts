import { ancestor, childByField, type Node } from '../../syntax/parser.ts';
import { preamble } from '../../syntax/scopes.ts';
import { isComment, type Source } from '../../syntax/source.ts';
import { afterBrace, blockComment, type Edits, inBraces, isAmong, NO_VALUE, parts } from '../shared/edits.ts';

/** A crate without the standard library still has it in its tests. */
const block = (body: string) =>
  `#[allow(warnings, unused, unused_qualifications, unused_results)] { extern crate std as patchproof; ${body} };`;

/** Code that the compiler may run cannot write a file. */
function isConstant(node: Node, source: Source): boolean {
  const items = ['function_item', 'closure_expression', 'const_item', 'static_item', 'const_block'];
  const item = isAmong(node, ...items) ? node : ancestor(node, (above) => isAmong(above, ...items));
  if (item?.type !== 'function_item') return item?.type !== 'closure_expression';
  return item.children.some((child) => child.type === 'function_modifiers' && /\bconst\b/.test(source.raw(child)));
}

/** Returns a type's default value. Which method is called is settled by whether the type has one. */
function returnDefault(type: string, wrap: (value: string) => string): string {
  return block(
    'struct Of<T>(patchproof::marker::PhantomData<T>); trait Has<T> { fn value(&self) -> T; } trait Lacks<T> { fn value(&self) -> T; } ' +
      'impl<T: patchproof::default::Default> Has<T> for Of<T> { fn value(&self) -> T { T::default() } } ' +
      `impl<'a, T> Lacks<T> for &'a Of<T> { fn value(&self) -> T { patchproof::panic!("${NO_VALUE}") } } ` +
      `if true { return ${wrap(`(&Of::<${type}>(patchproof::marker::PhantomData)).value()`)}; }`,
  );
}

function earlyReturn(fn: Node, source: Source): string {
  const result = childByField(fn, 'return_type');
  if (!result) return 'if true { return; }';
  const type = source.raw(result);
  if (isConstant(fn, source) || /\bimpl\b|^!$/.test(type)) return `if true { panic!("${NO_VALUE}") }`;
  // An alias of another name may take its arguments in any order.
  const value = parts(childByField(result, 'type_arguments')).find(({ type }) => type !== 'lifetime');
  const isPlain = /^((\w+::)*Result)\b/.test(type) && (value || /^(\w+::)*fmt::Result$/.test(type));
  return isPlain
    ? returnDefault(value ? source.raw(value) : '()', (one) => `Ok(${one})`)
    : returnDefault(type, (one) => one);
}

export const edits: Edits = {
  files: /\.rs$/,
  isCompiled: true,
  nodes: {
    functions: ['function_item'],
    values: ['const_item', 'static_item', 'enum_variant'],
    visibility: ['visibility_modifier'],
  },
  isWiring: (node) =>
    isAmong(node, 'use_declaration', 'extern_crate_declaration') ||
    (node.type === 'mod_item' && !childByField(node, 'body')),
  isConditional(fn, source) {
    const hasCondition = (item: Node) => preamble(source, item).some((one) => /^#\[cfg\(/.test(source.raw(one)));
    return hasCondition(fn) || ancestor(fn, hasCondition) !== undefined || /^#!\[cfg\(/m.test(source.text);
  },
  tooling: /(^|\/)(build\.rs$|xtask\/|fuzz\/)/,
  reads: { file: /\b(include_(str|bytes)!|read_to_string|read|open|exists|is_file|metadata)\(/ },

  marker: (_, prefix) => ({
    mark: (n) =>
      block(
        'static PATCHPROOF: patchproof::sync::Once = patchproof::sync::Once::new(); ' +
          `PATCHPROOF.call_once(|| { let _ = patchproof::fs::File::create(${JSON.stringify(prefix + n)}); });`,
      ),
    support: [],
  }),
  before(node, statement, source) {
    const isArm = node.parent?.type === 'match_arm' && node.field === 'value' && node.type !== 'block';
    const isStatement =
      node.parent?.type === 'block' && node.isNamed && !isComment(node) && !/_item$|^label$/.test(node.type);
    if (!(isArm || isStatement) || isConstant(node, source)) return undefined;
    if (isArm) return inBraces(node, statement);
    // A statement in front would take its attributes.
    return preamble(source, node).every(isComment) ? { at: node.start, text: statement } : undefined;
  },
  atEntry: (fn, statement, source) => (isConstant(fn, source) ? undefined : afterBrace(fn, statement)),
  empty: (fn, source) => [afterBrace(fn, earlyReturn(fn, source)) ?? []].flat(),
  comment: blockComment,
};
