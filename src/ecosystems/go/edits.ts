import { childByField, type Node } from '../../syntax/parser.ts';
import { isComment, type Source } from '../../syntax/source.ts';
import { afterBrace, blockComment, type Edits, type Insertion, isAmong, parts } from '../shared/edits.ts';

const packageEnd = ({ root }: Source) => root.children.find(({ type }) => type === 'package_clause')?.end ?? 0;

/** Names a function's results, so that a bare `return` gives their zero values. */
function nameResults(result: Node | undefined): Insertion[] {
  if (!result) return [];
  if (result.type !== 'parameter_list')
    return [{ at: result.start, text: '(_ ', close: { at: result.end, text: ')' } }];
  return parts(result).flatMap((one) => (childByField(one, 'name') ? [] : { at: one.start, text: '_ ' }));
}

export const edits: Edits = {
  files: /\.go$/,
  isCompiled: true,
  nodes: {
    functions: ['function_declaration', 'method_declaration', 'func_literal'],
    values: ['const_spec', 'var_spec'],
  },
  isWiring: (node) => isAmong(node, 'package_clause', 'import_declaration'),
  // The compiler reads these comments.
  isProse: (node, source) => isComment(node) && !/^\/\/(go:|export )|#(include|cgo)\b/.test(source.raw(node)),
  isConditional: (_, source) =>
    /^\/\/go:build (?!(linux|unix|!windows)\s*$)/m.test(source.text.slice(0, packageEnd(source))),
  tooling: /(^|\/)(magefile|tools)\.go$/,
  reads: { file: /\b(ReadFile|Open|L?[sS]tat|ParseFile)\(/ },

  marker(source, prefix, id, count) {
    const name = `patchproof${id}`;
    const imports = ['os', 'strconv', 'sync'].map((path) => `; import ${name}${path} "${path}"`);
    const recorder = `
var ${name}seen [${count}]${name}sync.Once

func ${name}(n int) {
	${name}seen[n].Do(func() {
		file, _ := ${name}os.Create(${JSON.stringify(prefix)} + ${name}strconv.Itoa(n))
		file.Close()
	})
}
`;
    return {
      mark: (n) => `${name}(${n});`,
      support: [
        { at: packageEnd(source), text: imports.join('') },
        { at: source.text.length, text: recorder },
      ],
    };
  },
  before: (node, statement) =>
    node.isNamed && !isComment(node) && node.parent?.type === 'statement_list'
      ? { at: node.start, text: statement }
      : undefined,
  atEntry: afterBrace,
  empty(fn) {
    const early = afterBrace(fn, 'if true { return };');
    return early ? [...nameResults(childByField(fn, 'result')), early] : [];
  },
  // Vet refuses a build constraint below the top of a file, even inside a comment.
  comment: (text) => blockComment(text.replace(/^\/\/(?= ?\+build |go:build )/gm, '// -')),
  heading: (source) => source.text.slice(0, packageEnd(source)),
};
