import { stripVTControlCharacters } from 'node:util';
import { Crowded } from '../../sandbox/machine-fault.ts';
import { type ToolCall, ToolError } from './tool.ts';
import type { Worktree } from './worktree.ts';

export const OUTPUT_CHARACTERS = 16_000;
/** Linux refuses a single argument or variable of 128 KB. */
const TEXT_BYTES = 60_000;

interface Script {
  description: string;
  script: string;
  timeLimitMs: number;
  env?: Record<string, string>;
}

/** The one way in which a tool runs anything: in the sandbox, with no network, and writing only if its role may. */
export function sandboxed(worktree: Worktree, { description, script, timeLimitMs, env }: Script): ToolCall {
  const { checkout, sandbox, writable, signal } = worktree;
  const texts = [script, ...Object.values(env ?? {})];
  if (texts.some((text) => text.includes('\0'))) throw new ToolError('A command cannot hold a NUL character.');
  if (Buffer.byteLength(texts.join('')) > TEXT_BYTES) {
    throw new ToolError('The command is too long. Write files with the edit tool.');
  }
  return {
    description,
    writes: writable,
    ready: worktree.installed(),
    async run(msLeft) {
      const timeoutMs = Math.min(timeLimitMs, Math.max(1000, msLeft));
      const command = { folders: checkout.folders, script: worktree.withServices(script), ...(env && { env }) };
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
