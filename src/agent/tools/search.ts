import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { oneLine } from '../../text/strings.ts';
import { guardAgainstSpecialFiles, withMemoryLimit } from '../../workspace/special-files.ts';
import { isOutputName } from '../outputs.ts';
import type { ToolContext } from './context.ts';
import { defineTool, parseInput, type Tool, ToolError } from './tool.ts';

const MAX_MATCHES = 100;
const TIME_LIMIT_MS = 30_000;

const argument = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');
const input = z.object({
  pattern: argument.min(1).max(4000).describe('A ripgrep regular expression'),
  glob: argument.max(1000).optional().describe('Only files that match, such as src/**/*.ts'),
});

/** ripgrep runs on the host: it follows no link, reads no settings, and quotes no ignore file in its errors. */
const RIPGREP = [
  ...['--no-config', '--no-follow', '--no-messages', '--no-ignore-messages', '--no-require-git'],
  ...['--no-ignore-parent', '--no-ignore-global', '--no-ignore-exclude', '--hidden', '--glob=!node_modules'],
  ...['--line-number', '--no-heading', '--color=never', '--max-columns=300', '--max-columns-preview'],
];

/** Searches the checkout, or a stored output, with ripgrep. */
export function searchTool({ checkout, outputs, signal }: ToolContext): Tool {
  return {
    definition: defineTool('search', "Search the repository's files. Returns path:line:text.", input),
    prepare(given) {
      const { pattern, glob } = parseInput(input, given);
      return {
        description: `search ${oneLine(pattern, 80)}`,
        writes: false,
        ready: checkout.filled,
        async run() {
          const stored = glob && isOutputName(glob) ? await outputs.lines(glob) : undefined;
          const where = stored ? ['-'] : [...(glob ? [`--glob=${glob}`] : []), '--glob=!.git', '.'];
          const args = [`--regexp=${pattern}`, ...where];
          return guardAgainstSpecialFiles([checkout.dir], signal, (until) =>
            ripgrep(args, checkout.dir, stored, until),
          );
        },
      };
    },
  };
}

async function ripgrep(args: string[], cwd: string, lines?: string[], signal?: AbortSignal): Promise<string> {
  const child = spawn(...withMemoryLimit('rg', [...RIPGREP, ...args]), {
    cwd,
    env: { PATH: process.env.PATH },
    timeout: TIME_LIMIT_MS,
    signal,
  });
  // ripgrep may be ended before it has read everything.
  child.stdin.on('error', () => undefined).end(lines?.join('\n'));
  const matches: string[] = [];
  createInterface({ input: child.stdout }).on('line', (line) => {
    if (matches.length > MAX_MATCHES) child.kill();
    else matches.push(line.replace(/^\.\//, ''));
  });
  const [stderr] = await Promise.all([text(child.stderr), once(child, 'close')]);
  if (matches.length > 0) return formatMatches(matches);
  if (child.killed) throw new ToolError('The search took too long. Narrow it with a glob.');
  if (stderr) throw new ToolError(stderr.trim());
  return 'No matches.';
}

function formatMatches(matches: string[]): string {
  const shown = matches.slice(0, MAX_MATCHES).sort(new Intl.Collator('en', { numeric: true }).compare);
  if (matches.length > MAX_MATCHES) shown.push(`[More than ${MAX_MATCHES} matches. Narrow the pattern or add a glob.]`);
  return shown.join('\n');
}
