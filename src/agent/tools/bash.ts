import { z } from 'zod';
import { oneLine } from '../../text/strings.ts';
import { MAX_OUTPUT_CHARACTERS, prepareCommand } from './command.ts';
import type { ToolContext } from './context.ts';
import { parseInput, type Tool, ToolError } from './tool.ts';

const TIME_LIMIT_MS = 10 * 60_000;

const input = z.object({ command: z.string().optional(), restart: z.boolean().optional() });

/** Anthropic's bash tool. Each call runs in a new shell in the sandbox. */
export function bashTool(context: ToolContext): Tool {
  return {
    definition: { type: 'bash_20250124', name: 'bash' },
    shownCharacters: MAX_OUTPUT_CHARACTERS,
    prepare(given) {
      const { command, restart } = parseInput(input, given);
      if (restart && !command) {
        return {
          description: 'restart the shell',
          writes: false,
          run: async () => 'Each call has a new shell already.',
        };
      }
      if (!command?.trim()) throw new ToolError('Give a command.');
      return prepareCommand(context, {
        description: `$ ${oneLine(command, 100)}`,
        script: command,
        timeLimitMs: TIME_LIMIT_MS,
      });
    },
  };
}
