import { z } from 'zod';
import { type CommandToolConfig, inputVariable } from '../../config/extensions.ts';
import { oneLine } from '../../text/strings.ts';
import { OUTPUT_CHARACTERS, sandboxed } from './command.ts';
import { defineTool, parseInput, type Tool } from './tool.ts';
import type { Worktree } from './worktree.ts';

/** Models send numbers and booleans bare, whatever the schema says. */
const text = z.preprocess(
  (value) => (['number', 'boolean'].includes(typeof value) ? String(value) : value),
  z.string(),
);

/** A command from the repository's file. The model's inputs reach it as variables, never as part of the script. */
export function repositoryTool(
  worktree: Worktree,
  { name, description, run, inputs, timeout }: CommandToolConfig,
): Tool {
  const schema = z.strictObject(
    Object.fromEntries(
      inputs.map((input) => [input.name, (input.required ? text : text.optional()).describe(input.description)]),
    ),
  );
  return {
    definition: defineTool(`repo__${name}`, description, schema),
    shownCharacters: OUTPUT_CHARACTERS,
    prepare(given) {
      const values = parseInput(schema, given);
      return sandboxed(worktree, {
        description: oneLine([name, ...Object.values(values)].join(' '), 100),
        script: run,
        timeLimitMs: timeout * 1000,
        env: Object.fromEntries(inputs.map((input) => [inputVariable(input.name), values[input.name] ?? ''])),
      });
    },
  };
}
