import type Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';

/** A mistake of the model's, which it is told about and can mend. */
export class ToolError extends Error {
  override name = 'ToolError';
}

export interface ToolCall {
  /** A few words for a person who is watching. */
  description: string;
  /** Whether it can change files. */
  writes: boolean;
  /** What it must wait for. The wait is not counted as the model's time. */
  ready?: Promise<unknown>;
  run(msLeft: number, signal: AbortSignal): Promise<string>;
}

export interface Tool {
  definition: Anthropic.Tool | Anthropic.ToolBash20250124 | Anthropic.ToolTextEditor20250728;
  /** How much of a result is worth showing, if less than usual. The rest is stored. */
  shownCharacters?: number;
  /** Checks the input, and throws a `ToolError` if it does not fit. */
  prepare(input: unknown): ToolCall;
}

/** The tools that the operator has given a role, by the role's name. */
export type OperatorTools = (role: string) => Tool[];

export function defineTool(name: string, description: string, schema: z.ZodType): Anthropic.Tool {
  const { $schema: _, ...shape } = z.toJSONSchema(schema, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { name, description, input_schema: { ...shape, type: 'object' } };
}

/** Models sometimes send a list as JSON text, or null for a field that they leave out. Both are mended, once. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const first = schema.safeParse(input);
  if (first.success) return first.data;
  const mended = structuredClone(input);
  for (const issue of first.error.issues) {
    const key = issue.path.at(-1);
    const parent = issue.path.slice(0, -1).reduce((value, part) => Object(value)[part], mended);
    if (key === undefined || typeof parent !== 'object' || parent === null) continue;
    const value: unknown = Reflect.get(parent, key);
    if (value === null) Reflect.deleteProperty(parent, key);
    else if (typeof value === 'string') {
      Reflect.set(parent, key, issue.code === 'invalid_value' ? value.toLowerCase() : fromJson(value));
    }
  }
  const second = schema.safeParse(mended);
  if (second.success) return second.data;
  throw new ToolError(`The input does not fit this tool:\n${z.prettifyError(second.error)}`);
}

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
