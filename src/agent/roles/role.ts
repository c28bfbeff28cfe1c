import { readFileSync } from 'node:fs';
import type Anthropic from '@anthropic-ai/sdk';
import type { z } from 'zod';
import type { RoleName } from '../../config/roles.ts';
import { defineTool, parseInput } from '../tools/tool.ts';

/** A tool that the model calls to hand in its result, which ends the round. */
interface ResultTool<Result> {
  definition: Anthropic.Tool;
  /** Throws a `ToolError` if the input does not fit. */
  parse(input: unknown): Result;
}

/** A job that a model is given: its system prompt, and the tools that end its work. */
export interface Role<Result> {
  name: RoleName;
  prompt: string;
  resultTools: [ResultTool<Result>, ...ResultTool<Result>[]];
}

export function resultTool<Result>(name: string, description: string, schema: z.ZodType<Result>): ResultTool<Result> {
  return { definition: defineTool(name, description, schema), parse: (input) => parseInput(schema, input) };
}

/**
 * Defines a role. Its prompt is the file `<name>.md` in this folder, followed by the ground rules that all roles share.
 * Stored conversations are bound to a role's prompt and tools by thinking signatures, so change those with care.
 */
export function defineRole<Result>(name: RoleName, ...resultTools: Role<Result>['resultTools']): Role<Result> {
  const read = (file: string) => readFileSync(new URL(`./${file}.md`, import.meta.url), 'utf8');
  return { name, prompt: `${read(name)}\n${read('ground-rules')}`, resultTools };
}
