import { childByField, type Node, walk } from '../../syntax/parser.ts';
import type { Source } from '../../syntax/source.ts';
import { blockComment, type Edits, type Insertion, inBraces, isAmong, isBareBranch, parts } from '../shared/edits.ts';

const FUNCTIONS = [
  'arrow_function',
  'function_expression',
  'function_declaration',
  'generator_function',
  'generator_function_declaration',
  'method_definition',
];
const STATEMENT =
  /^((expression|if|for|for_in|while|do|try|switch|return|throw|break|continue|labeled)_statement|(lexical|variable)_declaration)$/;
const REQUIRE = /^(const|let|var)\b[^=]*=\s*require\([^()]*\)[\w.]*;?$/;
const EXPORT =
  /^((module\.)?exports(\.\w+)?\s*=|export default)\s*(\{[\w$\s,]*\}|[a-zA-Z_$][\w$]*(?<!true|false|null));?$/;

const isDirective = (node: Node) => node.type === 'expression_statement' && isAmong(node.children[0], 'string');
const callsSuper = (node: Node) =>
  node.type === 'expression_statement' && isAmong(node.children[0]?.children[0], 'super');

/** Valid as JavaScript and as strict TypeScript, in a module or a script, and out of reach of a runner's module mocks. */
const recorder = (name: string, prefix: string) => `
function ${name}(n = 0) {
  const seen = Object(${name}), host = Object(globalThis).process;
  if (seen[n]) return;
  try {
    if (!seen.touch) {
      const fs = host.getBuiltinModule ? host.getBuiltinModule('fs') : host.binding('fs');
      const open = fs.openSync || fs.open, close = fs.closeSync || fs.close;
      seen.touch = host.getBuiltinModule
        ? (path = '') => close(open(path, 'w'))
        : (path = '') => close(open(path, host.binding('constants').fs.O_CREAT, 420, undefined, {}), undefined, {});
    }
    seen.touch(${JSON.stringify(prefix)} + n);
    seen[n] = true;
  } catch (_) {}
}
`;

function atEntry(fn: Node, statement: string): Insertion | undefined {
  const body = childByField(fn, 'body');
  if (!body) return undefined;
  if (body.type !== 'statement_block')
    return { at: body.start, text: `{${statement}return `, close: { at: body.end, text: '}' } };
  const statements = parts(body);
  const last = statements.find(callsSuper) ?? statements.find((node, at) => at === 0 && isDirective(node));
  return last ? { at: last.end, text: `;${statement}` } : { at: body.start + 1, text: statement };
}

/** TypeScript wants a value wherever the function's other paths give one, and none elsewhere. */
function returnsValue(fn: Node, source: Source): boolean {
  const [body = fn, declared] = [childByField(fn, 'body'), childByField(fn, 'return_type')];
  if (declared) return !/^:\s*(void|Promise<void>|asserts .*)$/.test(source.raw(declared));
  const own = [...walk(body, ({ type }) => !FUNCTIONS.includes(type))];
  return (
    body.type !== 'statement_block' || own.some((node) => node.type === 'return_statement' && parts(node).length > 0)
  );
}

export const edits: Edits = {
  files: /\.[cm]?[jt]sx?$/,
  nodes: {
    functions: FUNCTIONS,
    values: [
      'variable_declarator',
      'assignment_expression',
      'public_field_definition',
      'field_definition',
      'enum_assignment',
      'export_statement',
    ],
    visibility: ['export', 'accessibility_modifier'],
    types: [
      'type_annotation',
      'type_predicate_annotation',
      'type_arguments',
      'type_parameters',
      'type_alias_declaration',
      'interface_declaration',
      'ambient_declaration',
      'function_signature',
      'method_signature',
      'abstract_method_signature',
    ],
  },
  isWiring(node, source) {
    if (node.parent?.type !== 'program') return false;
    const listsNames =
      node.type === 'export_statement' && !childByField(node, 'declaration') && !childByField(node, 'value');
    const text = source.raw(node);
    return (
      node.type === 'import_statement' || listsNames || isDirective(node) || REQUIRE.test(text) || EXPORT.test(text)
    );
  },
  tooling: /(^|\/)(\.[^/]*rc|[^/]*\.(config|stories|bench)|[gG](ulp|runt)file)\.\w+$|\.d\.[cm]?ts$/,
  reads: {
    file: /\b(readFile|readTextFile|exists|l?stat|access|file)(Sync)?\(|\?raw\b/,
    code: (functions) =>
      new RegExp(`\\b(${functions.join('|')})\\.toString\\(|\\bString\\((\\w+\\.)?(${functions.join('|')})\\)`),
  },

  marker(source, prefix, id) {
    const name = `patchproof${id}`;
    const first = parts(source.root).find((node) => node.type !== 'hash_bang_line' && !isDirective(node));
    return {
      mark: (n) => `${name}(${n});`,
      support: [
        { at: first?.start ?? source.text.length, text: `${first ? '' : '\n'}${name}(0);` },
        { at: source.text.length, text: recorder(name, prefix) },
      ],
    };
  },
  before(node, statement) {
    if (!STATEMENT.test(node.type) || isDirective(node) || callsSuper(node)) return undefined;
    if (isAmong(node.parent, 'statement_block', 'switch_case', 'switch_default'))
      return { at: node.start, text: statement };
    return isBareBranch(node) ? inBraces(node, statement) : undefined;
  },
  atEntry,
  empty(fn, source, path) {
    const value = /tsx?$/.test(path) && returnsValue(fn, source) ? ' undefined as never' : '';
    return [atEntry(fn, `if (1) return${value};`) ?? []].flat();
  },
  comment: blockComment,
};
