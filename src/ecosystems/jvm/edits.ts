import { childByField, type Node, walk } from '../../syntax/parser.ts';
import {
  afterBrace,
  blockComment,
  type Edits,
  type Insertion,
  inBraces,
  isAmong,
  isBareBranch,
  parts,
} from '../shared/edits.ts';

const STATEMENT = /_statement$|^(local_variable_declaration|switch_expression)$/;
const NOTHING: Record<string, string> = {
  void_type: '',
  boolean_type: 'false',
  integral_type: '0',
  floating_point_type: '0',
};

function atEntry(fn: Node, statement: string): Insertion | undefined {
  const delegation = parts(childByField(fn, 'body')).find(({ type }) => type === 'explicit_constructor_invocation');
  return delegation ? { at: delegation.end, text: statement } : afterBrace(fn, statement);
}

/** A constructor must still set its final fields, so only its other statements are passed over. */
function emptyConstructor(fn: Node): Insertion[] {
  return parts(childByField(fn, 'body'))
    .filter(
      (node) => /_statement$/.test(node.type) && ![...walk(node)].some(({ type }) => type === 'assignment_expression'),
    )
    .map(({ start }) => ({ at: start, text: 'if (false) ' }));
}

export const edits: Edits = {
  files: /\.java$/,
  isCompiled: true,
  nodes: {
    functions: ['method_declaration', 'constructor_declaration', 'compact_constructor_declaration'],
    values: ['variable_declarator', 'enum_constant'],
    visibility: ['public', 'protected', 'private'],
  },
  isWiring: (node) => isAmong(node, 'package_declaration', 'import_declaration'),
  tooling: /^(buildSrc|build-logic|\.mvn)\/|(^|\/)src\/jmh\//,
  reads: { file: /\b(readString|readAll\w+|lines|exists|isFile|FileReader|FileInputStream)\(/ },

  marker(source, prefix, id, count) {
    const name = `Patchproof${id}`;
    // Builds with Error Prone often fail on any warning.
    const recorder = `
@SuppressWarnings({"all", "MultipleTopLevelClasses"})
final class ${name} {
  private static final boolean[] SEEN = new boolean[${count}];

  static void mark(int n) {
    if (SEEN[n]) return;
    try {
      new java.io.File(${JSON.stringify(prefix)} + n).createNewFile();
      SEEN[n] = true;
    } catch (java.io.IOException error) {
      throw new IllegalStateException(error);
    }
  }
}
`;
    return { mark: (n) => `${name}.mark(${n});`, support: [{ at: source.text.length, text: recorder }] };
  },
  before(node, statement) {
    if (!STATEMENT.test(node.type)) return undefined;
    if (isAmong(node.parent, 'block', 'constructor_body', 'switch_block_statement_group'))
      return { at: node.start, text: statement };
    return isBareBranch(node) ? inBraces(node, statement) : undefined;
  },
  atEntry,
  empty(fn) {
    const result = childByField(fn, 'type');
    return result
      ? [atEntry(fn, `if (true) return ${NOTHING[result.type] ?? 'null'};`) ?? []].flat()
      : emptyConstructor(fn);
  },
  comment: blockComment,
};
