import { z } from 'zod';
import { oneLine } from '../../text/strings.ts';
import { OUTPUT_CHARACTERS, sandboxed } from './command.ts';
import { parseInput, type Tool, ToolError } from './tool.ts';
import type { Worktree } from './worktree.ts';

const TIME_LIMIT_MS = 10 * 60_000;

const input = z.object({ command: z.string().optional(), restart: z.boolean().optional() });

export function bashTool(worktree: Worktree): Tool {
  return {
    definition: { type: 'bash_20250124', name: 'bash' },
    shownCharacters: OUTPUT_CHARACTERS,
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
      return sandboxed(worktree, {
        description: `$ ${oneLine(command, 100)}`,
        script: command,
        timeLimitMs: TIME_LIMIT_MS,
      });
    },
  };
}
