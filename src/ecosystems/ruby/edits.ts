import { childByField, type Node } from '../../syntax/parser.ts';
import { isComment } from '../../syntax/source.ts';
import { type Edits, type Insertion, isAmong, parts } from '../shared/edits.ts';

const BODIES = ['body_statement', 'block_body', 'then', 'else', 'do', 'begin', 'ensure'];

function atEntry(fn: Node, statement: string): Insertion | undefined {
  const body = childByField(fn, 'body');
  if (!body) return { at: fn.end - 'end'.length, text: `; ${statement}` };
  const isEndless = body.type !== 'body_statement';
  return isEndless
    ? { at: body.start, text: `(${statement}`, close: { at: body.end, text: ')' } }
    : { at: body.start, text: statement };
}

export const edits: Edits = {
  files: /\.rb$/,
  nodes: { functions: ['method', 'singleton_method'], values: ['assignment'] },
  isWiring: (node, source) => node.type === 'call' && /^(require(_relative)?|autoload)\b/.test(source.raw(node)),
  isProse: (node, source) => isComment(node) && !source.raw(node).includes('frozen_string_literal'),
  isPlaceholder: (node, source) => /^raise NotImplementedError\b/.test(source.raw(node)),
  tooling: /(^|\/)db\/(migrate\/|schema\.rb$)/,
  reads: { file: /\b(File|IO)\.(read|readlines|open|foreach|exist\?|file\?)/, code: () => /\.source_location\b/ },

  marker(source, prefix, id) {
    const mark = (n: number) => `$patchproof${id}_${n} ||= ::IO.write(${JSON.stringify(prefix + n)}, ""); `;
    return { mark, support: [{ at: parts(source.root)[0]?.start ?? 0, text: mark(0) }] };
  },
  before(node, statement) {
    const isClause = isAmong(node, 'rescue', 'else', 'ensure', 'heredoc_body', 'empty_statement');
    const isStatement = node.isNamed && !isComment(node) && !isClause && isAmong(node.parent, ...BODIES);
    return isStatement ? { at: node.start, text: statement } : undefined;
  },
  atEntry,
  empty: (fn) => [atEntry(fn, 'return if true; ') ?? []].flat(),
  comment: (text) => `=begin\n${text.replace(/^=end/gm, ' =end')}\n=end`,
};
