import { parseSource } from '../../../ecosystems/index.ts';
import { type Edits, parts } from '../../../ecosystems/shared/edits.ts';
import { ancestor, childByField, type Node, walk } from '../../../syntax/parser.ts';
import { declarations, preamble } from '../../../syntax/scopes.ts';
import { isComment, type Source } from '../../../syntax/source.ts';
import { editsFor } from './file-kinds.ts';

/** A function that stands on its own: one with a name, or outside any other. A callback is part of the code around it. */
export interface CodeFunction {
  node: Node;
  /** With its decorators. */
  whole: Node;
  name: string | undefined;
}

const DECLARES =
  /(declaration|definition|declarator|_item|(?<!import)_spec|_elem|parameter|signature|specifier|variant|_constant|_assignment|enumerator|method|class|module)$/;
const ASSIGNS = /^(assignment(_expression)?|short_var_declaration|range_clause|for(_in)?_statement)$/;

export const isIdentifier = ({ type, children }: Node): boolean =>
  children.length === 0 && /identifier|^constant$/.test(type);

/** Whether the grammar could not read a node, or had to make it up. */
export const isError = ({ type, start, end, isNamed }: Node): boolean =>
  type === 'ERROR' || (start === end && !isNamed);

/** One version of a file of code, without its tests and its prose. */
export class Code {
  readonly path: string;
  readonly source: Source;
  readonly edits: Edits;
  readonly functions: CodeFunction[] = [];
  /** The statements and declarations at the top of the file, less the functions and what only imports or exports. */
  readonly items: Node[];
  /** By `whole`. */
  readonly #functions = new Map<Node, CodeFunction>();
  readonly #tests: Set<Node>;

  /** Nothing if the text is in no language that can be rewritten, or past the parser's limits. */
  static parse(path: string, text: string): Code | undefined {
    const edits = editsFor(path);
    // A text that was not UTF-8 cannot be written back.
    const source = edits && !text.includes('\ufffd') && parseSource(edits.parseAs?.(path) ?? path, text);
    return edits && source ? new Code(path, source, edits) : undefined;
  }

  private constructor(path: string, source: Source, edits: Edits) {
    this.path = path;
    this.source = source;
    this.edits = edits;
    this.#tests = new Set(
      [...declarations(source, 'test-code').keys()].flatMap((item) => [item, ...preamble(source, item)]),
    );
    for (const node of this.walk(source.root)) {
      if (!this.isFunction(node) || !(childByField(node, 'body') || node.children.at(-1)?.type === 'end')) continue;
      const name = this.#functionName(node);
      if (!name && ancestor(node, (above) => this.isFunction(above))) continue;
      const whole = node.field === 'definition' ? (node.parent ?? node) : node;
      const found = { node, whole, name };
      this.functions.push(found);
      this.#functions.set(whole, found);
    }
    this.items = parts(source.root).filter(
      (node) => !this.isLeftOut(node) && !this.isWiring(node) && !this.#functions.has(node),
    );
  }

  isFunction = (node: Node): boolean => node.isNamed && this.edits.nodes.functions.includes(node.type);
  isWiring = (node: Node): boolean => this.edits.isWiring(node, this.source);
  isType = (node: Node): boolean => node.isNamed && (this.edits.nodes.types?.includes(node.type) ?? false);
  /** Whether a node is prose, or one of the tests that some languages keep among their code. */
  isLeftOut = (node: Node): boolean =>
    this.#tests.has(node) || (this.edits.isProse?.(node, this.source) ?? isComment(node));

  /** The function that a node is the whole of. */
  functionAt(node: Node): CodeFunction | undefined {
    return this.#functions.get(node);
  }

  /** The innermost function, or else the item, that a node is part of. */
  unitAround(node: Node): Node {
    let unit = node;
    while (!this.#functions.has(unit) && unit.parent?.parent) unit = unit.parent;
    return unit;
  }

  /** A node and all below it that is not left out, parents first. */
  *walk(root: Node, enters: (node: Node) => boolean = () => true): Generator<Node> {
    for (const node of walk(root, (one) => !this.isLeftOut(one) && enters(one))) if (!this.isLeftOut(node)) yield node;
  }

  /** The names that are declared in a function or item, and not in a function within it. */
  declaredIn(unit: Node): string[] {
    const own = [...this.walk(unit, (node) => node === unit || !(this.#functions.has(node) || this.isWiring(node)))];
    return own.filter((node) => isIdentifier(node) && declares(node)).map((node) => this.source.raw(node));
  }

  lastLine(node: Node): number {
    return node.line + this.source.raw(node).trimEnd().split('\n').length - 1;
  }

  #functionName(fn: Node): string | undefined {
    const holder = /^(value|right)$/.test(fn.field ?? '') ? fn.parent : undefined;
    // In an object that a function makes, a function is usually a callback.
    const key =
      holder?.type === 'pair' && ancestor(fn, (above) => this.isFunction(above)) ? undefined : holder?.children[0];
    let named =
      childByField(fn, 'name') ??
      childByField(fn, 'declarator') ??
      (holder && (childByField(holder, 'name') ?? childByField(holder, 'property') ?? key));
    for (
      let inner = named;
      inner;
      inner = inner.type === 'reference_declarator' ? inner.children[1] : childByField(inner, 'declarator')
    )
      named = inner;
    const last = named && [...walk(named)].findLast(isIdentifier);
    return named && this.source.raw(last ?? named).slice(0, 100);
  }
}

/** Whether an identifier brings its name into being, as opposed to using it. */
export function declares(node: Node): boolean {
  const { parent, field } = node;
  if (!parent) return false;
  if (field === 'name') return DECLARES.test(parent.type);
  if (/^(pattern|declarator|parameter)$/.test(field ?? '') || /parameters?$/.test(parent.type))
    return field !== 'type' && field !== 'value';
  // The target of an assignment: a name, one of several, or the last part of `a.b`.
  const isPart = /^(property|attribute)$/.test(field ?? '') || /_list$/.test(parent.type);
  const target = isPart ? parent : node;
  return target.field === 'left' && ASSIGNS.test(target.parent?.type ?? '');
}
