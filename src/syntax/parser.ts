import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import treeSitter, { type Language, type Query, type Tree as WasmTree } from '@vscode/tree-sitter-wasm';

/** The name of a grammar that @vscode/tree-sitter-wasm ships, such as `tsx`. */
export type Grammar = string;

/** A node of a syntax tree, copied out of tree-sitter's memory so that no caller has anything to free. */
export interface Node {
  type: string;
  /** What the parent calls it, such as `body`. */
  field: string | null;
  /** False for punctuation and keywords. */
  isNamed: boolean;
  /** Offsets in the text. */
  start: number;
  end: number;
  line: number;
  parent?: Node;
  /** Its position among its parent's children. */
  index: number;
  children: Node[];
}

/** One match of a query's pattern. */
export interface Match {
  captures: Record<string, Node>;
  /** Its `#like?` predicates, which tree-sitter leaves to the caller. */
  conditions: { capture: string; pattern: RegExp }[];
}

/** A parsed text, with its query's matches. */
export interface SyntaxTree {
  root: Node;
  /** The outermost places where the text departs from the grammar. */
  errors: Node[];
  matches: Match[];
}

/** Words and marks in one text. Each takes about a kilobyte while it is parsed, and anyone can open a pull request. */
const MAX_TOKENS = 250_000;
const MAX_DEPTH = 2000;
/** On a long pipeline with no end, the shell's grammar takes all of its memory, and no later parse works. */
const MAX_PIPES = 1000;
/** Processor time, so that a busy machine gives the same result. Ordinary code takes a fraction of this. */
const maxMicroseconds = (text: string) => 2_000_000 + Math.min(text.length * 50, 20_000_000);

const languages = new Map<Grammar, Language>();
const loading = new Map<Grammar, Promise<unknown>>();
const queries = new Map<string, { query: Query; conditions: Match['conditions'][] }>();

// V8's optimising compiler spends 400 MB on a grammar's lexer, and more time than it saves. The baseline one does not.
setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
await treeSitter.Parser.init();

/** Loads a grammar once, so that `parse` can be synchronous. */
export async function loadGrammar(grammar: Grammar): Promise<void> {
  if (!loading.has(grammar)) {
    const path = fileURLToPath(import.meta.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
    // Grammars are linked into one memory, so they load in turn.
    const loaded = Promise.allSettled(loading.values()).then(() => treeSitter.Language.load(path));
    loading.set(
      grammar,
      loaded.then((language) => languages.set(grammar, language)),
    );
  }
  await loading.get(grammar);
}

/** The words and marks in a text, counted no further than one past the limit. */
export function countTokens(text: string, limit: number): number {
  let count = 0;
  for (const token = /\w+|\S/g; count <= limit && token.test(text); ) count++;
  return count;
}

/** Whether a text is within the size that `parse` accepts. */
export const fitsParser = (text: string): boolean =>
  text.length <= MAX_TOKENS || countTokens(text, MAX_TOKENS) <= MAX_TOKENS;

/** Parses a text and runs a query on it. Nothing if it is past the limits of size, depth or time. */
export function parse(grammar: Grammar, text: string, querySource = ''): SyntaxTree | undefined {
  const language = languages.get(grammar);
  if (!language) throw new Error(`The ${grammar} grammar is not loaded. Await loadGrammars first.`);
  if (!fitsParser(text) || (grammar === 'bash' && text.split('|').length > MAX_PIPES + 1)) return undefined;
  const compiled = querySource ? compile(grammar, language, querySource) : undefined;
  const started = process.cpuUsage();
  const isLate = () => process.cpuUsage(started).user > maxMicroseconds(text);
  const parser = new treeSitter.Parser().setLanguage(language);
  let tree: WasmTree | null = null;
  try {
    tree = parser.parse(text, null, { progressCallback: isLate });
    const copied = tree && copy(tree);
    if (!tree || !copied) return undefined;
    const { nodes, root, errors } = copied;
    const matches = (compiled?.query.matches(tree.rootNode, { progressCallback: isLate }) ?? []).map((match) => ({
      captures: Object.fromEntries(match.captures.map(({ name, node }) => [name, nodes.get(node.id) ?? root])),
      conditions: compiled?.conditions[match.patternIndex] ?? [],
    }));
    return isLate() ? undefined : { root, errors, matches };
  } finally {
    tree?.delete();
    parser.delete();
  }
}

function compile(grammar: Grammar, language: Language, source: string) {
  const known = queries.get(grammar + source);
  if (known) return known;
  const query = new treeSitter.Query(language, source);
  const conditions = query.predicates.map((predicates) =>
    predicates.map(({ operator, operands: [node, pattern] }) => {
      if (operator !== 'like?' || node?.type !== 'capture' || pattern?.type !== 'string')
        throw new Error(`A ${grammar} query has the unknown or malformed predicate #${operator}.`);
      return { capture: node.name, pattern: new RegExp(pattern.value) };
    }),
  );
  queries.set(grammar + source, { query, conditions });
  return { query, conditions };
}

function copy(tree: WasmTree): { root: Node; nodes: Map<number, Node>; errors: Node[] } | undefined {
  const nodes = new Map<number, Node>();
  const errors: Node[] = [];
  const ancestors: Node[] = [];
  const { hasError } = tree.rootNode;
  const cursor = tree.walk();
  try {
    while (ancestors.length <= MAX_DEPTH) {
      const parent = ancestors.at(-1);
      const node: Node = {
        type: cursor.nodeType,
        field: cursor.currentFieldName,
        isNamed: cursor.nodeIsNamed,
        start: cursor.startIndex,
        end: cursor.endIndex,
        line: cursor.startPosition.row + 1,
        parent,
        index: parent?.children.length ?? 0,
        children: [],
      };
      parent?.children.push(node);
      nodes.set(cursor.nodeId, node);
      const isError = hasError && (node.type === 'ERROR' || cursor.nodeIsMissing);
      if (isError && node.start >= (errors.at(-1)?.end ?? 0)) errors.push(node);
      const root = ancestors[0] ?? node;
      if (cursor.gotoFirstChild()) ancestors.push(node);
      else
        while (!cursor.gotoNextSibling()) {
          if (!cursor.gotoParent()) return { root, nodes, errors };
          ancestors.pop();
        }
    }
    return undefined;
  } finally {
    cursor.delete();
  }
}

/** A node and all below it, parents first. It does not go below a node that `enters` refuses. */
export function* walk(root: Node, enters: (node: Node) => boolean = () => true): Generator<Node> {
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    yield node;
    if (enters(node)) for (const child of node.children.toReversed()) pending.push(child);
  }
}

/** The nearest node above this one that passes the test. */
export function ancestor(node: Node, test: (node: Node) => boolean): Node | undefined {
  let above = node.parent;
  while (above && !test(above)) above = above.parent;
  return above;
}

export const childByField = (node: Node, name: string): Node | undefined =>
  node.children.find(({ field }) => field === name);
