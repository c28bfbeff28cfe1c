import { parts } from '../../../ecosystems/shared/edits.ts';
import { ancestor, childByField, type Node } from '../../../syntax/parser.ts';
import { applyTextEdits } from '../../../text/spans.ts';
import type { Code } from '../change/code.ts';
import { literalKind, otherLiteral } from '../literals.ts';

const MAX_MUTANTS = 7;

/** A file with one small fault in one line. */
export interface Mutant {
  path: string;
  line: number;
  original: string;
  mutated: string;
  text: string;
}

const OPERATION =
  /^(binary(_expression|_operator)?|comparison_operator|boolean_operator|augmented_assignment\w*|compound_assignment_expr)$/;
const CALL = /^(call(_expression)?|method_invocation|macro_invocation)$/;
const LOGGING =
  /^(\w+(\.|::|->))*(console|_?log(ger|ging)?|slog|klog|tracing|debug|trace|info|warn(ings?)?|e?print(ln|f)?|puts|System\.(out|err))\b/i;

const swapping = (...pairs: [string, string][]) =>
  new Map(pairs.flatMap(([a, b]) => [[a, b] as const, [b, a] as const]));
const DECISIONS = swapping(
  ['<', '<='],
  ['>', '>='],
  ['==', '!='],
  ['===', '!=='],
  ['&&', '||'],
  ['and', 'or'],
  ['is', 'is not'],
  ['in', 'not in'],
);
const ARITHMETIC = swapping(['+', '-'], ['*', '/'], ['+=', '-=']);

/** Each gives other text for a node, if it applies. Those that tell most about the tests come first. */
const OPERATORS: ((node: Node, code: Code) => string | undefined)[] = [
  (node) => (isOperator(node) ? DECISIONS.get(node.type) : undefined),
  (node) =>
    /^(!|not)$/.test(node.type) && !node.isNamed && /^(unary|not_)/.test(node.parent?.type ?? '') ? '' : undefined,
  (node, code) => (literalKind(code, node) === 'boolean' ? otherLiteral(code, node) : undefined),
  (node, code) => (isOperator(node) && !joinsText(node, code) ? ARITHMETIC.get(node.type) : undefined),
  (node, code) => (literalKind(code, node) === 'number' ? otherLiteral(code, node) : undefined),
  (node, { source }) => (isCallStatement(node) && source.raw(node).endsWith(';') ? ';' : undefined),
  // Few tests pin the wording of an error, and they are right not to.
  (node, code) => (isErrorText(node, code) ? undefined : otherLiteral(code, node)),
];

const isOperator = ({ isNamed, parent }: Node) => !isNamed && OPERATION.test(parent?.type ?? '');
const isCallStatement = (node: Node) => node.type === 'expression_statement' && CALL.test(parts(node)[0]?.type ?? '');
const joinsText = ({ parent }: Node, code: Code) =>
  [...code.walk(parent ?? code.source.root)].some((one) => code.source.syntax.nodes.strings.includes(one.type));

function isErrorText(node: Node, { source }: Code): boolean {
  const raises = (above: Node) =>
    /^(throw|raise)_statement$/.test(above.type) ||
    (CALL.test(above.type) &&
      /err|panic|raise|expect/i.test(source.raw(childByField(above, 'function') ?? above.children[0] ?? above)));
  return ancestor(node, raises) !== undefined;
}

/** At most seven mutants, one to a line, spread over the given lines of each file. */
export function chooseMutants(files: { code: Code; lines: Set<number> }[]): Mutant[] {
  const faults = files.flatMap(({ code, lines }) => {
    const isLogging = (node: Node) =>
      CALL.test(node.type) && LOGGING.test(code.source.text.slice(node.start, node.start + 80));
    const isOutOfBounds = (node: Node) =>
      code.isType(node) ||
      code.isWiring(node) ||
      isLogging(node) ||
      (isCallStatement(node) && isLogging(parts(node)[0] ?? node));
    const nodes = [...code.walk(code.source.root, (node) => !isOutOfBounds(node))].filter(
      (node) => lines.has(node.line) && !isOutOfBounds(node) && code.lastLine(node) === node.line,
    );
    return [...Map.groupBy(nodes, ({ line }) => line).values()].flatMap((own) => {
      for (const operator of OPERATORS) {
        const node = own.find((one) => operator(one, code) !== undefined);
        if (node) return { code, node, replacement: operator(node, code) ?? '' };
      }
      return [];
    });
  });
  return spread(faults, MAX_MUTANTS).map(({ code: { path, source }, node, replacement }) => {
    const text = applyTextEdits(source.text, [[node.start, node.end, replacement]]);
    const lineIn = (whole: string) => whole.split('\n')[node.line - 1]?.trim().slice(0, 300) ?? '';
    return { path, line: node.line, original: lineIn(source.text), mutated: lineIn(text), text };
  });
}

/** At most `max` items, taken at even steps. */
export function spread<T>(items: T[], max: number): T[] {
  return items.filter((_, at) => Math.floor((at * max) / items.length) !== Math.floor(((at - 1) * max) / items.length));
}
