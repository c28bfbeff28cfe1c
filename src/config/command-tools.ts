import { z } from 'zod';
import { roleName } from './roles.ts';

const text = z.string().trim().min(1, 'must not be empty');
const name = text.regex(/^[A-Za-z][\w-]{0,47}$/, 'must be a letter, then up to 47 letters, digits, - or _');

/** The environment variable in which a command finds an input. */
export const inputVariable = (input: string) => `INPUT_${input.toUpperCase().replaceAll('-', '_')}`;

const distinct = (all: { name: string }[]) => new Set(all.map((one) => inputVariable(one.name))).size === all.length;

const input = z.strictObject({ name, description: text.max(1000), required: z.boolean().default(true) });

const commandTool = z.strictObject({
  name,
  description: text.max(2000),
  run: text.refine(
    (script) => !/\{\{\s*inputs?\./.test(script),
    'cannot hold a {{ template }}: an input named file arrives as "$INPUT_FILE"',
  ),
  inputs: z.array(input).max(20).refine(distinct, 'must each have their own name').default([]),
  roles: z.array(roleName).default([...roleName.options]),
  timeout: z.number().positive().max(3600).default(600),
});
export type CommandToolConfig = z.infer<typeof commandTool>;

/** The configuration's `tools`: commands of the repository that the model may call as tools. */
export const commandTools = z.array(commandTool).max(30).refine(distinct, 'must each have their own name').default([]);
