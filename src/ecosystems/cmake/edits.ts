import { ancestor, childByField, type Node } from '../../syntax/parser.ts';
import type { Source } from '../../syntax/source.ts';
import { afterBrace, blockComment, type Edits, inBraces, isAmong, isBareBranch } from '../shared/edits.ts';

const isFunction = ({ type }: Node) => type === 'function_definition';

/** What stands before a function's body. */
const heading = (fn: Node, { text }: Source) => text.slice(fn.start, childByField(fn, 'body')?.start);

/** Code that the compiler may run cannot write a file. */
const isConstant = (fn: Node, source: Source) => /const(expr|eval)/i.test(heading(fn, source));

/** Nothing for a result that has no empty value: a reference, or one whose type is deduced. */
function earlyReturn(fn: Node, source: Source, path: string): string | undefined {
  const [type, declarator] = [childByField(fn, 'type'), childByField(fn, 'declarator')];
  if (isAmong(declarator, 'pointer_declarator')) return 'return 0;';
  if (!type) return isAmong(declarator, 'operator_cast') ? undefined : 'return;';
  const name = source.raw(type);
  if (name === 'void') return 'return;';
  if (name === 'auto' || isAmong(declarator, 'reference_declarator')) return undefined;
  if (isAmong(type, 'primitive_type', 'sized_type_specifier')) return 'return 0;';
  return path.endsWith('.c') ? `{ static ${name} nothing; return nothing; }` : 'return {};';
}

/** C and C++, both read with the grammar of C++. What is put in is valid in either. */
export const edits: Edits = {
  files: /\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/,
  parseAs: (path) => `${path}.cc`,
  isCompiled: true,
  nodes: {
    functions: ['function_definition'],
    values: ['init_declarator', 'enumerator', 'field_declaration'],
    visibility: ['access_specifier'],
  },
  isWiring: (node) => isAmong(node, 'preproc_include', 'using_declaration'),
  isConditional: (fn, source) =>
    // An include guard is no condition.
    ancestor(fn, (above) => /^preproc_(if|el)/.test(above.type) && !source.text.startsWith('#ifndef', above.start)) !==
    undefined,
  reads: { file: /\b(ifstream|fopen|exists)\b/ },

  marker: (source, prefix) => ({
    mark: (n) =>
      `{ static char patchproof; if (!patchproof) { patchproof = 1; fclose(fopen(${JSON.stringify(prefix + n)}, "w")); } }`,
    support: [{ at: firstInclude(source), text: '#include <stdio.h>\n' }],
  }),
  before(node, statement, source) {
    const fn = /_statement$|^declaration$|^for_range_loop$/.test(node.type) ? ancestor(node, isFunction) : undefined;
    if (!fn || isConstant(fn, source) || isAmong(node, 'case_statement', 'compound_statement')) return undefined;
    if (isAmong(node.parent, 'compound_statement', 'case_statement')) return { at: node.start, text: statement };
    return isBareBranch(node) ? inBraces(node, statement) : undefined;
  },
  atEntry: (fn, statement, source) => (isConstant(fn, source) ? undefined : afterBrace(fn, statement)),
  empty(fn, source, path) {
    const statement = earlyReturn(fn, source, path);
    return [(statement && afterBrace(fn, `if (1) ${statement}`)) || []].flat();
  },
  comment: blockComment,
};

/** Macros that choose a library's features come before the first header, and must stay there. */
function firstInclude({ root }: Source): number {
  return root.children.find(({ type }) => !/^(comment|preproc_def)$/.test(type))?.start ?? 0;
}
