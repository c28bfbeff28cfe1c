import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { quote } from '../../src/text/quote.ts';
import { networkGuardFlag } from '../../testkit/network-guard.ts';
import { tempDir } from './git-repo.ts';

const BIN = join(import.meta.dirname, '../../bin/patchproof.js');

/**
 * Starts the real command, with a guard that ends it if it connects to anything but loopback. `atTerminal` gives it a
 * terminal, whose keyboard is the child's input and whose screen is its standard output.
 */
export function startCli(args, { cwd = tempDir(), env = {}, atTerminal = false } = {}) {
  const argv = [process.execPath, networkGuardFlag(), BIN, ...args];
  const [program, ...rest] = atTerminal ? ['script', '-qec', `exec ${argv.map(quote).join(' ')}`, '/dev/null'] : argv;
  const child = spawn(program, rest, {
    cwd,
    env: {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      DATA_DIR: join(tempDir(), 'data'),
      TOOLCHAINS: 'host',
      ...env,
    },
  });
  const seen = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].on('data', (chunk) => {
      seen[stream] += chunk;
    });
  }
  const ended = once(child, 'close').then(([exitCode]) => ({ ...seen, exitCode }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  /** The first match of `pattern` in standard output, once it appears. */
  const printed = async (pattern) => {
    while (!pattern.test(seen.stdout)) {
      const result = await Promise.race([once(child.stdout, 'data'), ended]);
      if (!Array.isArray(result) && !pattern.test(seen.stdout))
        throw new Error(`It ended first:\n${seen.stdout}${seen.stderr}`);
    }
    return pattern.exec(seen.stdout);
  };
  return { child, ended, printed };
}

export const runCli = (args, options = {}) => startCli(args, options).ended;
