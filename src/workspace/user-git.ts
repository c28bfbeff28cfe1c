import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

interface UserGitOptions {
  env?: Record<string, string>;
  input?: Buffer | undefined;
  encoding?: BufferEncoding;
}

/** Runs git as the user would, with their settings and credentials, which `Git` shuts out. */
export async function userGit(cwd: string, args: string[], { env, input, encoding }: UserGitOptions = {}) {
  const options = { cwd, env: { ...process.env, ...env }, encoding: encoding ?? 'utf8', maxBuffer: Infinity };
  const running = promisify(execFile)('git', args, options);
  // If git ends before it has read everything, its exit code says why.
  running.child.stdin?.on('error', () => undefined).end(input);
  return (await running).stdout.replace(/\n$/, '');
}
