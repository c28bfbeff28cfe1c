import { stripVTControlCharacters } from 'node:util';
import { Crowded } from '../../sandbox/machine-fault.ts';
import type { ToolContext } from './context.ts';
import { type ToolCall, ToolError } from './tool.ts';

export const MAX_OUTPUT_CHARACTERS = 16_000;
/** The limit on a script with its variables. Linux refuses a single argument or variable of 128 KB. */
const MAX_SCRIPT_BYTES = 60_000;

interface Script {
  description: string;
  script: string;
  timeLimitMs: number;
  env?: Record<string, string>;
}

/** Prepares a tool's command. It runs in the sandbox with no network, and can write only if its role may. */
export function prepareCommand(context: ToolContext, { description, script, timeLimitMs, env }: Script): ToolCall {
  const { checkout, sandbox, writable, signal } = context;
  const texts = [script, ...Object.values(env ?? {})];
  if (texts.some((text) => text.includes('\0'))) throw new ToolError('A command cannot hold a NUL character.');
  if (Buffer.byteLength(texts.join('')) > MAX_SCRIPT_BYTES) {
    throw new ToolError('The command is too long. Write files with the edit tool.');
  }
  return {
    description,
    writes: writable,
    ready: context.installed(),
    async run(msLeft) {
      const timeoutMs = Math.min(timeLimitMs, Math.max(1000, msLeft));
      const command = { folders: checkout.folders, script: context.withServices(script), ...(env && { env }) };
      const result = await sandbox.run({ ...command, timeoutMs, readOnly: !writable, signal }).catch((error) => {
        // The machine has room again, and only the model can make its command need less.
        if (!(error instanceof Crowded)) throw error;
        const removed = error.resource === 'disk' ? ', and files that it wrote were removed' : '';
        throw new ToolError(
          `${error.message} This command used the most, so it was ended${removed}. Try a smaller one.`,
        );
      });
      const ending = result.timedOut
        ? `stopped after ${Math.round(timeoutMs / 1000)} s`
        : `exit code ${result.exitCode ?? 'none: killed'}`;
      return `${stripVTControlCharacters(result.output).trimEnd()}\n[${ending}]`.trimStart();
    },
  };
}
