import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

const NAME = '@anthropic-ai/claude-agent-sdk';
export const PEER = `${NAME}@0.3.358`;

const ROOT = resolve(import.meta.dirname, '../..');
const run = promisify(execFile);

/** The peer is no dependency of the project, so it gets a folder of its own. */
async function installed(folder: string): Promise<string> {
  const done = join(folder, PEER.replace('/', '+'));
  if (!existsSync(done)) {
    console.error(`Installing ${PEER} in ${folder}.`);
    await mkdir(folder, { recursive: true });
    await run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', PEER]);
    await writeFile(done, '');
  }
  return join(folder, 'node_modules', NAME, 'sdk.mjs');
}

/**
 * Takes one part's figures for the peer. It starts with an empty environment, home and /tmp, sees only the system's
 * programs and this project's code, and has a network of its own with nothing on it but the scripted model.
 */
export async function measurePeer<T>(folder: string, part: 'timings' | 'memory', rounds = 1): Promise<T> {
  const entry = await installed(folder);
  const code = ['bench', 'src', 'testkit', 'node_modules', 'package.json'].map((name) => join(ROOT, name));
  const node = [process.execPath, resolve(process.execPath, '../../lib')];
  const system = [
    '/usr/bin',
    '/usr/lib',
    '/usr/lib64',
    '/usr/share',
    '/bin',
    '/lib',
    '/lib64',
    '/etc/alternatives',
    '/etc/ld.so.cache',
    '/etc/passwd',
  ];
  const { stdout } = await run(
    'bwrap',
    [
      ['--unshare-all', '--die-with-parent', '--new-session', '--clearenv', '--cap-drop', 'ALL'],
      ['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--chdir', '/tmp'],
      [...system, ...code, folder, ...node].flatMap((path) => ['--ro-bind-try', path, path]),
      ['--setenv', 'PATH', process.env.PATH ?? ''],
      [process.execPath, join(import.meta.dirname, 'measure.ts'), entry, part, String(rounds)],
    ].flat(),
    // The environment of bubblewrap itself can be read from inside, through /proc.
    { env: { PATH: process.env.PATH } },
  );
  return JSON.parse(stdout);
}
