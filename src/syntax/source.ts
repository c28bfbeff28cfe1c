import { type Match, type Node, parse, type SyntaxTree, walk } from './parser.ts';
import type { Capture, Syntax } from './syntax.ts';
import type { Span, Token } from './tokens.ts';

/** A captured node, with the other captures of its match. */
export interface Found extends Partial<Record<'name' | 'subject' | 'body' | 'end', Node>> {
  node: Node;
}

/** A place where a text departs from its grammar. */
export interface ParseError extends Span {
  line: number;
  /** The whole lines that it touches. */
  lines: string[];
}

const MAX_SIGNATURE_TOKENS = 60;
const QUOTED = /^[a-zA-Z]{0,3}#*("""|'''|["'`])(.*)\1#*$/s;

export const isComment = ({ type }: Node): boolean => type.endsWith('comment');

/** One parsed file: its tree, its tokens and what its ecosystem's query captures. */
export class Source {
  readonly syntax: Syntax;
  readonly text: string;
  readonly root: Node;
  readonly tokens: Token[] = [];
  readonly comments: Node[] = [];
  readonly errors: ParseError[];
  /** The offset of each token. */
  readonly #starts: number[] = [];
  /** By the index of their first token. */
  readonly #argumentLists = new Map<number, Node>();
  readonly #matches: Map<string, Match[]> = new Map();

  /** Nothing if the text is past the parser's limits. */
  static parse(syntax: Syntax, path: string, text: string): Source | undefined {
    const damage = ({ errors }: SyntaxTree) => errors.reduce((sum, { start, end }) => sum + end - start + 1, 0);
    let best: SyntaxTree | undefined;
    for (const grammar of syntax.files.find(({ pattern }) => pattern.test(path))?.grammars ?? []) {
      const tree = parse(grammar, text, syntax.query);
      if (tree && (!best || damage(tree) < damage(best))) best = tree;
      if (!tree || tree.errors.length === 0) break;
    }
    return best && new Source(syntax, text, best);
  }

  private constructor(syntax: Syntax, text: string, { root, errors, matches }: SyntaxTree) {
    this.syntax = syntax;
    this.text = text;
    this.root = root;
    this.#tokenize(root);
    for (const match of matches) {
      for (const name of Object.keys(match.captures)) {
        if (!this.#matches.has(name)) this.#matches.set(name, []);
        this.#matches.get(name)?.push(match);
      }
    }
    for (const { node } of this.find('matchers')) this.#argumentLists.delete(this.span(node).first);
    this.errors = errors.length > 0 ? this.#placeErrors(errors) : [];
  }

  /** What the query captures under a name, in order of position. */
  find(name: Capture): Found[] {
    const found = new Map<Node, Found>();
    for (const { captures, conditions } of this.#matches.get(name) ?? []) {
      const { [name]: node = this.root } = captures;
      if (conditions.every(({ capture, pattern }) => pattern.test(this.signature(captures[capture] ?? node))))
        found.set(node, { ...captures, node });
    }
    return [...found.values()].sort((a, b) => a.node.start - b.node.start || b.node.end - a.node.end);
  }

  raw({ start, end }: Node): string {
    return this.text.slice(start, end);
  }

  /** The tokens from the start of one node to the end of another. */
  span(from: Node, to = from): Span {
    return { first: this.#tokenAt(from.start), last: this.#tokenAt(to.end) - 1 };
  }

  slice({ first, last }: Span): Token[] {
    return this.tokens.slice(first, last + 1);
  }

  /** The argument list that starts at a token, if one does. */
  argumentListAt(index: number): Node | undefined {
    return this.#argumentLists.get(index);
  }

  /** What `#like?` tests: `it . skip ('a b')` reads `it.skip("")`. Two words stay a space apart. */
  signature(from: Node, to = from): string {
    const { first, last } = this.span(from, to);
    let signature = '';
    for (let at = first, count = 0; at <= last && count < MAX_SIGNATURE_TOKENS; at++, count++) {
      const list = at > first ? this.argumentListAt(at) : undefined;
      const listEnd = list ? this.span(list).last : at;
      const { kind, text = '' } = this.tokens[at] ?? {};
      if (listEnd > at + 2) [signature, at] = [`${signature}(…)`, listEnd];
      else if (kind === 'string') signature += /^"[\w:./]{1,30}"$/.test(text) ? text : '""';
      else signature += (/\w/.test(signature.slice(-1)) && /^\w/.test(text) ? ' ' : '') + text.slice(0, 200);
    }
    return signature;
  }

  /** One error for each line that has any, without those that are known gaps of the grammar. */
  #placeErrors(errors: Node[]): ParseError[] {
    const lines = this.text.split('\n');
    const { files, lines: gaps = [] } = this.syntax.grammarGaps ?? {};
    const isDialect = files?.test(this.text);
    const comments = new Map(this.comments.map((comment) => [comment.line, comment]));
    const lastLine = (node: Node) => node.line + this.raw(node).trimEnd().split('\n').length - 1;
    return [...Map.groupBy(errors, ({ line }) => line)].flatMap(([line, [first = this.root, ...rest]]) => {
      const last = rest.at(-1) ?? first;
      // What the parser took for a comment while it recovered may be code.
      const touched = lines.slice(line - 1, lastLine(comments.get(lastLine(last)) ?? last));
      const start = touched[0]?.slice(0, 500) ?? '';
      const isGap = touched.length === 1 && (isDialect || gaps.some((gap) => gap.test(start)));
      return isGap ? [] : { ...this.span(first, last), line, lines: touched };
    });
  }

  /** The index of the first token that starts at an offset or after it. */
  #tokenAt(offset: number): number {
    let [low, high] = [0, this.#starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#starts[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #tokenize(root: Node): void {
    const { strings, interpolations, argumentLists } = this.syntax.nodes;
    const isString = (node: Node) => node.isNamed && strings.includes(node.type);
    const add = (kind: Token['kind'], text: string, { start, line }: Node) => {
      this.tokens.push({ kind, text, line });
      this.#starts.push(start);
    };
    for (const node of walk(root, (one) => !isString(one) && !isComment(one))) {
      if (isComment(node)) this.comments.push(node);
      else if (isString(node)) {
        const inner = node.children.filter(({ type }) => interpolations?.includes(type));
        const ends = [...inner.map(({ start }) => start), node.end];
        const outer = ends.map((end, at) => this.text.slice(inner[at - 1]?.end ?? node.start, end)).join('{}');
        add('string', `"${(QUOTED.exec(outer)?.[2] ?? outer).replace(/\\(['"`])/g, '$1')}"`, node);
        for (const code of inner) this.#tokenize(code);
      } else if (node.children.length === 0) {
        const text = this.raw(node).trim().replace(/\s+/g, ' ');
        if (text) add(/^-?\.?\d/.test(text) ? 'number' : /^[\p{L}_$]/u.test(text) ? 'word' : 'mark', text, node);
      } else if (argumentLists.includes(node.type)) this.#argumentLists.set(this.tokens.length, node);
    }
  }
}
