import { data, Evaluator, type Expr, Lexer, Parser } from '@actions/expressions';
import type { ContextAccess, Logical, Unary } from '@actions/expressions/ast';
import { Binary, FunctionCall, IndexAccess, Literal, Star } from '@actions/expressions/ast';
import { TokenType } from '@actions/expressions/lexer';
import { truthy } from '@actions/expressions/result';
import { Expression, type Template } from './document.ts';
import { type Allowance, UnreadableFile } from './limits.ts';
import { isKnown, namesIn, placeholder, withoutSecrets } from './placeholders.ts';

/** The key under which a context says what the keys that it lacks stand for. */
export const OTHER_KEYS = Symbol('other keys');

/** What an expression reads and gives. Its texts may hold placeholders. */
export type ContextValue = string | number | boolean | null | ContextValue[] | ContextObject;
export interface ContextObject {
  [key: string]: ContextValue;
  [OTHER_KEYS]?: (key: string) => string;
}

/** All that an expression can see. */
export interface ExpressionScope {
  contexts: ContextObject;
  /** Whether the tree has a file that one of these patterns matches. Each is on a line. */
  hasFiles(patterns: string): boolean;
  allowance: Allowance;
  origins?: PullOrigins | undefined;
}

/** Where the pull requests that a workflow must check come from. */
export interface PullOrigins {
  /** What the repository may be called, as `owner/name` or as its owner alone. */
  repositories: string[];
  /** Whether a push starts the workflow too, which checks the repository's own branches. */
  runsOnPush: boolean;
}

const CONTEXTS = 'github env vars job jobs steps runner secrets strategy matrix needs inputs'.split(' ');
/** Every earlier step and job is taken to have passed. */
const STATUS = new Map(Object.entries({ success: true, always: true, failure: false, cancelled: false }));
const FUNCTIONS = [...STATUS.keys(), 'hashFiles'].map((name) => ({ name, minArgs: 0, maxArgs: 255 }));

/** A context of which only some keys are known. */
export const partlyKnown = (name: string, known: ContextObject = {}): ContextObject => ({
  ...known,
  [OTHER_KEYS]: (key) => placeholder('unknown', `${name}.${key}`),
});

export const isObject = (value: ContextValue | undefined): value is ContextObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A mapping as it is, and an empty one for anything else. */
export const asObject = (value: ContextValue | undefined): ContextObject => (isObject(value) ? value : {});

/** A scalar as GitHub writes it into a text. */
export const asText = (value: ContextValue | undefined): string =>
  value === undefined || typeof value === 'object' ? '' : String(value);

/** A mapping of scalars, each as text. */
export const asTexts = (value: ContextValue | undefined): Record<string, string> =>
  Object.fromEntries(Object.entries(asObject(value)).map(([key, one]) => [key, asText(one)]));

/** Fills in all of a template's expressions. */
export function evaluate(template: Template | undefined, scope: ExpressionScope): ContextValue {
  if (template instanceof Expression) return evaluateSource(template.source, scope);
  scope.allowance.countCharacters(typeof template === 'string' ? template.length + 10 : 10);
  if (template === undefined || template === null || typeof template !== 'object') return template ?? null;
  if (Array.isArray(template)) return template.map((item) => evaluate(item, scope));
  return Object.fromEntries(Object.entries(template).map(([key, value]) => [key, evaluate(value, scope)]));
}

/** Whether an `if` holds, or nothing if that cannot be known. */
export function holds(condition: Template | undefined, scope: ExpressionScope): boolean | undefined {
  if (condition === undefined || condition === '') return true;
  return truth(toData(evaluate(typeof condition === 'string' ? new Expression(condition) : condition, scope)));
}

function evaluateSource(source: string, scope: ExpressionScope): ContextValue {
  const tree = parseExpression(source, scope);
  return tree ? evaluateTree(tree, scope, source.slice(0, 80)) : placeholder('unknown', source.slice(0, 80));
}

/** Nothing for an expression that GitHub would refuse. */
export function parseExpression(source: string, scope: ExpressionScope): Expr | undefined {
  scope.allowance.countCharacters(source.length * 10);
  try {
    return new Parser(new Lexer(source).lex().tokens, CONTEXTS, FUNCTIONS).parse();
  } catch {
    return undefined;
  }
}

/** The value of a parsed expression. If that cannot be worked out, it is unknown, and `name` stands for it in messages. */
export function evaluateTree(tree: Expr, scope: ExpressionScope, name = 'an expression'): ContextValue {
  try {
    const json = JSON.stringify(new PartialEvaluator(tree, scope).evaluate(), data.replacer);
    scope.allowance.countCharacters(json.length);
    return JSON.parse(json);
  } catch (error) {
    if (error instanceof UnreadableFile) throw error;
    return placeholder('unknown', name);
  }
}

class OpenDictionary extends data.Dictionary {
  otherKeys?: ((key: string) => string) | undefined;

  override get(key: string): data.ExpressionData | undefined {
    return super.get(key) ?? (this.otherKeys && new data.StringData(this.otherKeys(key)));
  }
}

const CONVERTED = new WeakMap<object, data.ExpressionData>();

function toData(value: ContextValue): data.ExpressionData {
  if (value === null || typeof value !== 'object') return data.reviver('', value);
  const converted = CONVERTED.get(value) ?? (Array.isArray(value) ? new data.Array() : new OpenDictionary());
  if (CONVERTED.has(value)) return converted;
  for (const [key, item] of Object.entries(value)) {
    if (converted instanceof data.Array) converted.add(toData(item));
    else if (converted instanceof OpenDictionary) converted.add(key, toData(item));
  }
  if (converted instanceof OpenDictionary) converted.otherKeys = asObject(value)[OTHER_KEYS];
  CONVERTED.set(value, converted);
  return converted;
}

const isOpen = (value: data.ExpressionData): boolean =>
  value instanceof OpenDictionary
    ? value.otherKeys !== undefined
    : namesIn(value.coerceString(), 'unknown', 'late').length > 0;

const unsetSecrets = (value: data.ExpressionData) =>
  value instanceof data.StringData ? new data.StringData(withoutSecrets(value.value)) : value;

const truth = (value: data.ExpressionData): boolean | undefined =>
  value.primitive && isOpen(value) ? undefined : truthy(unsetSecrets(value));

/** The result of an operation on a value that is not known. */
function unknownFrom(value: data.ExpressionData): data.ExpressionData {
  const [name = 'a context'] = namesIn(value.coerceString(), 'unknown', 'late', 'ordinary', 'secret');
  return new data.StringData(placeholder('unknown', name));
}

/** GitHub's evaluator, with a third truth value: what rests on an unknown value is unknown. */
class PartialEvaluator extends Evaluator {
  readonly #scope: ExpressionScope;

  constructor(tree: Expr, scope: ExpressionScope) {
    super(tree, new data.Dictionary());
    this.#scope = scope;
  }

  /** The package's lexer unescapes only the first quote of a string. */
  override visitLiteral({ literal: value, token }: Literal): data.ExpressionData {
    return token.type === TokenType.STRING
      ? new data.StringData(token.lexeme.slice(1, -1).replaceAll("''", "'"))
      : value;
  }

  override visitContextAccess({ name }: ContextAccess): data.ExpressionData {
    return toData(this.#scope.contexts[name.lexeme.toLowerCase()] ?? null);
  }

  override visitIndexAccess(node: IndexAccess): data.ExpressionData {
    const object = node.expr.accept(this);
    const isStar = node.index instanceof Star;
    const index = isStar ? undefined : node.index.accept(this);
    const open = [object, index].find((value) => value?.primitive && isOpen(value));
    if (open) return unknownFrom(open);
    if (isStar) this.#weigh(object);
    return super.visitIndexAccess(new IndexAccess(literal(object), index ? literal(index) : node.index));
  }

  override visitUnary(node: Unary): data.ExpressionData {
    const value = node.expr.accept(this);
    return truth(value) === undefined ? unknownFrom(value) : new data.BooleanData(!truth(value));
  }

  override visitBinary(node: Binary): data.ExpressionData {
    const [left, right] = [this.#operand(node.left), this.#operand(node.right)];
    const open = [left, right].find((value) => value.primitive && isOpen(value));
    return open ? unknownFrom(open) : super.visitBinary(new Binary(literal(left), node.operator, literal(right)));
  }

  /** `unknown || 'default'` is the default, which is also right as a condition. */
  override visitLogical({ operator, args }: Logical): data.ExpressionData {
    let open: data.ExpressionData | undefined;
    let value: data.ExpressionData = new data.Null();
    for (const arg of args) {
      value = arg.accept(this);
      if (truth(value) === (operator.type === TokenType.OR)) return value;
      if (truth(value) === undefined)
        open ??= operator.type === TokenType.OR || arg === args.at(-1) ? value : unknownFrom(value);
    }
    return open ?? value;
  }

  override visitFunctionCall(node: FunctionCall): data.ExpressionData {
    const name = node.functionName.lexeme.toLowerCase();
    if (STATUS.has(name)) return new data.BooleanData(STATUS.get(name) === true);
    const args = node.args.map((arg) => (name === 'format' ? arg.accept(this) : this.#operand(arg)));
    const texts = args.map((arg) => arg.coerceString());
    // `format` and `join` repeat their arguments, so the result is bounded before it is made.
    const [first = 0, ...others] = args.map((arg) => this.#weigh(arg));
    const repeats = name === 'format' ? (texts[0]?.match(/\{\d/g)?.length ?? 0) : name === 'join' ? first : 0;
    this.#scope.allowance.countCharacters(repeats * Math.max(0, ...others));
    const open = args.find((arg) => isOpen(arg) || (/json$/.test(name) && !isKnown(arg.coerceString())));
    if (open && name !== 'format') return unknownFrom(open);
    if (name === 'hashfiles') return new data.StringData(this.#scope.hasFiles(texts.join('\n')) ? 'hash' : '');
    return super.visitFunctionCall(new FunctionCall(node.functionName, args.map(literal)));
  }

  #operand(node: Expr): data.ExpressionData {
    const value = node.accept(this);
    if (value.primitive) this.#weigh(value);
    return unsetSecrets(value);
  }

  #weigh(value: data.ExpressionData): number {
    const { length } = value.primitive ? value.coerceString() : JSON.stringify(value, data.replacer);
    this.#scope.allowance.countCharacters(length);
    return length;
  }
}

const START = { line: 0, column: 0 };

/** Hands a value that is already evaluated back to GitHub's evaluator. */
const literal = (value: data.ExpressionData): Expr =>
  new Literal(value, { type: TokenType.UNKNOWN, lexeme: '', range: { start: START, end: START } });
