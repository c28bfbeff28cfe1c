import { z } from 'zod';
import { type CommandToolConfig, inputVariable } from '../../config/command-tools.ts';
import { oneLine } from '../../text/strings.ts';
import { MAX_OUTPUT_CHARACTERS, prepareCommand } from './command.ts';
import type { ToolContext } from './context.ts';
import { defineTool, parseInput, type Tool } from './tool.ts';

/** An input's value. Models send numbers and booleans bare, whatever the schema says. */
const text = z.preprocess(
  (value) => (['number', 'boolean'].includes(typeof value) ? String(value) : value),
  z.string(),
);

/** A tool that the repository's configuration defines. The model's inputs reach it as variables, never as script. */
export function repositoryTool(
  context: ToolContext,
  { name, description, run, inputs, timeout }: CommandToolConfig,
): Tool {
  const schema = z.strictObject(
    Object.fromEntries(
      inputs.map((input) => [input.name, (input.required ? text : text.optional()).describe(input.description)]),
    ),
  );
  return {
    definition: defineTool(`repo__${name}`, description, schema),
    shownCharacters: MAX_OUTPUT_CHARACTERS,
    prepare(given) {
      const values = parseInput(schema, given);
      return prepareCommand(context, {
        description: oneLine([name, ...Object.values(values)].join(' '), 100),
        script: run,
        timeLimitMs: timeout * 1000,
        env: Object.fromEntries(inputs.map((input) => [inputVariable(input.name), values[input.name] ?? ''])),
      });
    },
  };
}
