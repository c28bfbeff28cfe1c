import { childByField, type Node } from '../../syntax/parser.ts';
import { isComment, type Source } from '../../syntax/source.ts';
import { type Edits, type Insertion, isAmong, parts } from '../shared/edits.ts';

const COMPOUND = /^((if|for|while|try|with|match)_statement|(function|class|decorated)_definition)$/;

const isDocstring = (node: Node) =>
  node.type === 'expression_statement' && node.children.length === 1 && isAmong(node.children[0], 'string');

/** A compound statement must start its line, so what comes before it takes a line of its own. */
function precede({ type, start }: Node, statement: string, { text }: Source): Insertion {
  const indent = text.slice(text.lastIndexOf('\n', start - 1) + 1, start).replace('\ufeff', '');
  return { at: start, text: COMPOUND.test(type) ? `${statement}\n${indent}` : `${statement}; ` };
}

function atEntry(fn: Node, statement: string, source: Source): Insertion | undefined {
  const [first, second] = parts(childByField(fn, 'body'));
  if (!first || !isDocstring(first)) return first && precede(first, statement, source);
  return second ? precede(second, statement, source) : { at: first.end, text: `; ${statement}` };
}

export const edits: Edits = {
  files: /\.py$/,
  nodes: { functions: ['function_definition'], values: ['assignment'], types: ['type', 'type_alias_statement'] },
  isWiring: (node, source) =>
    /^(future_)?import(_from)?_statement$/.test(node.type) ||
    (node.type === 'expression_statement' && source.text.startsWith('__all__', node.start)),
  isProse: (node) => isComment(node) || isDocstring(node),
  isPlaceholder: (node, source) => /^(pass$|\.\.\.$|raise NotImplementedError\b)/.test(source.raw(node)),
  tooling: /^(setup|noxfile|tasks|fabfile|manage)\.py$|(^|\/)(migrations|alembic)\//,
  reads: {
    file: /\b(open|read_text|read_bytes|exists|is_?file)\(/,
    code: () => /\bgetsource(lines)?\(|\b(open|Path)\([\w.]+\.__file__\)(?!\.(parent|resolve|with_))/,
  },

  marker(source, prefix) {
    // The built-in module, since tests often replace `open` and the functions of `os`.
    const touch = `posix.close(posix.open(${JSON.stringify(prefix)} + "%d" % n, posix.O_CREAT))`;
    const setUp = `_patchproof = lambda n, seen=set(), posix=__import__("posix"): n in seen or (seen.add(n), ${touch}); _patchproof(0)`;
    const first = parts(source.root).find((node) => !isDocstring(node) && node.type !== 'future_import_statement');
    return {
      mark: (n) => `_patchproof(${n})`,
      support: [first ? precede(first, setUp, source) : { at: source.text.length, text: `\n${setUp}\n` }],
    };
  },
  before(node, statement, source) {
    const isStatement = node.isNamed && node.parent?.type === 'block' && /_(statement|definition)$/.test(node.type);
    // A class's body runs with the code around it.
    const isOwn = isStatement && !isDocstring(node) && node.parent?.parent?.type !== 'class_definition';
    return isOwn ? precede(node, statement, source) : undefined;
  },
  atEntry,
  empty: (fn, source) => [atEntry(fn, 'return', source) ?? []].flat(),
  comment: (text) => `r'''\n${text.replaceAll("'''", '"""')}\n'''`,
};
