import { readFileSync } from 'node:fs';
import { JSONObjectReader } from '@actions/workflow-parser/templates/json-object-reader';
import { TemplateSchema } from '@actions/workflow-parser/templates/schema/index';
import { TemplateContext, TemplateValidationErrors } from '@actions/workflow-parser/templates/template-context';
import { readTemplate } from '@actions/workflow-parser/templates/template-reader';
import type { LiteralToken, TemplateToken } from '@actions/workflow-parser/templates/tokens/index';
import { StringToken } from '@actions/workflow-parser/templates/tokens/index';
import * as is from '@actions/workflow-parser/templates/tokens/type-guards';
import { NoOperationTraceWriter } from '@actions/workflow-parser/templates/trace-writer';
import { YamlObjectReader } from '@actions/workflow-parser/workflows/yaml-object-reader';
import { z } from 'zod';
import { UnreadableFile } from './limits.ts';
import { parseBoundedYaml } from './yaml-limits.ts';

/** The source of a `${{ }}`. Text with expressions in it is one call of `format`. */
export class Expression {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

/** A part of a workflow, before its expressions are evaluated. */
export type Template = string | number | boolean | null | Expression | Template[] | { [key: string]: Template };

/** The package's entry point imports its schemas in a way that only bundlers accept, so they are read as files. */
function loadSchema(name: string): TemplateSchema {
  const url = new URL(`${name}-v1.0.min.json`, import.meta.resolve('@actions/workflow-parser'));
  return TemplateSchema.load(new JSONObjectReader(undefined, readFileSync(url, 'utf8')));
}

const SCHEMAS = { workflow: loadSchema('workflow'), action: loadSchema('action') };
/** GitHub gains keys sooner than its parser's package does, and runs actions that describe themselves poorly. */
const TOLERATED = /^(Unexpected value|Required property is missing: (name|description)|There's not enough info)/;
const MAX_ERRORS = 1000;

/** The parser is made for editors, and takes text with expressions from its source, indented and unfolded. */
class ValueReader extends YamlObjectReader {
  override allowLiteral(): LiteralToken | undefined {
    const token = super.allowLiteral();
    if (!token || !is.isString(token)) return token;
    // Placing each expression of a text that spans lines would take a pass over that text.
    const range = token.range && { start: token.range.start, end: token.range.start };
    return new StringToken(token.file, range, token.value, undefined);
  }
}

const LINES = new WeakMap<object, number>();

/** The line on which a mapping starts, or on which its key is if it has one. */
export const startLine = (part: unknown): number | undefined => (part instanceof Object ? LINES.get(part) : undefined);

/** An object's schema that also gives the line on which the object starts. */
export function located<Shape extends z.ZodRawShape>(shape: Shape) {
  const withLine = (value: unknown) => value instanceof Object && { ...value, line: startLine(value) };
  return z.preprocess(withLine, z.object({ ...shape, line: z.number().default(1) }));
}

/** Reads a workflow or an action as GitHub does, into the given shape. Throws `UnreadableFile`. */
export function readDocument<T>(kind: keyof typeof SCHEMAS, file: string, saved: string, shape: z.ZodType<T>): T {
  const text = saved.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  parseBoundedYaml(file, text);
  const errors = new TemplateValidationErrors(MAX_ERRORS, 200);
  const context = new TemplateContext(errors, SCHEMAS[kind], new NoOperationTraceWriter());
  const token = readTemplate(context, `${kind}-root`, new ValueReader(undefined, text), undefined);
  const error = errors.getErrors().find(({ rawMessage }) => !TOLERATED.test(rawMessage));
  const result = token && !error ? shape.safeParse(toTemplate(token)) : undefined;
  if (result?.success) return result.data;
  const problem = error?.rawMessage ?? `"${result?.error.issues[0]?.path.join('.') || 'the top'}" has the wrong form`;
  throw new UnreadableFile(`is not a valid ${kind}: ${problem}`, file, error?.range?.start.line);
}

function toTemplate(token: TemplateToken): Template {
  if (is.isBasicExpression(token)) return new Expression(token.expression);
  if (is.isString(token) || is.isNumber(token) || is.isBoolean(token)) return token.value;
  if (is.isSequence(token)) return [...token].map(toTemplate);
  if (!is.isMapping(token)) return null;
  const mapping = Object.fromEntries([...token].map(({ key, value }) => [key.toString(), toTemplate(value)]));
  for (const { key, value } of token) {
    const child = mapping[key.toString()];
    if (is.isMapping(value) && child instanceof Object) LINES.set(child, key.line ?? 1);
  }
  LINES.set(mapping, token.line ?? 1);
  return mapping;
}
