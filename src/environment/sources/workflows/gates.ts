// Steps that turn what an earlier step found into a failure.
import type { Expr } from '@actions/expressions';
import { Binary, Grouping, Logical, Unary } from '@actions/expressions/ast';
import { TokenType } from '@actions/expressions/lexer';
import { FAILS } from '../steps/roles.ts';
import { Expression, type Template } from './document.ts';
import { asText, type ContextValue, type ExpressionScope, evaluateTree, parseExpression } from './expressions.ts';
import { isKnown, namesIn, toWord } from './placeholders.ts';
import type { StepSource } from './shapes.ts';

/** Whether a step always fails, so that its `if` is the check. Any other step runs unless its `if` is known to be false. */
export const isGate = (step: StepSource): boolean =>
  /(^|[\n;'])[ \t]*exit [1-9]\d*\s*($|')/.test(scriptOf(step)) && !/^\s*(if|case) /m.test(scriptOf(step));

const scriptOf = ({ run }: StepSource) => (run instanceof Expression ? run.source : String(run));

/** Whether a step that may fail has its outcome turned into a failure by a later one, or is only the first of several tries. */
export function failsLater({ id, run }: StepSource, later: StepSource[]): boolean {
  const fails = (step: StepSource) =>
    FAILS.test(scriptOf(step)) ||
    /setFailed/.test(JSON.stringify(step.with ?? '')) ||
    (run !== undefined && step.run === run);
  return (
    id !== undefined &&
    later.some(
      (step) => !step['continue-on-error'] && fails(step) && JSON.stringify(step).includes(`steps.${id}.outcome`),
    )
  );
}

/**
 * An `if` as a command of shell, for one that rests on what earlier steps write as they run. Nothing if it also rests on
 * what only GitHub knows, or does more than compare and combine values.
 */
export function toShellTest(condition: Template | undefined, scope: ExpressionScope): string | undefined {
  const isText = (value: ContextValue) =>
    /^(string|number)$/.test(typeof value) && namesIn(asText(value), 'unknown', 'ordinary', 'secret').length === 0;

  function translate(node: Expr): string | undefined {
    const value = evaluateTree(node, scope);
    if (typeof value !== 'string' || isKnown(value)) return value ? 'true' : 'false';
    if (node instanceof Grouping) return translate(node.group);
    if (node instanceof Unary || node instanceof Logical) {
      const parts = (node instanceof Unary ? [node.expr] : node.args).map(translate);
      if (parts.includes(undefined)) return undefined;
      return node instanceof Unary ? `{ ! ${parts[0]}; }` : `{ ${parts.join(` ${node.operator.lexeme} `)}; }`;
    }
    if (!(node instanceof Binary)) return isText(value) ? `[ -n ${toWord(value)} ]` : undefined;
    const sides = [node.left, node.right].map((side) => evaluateTree(side, scope));
    const operator = { [TokenType.EQUAL_EQUAL]: '=', [TokenType.BANG_EQUAL]: '!=' }[node.operator.type as number];
    if (!operator || !sides.every(isText)) return undefined;
    // GitHub compares texts without regard to case, and takes an empty one for the number 0.
    const filter = sides.some((side) => typeof side === 'number') ? "sed 's/^$/0/'" : 'tr A-Z a-z';
    const [left, right] = sides.map((side) => `"$(echo ${toWord(asText(side))} | ${filter})"`);
    return `[ ${left} ${operator} ${right} ]`;
  }

  const tree = parseExpression(condition instanceof Expression ? condition.source : String(condition), scope);
  return tree && translate(tree);
}
