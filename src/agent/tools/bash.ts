import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { keepEnds, oneLine } from '../../policy/text.ts';
import { parseInput, type Tool, ToolError } from './tool.ts';
import type { Worktree } from './worktree.ts';

const TIME_LIMIT_MS = 10 * 60_000;
const OUTPUT_CHARACTERS = 16_000;
/** Linux refuses a single argument of 128 KB. */
const COMMAND_BYTES = 60_000;

const input = z.object({ command: z.string().optional(), restart: z.boolean().optional() });

export function bashTool(worktree: Worktree): Tool {
  const { checkout, sandbox, writable, signal } = worktree;
  return {
    definition: { type: 'bash_20250124', name: 'bash' },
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
      if (command.includes('\0')) throw new ToolError('A command cannot hold a NUL character.');
      if (Buffer.byteLength(command) > COMMAND_BYTES) {
        throw new ToolError('The command is too long. Write files with the edit tool.');
      }
      return {
        description: `$ ${oneLine(command, 100)}`,
        writes: writable,
        ready: worktree.installed(),
        async run(msLeft) {
          const timeoutMs = Math.max(1000, Math.min(TIME_LIMIT_MS, msLeft));
          const script = worktree.withServices(command);
          const result = await sandbox.run({ place: checkout.place, script, timeoutMs, readOnly: !writable, signal });
          const output = keepEnds(stripVTControlCharacters(result.output).trimEnd(), OUTPUT_CHARACTERS);
          const ending = result.timedOut
            ? `stopped after ${Math.round(timeoutMs / 1000)} s`
            : `exit code ${result.exitCode ?? 'none: killed'}`;
          return `${output}\n[${ending}]`.trimStart();
        },
      };
    },
  };
}
