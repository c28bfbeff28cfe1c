import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findProgram } from '../../src/sandbox/confinement/toolchains.ts';
import { folderOf } from '../sandbox/sandbox-setup.ts';

const REPORT = `export async function main(args) {
  process.on('SIGTERM', () => process.exit(42));
  console.log(JSON.stringify({ args, path: process.env.PATH, fetched: process.env.FETCHED }));
  if (process.env.SHOW_FLAGS) console.error(JSON.stringify({ pid: process.pid, flags: process.execArgv }));
  if (args[0] === 'wait') await new Promise(() => setInterval(() => {}, 1000));
  return 5;
}`;

/**
 * A copy of bin/ around a command line that reports how it was started, on a machine whose PATH holds only
 * `programs`: scripts that log their calls. `node` and `uid` are what the process is told about itself.
 */
export function machine({ files = {}, programs = {}, node = process.versions.node, uid = 0, checkout = true } = {}) {
  const root = folderOf({
    'package.json': '{"type":"module"}',
    ...(checkout ? { 'src/cli/main.ts': `${REPORT} type Stripped = 1;` } : { 'dist/src/cli/main.js': REPORT }),
    'pretend.cjs': `if (!process.env.FETCHED) Object.defineProperty(process.versions, 'node', { value: '${node}' });
      process.getuid = () => ${uid};`,
    ...files,
  });
  cpSync(join(import.meta.dirname, '../../bin'), join(root, 'bin'), { recursive: true });
  const log = join(root, 'calls');
  const scripts = Object.entries({ bwrap: '', socat: '', rg: '', ...programs }).filter(([, body]) => body !== null);
  const path = folderOf(
    Object.fromEntries(scripts.map(([name, body]) => [name, `#!/bin/sh\necho "${name} $*" >>${log}\n${body}\n`])),
  );
  for (const name of ['mkdir', 'cp', 'chmod']) symlinkSync(findProgram(name, process.env.PATH), join(path, name));

  function start(args, env = {}) {
    const child = spawn(process.execPath, ['--require', './pretend.cjs', 'bin/patchproof.js', ...args], {
      cwd: root,
      env: { PATH: path, HOME: root, TMPDIR: root, ...env },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (printed[name] += chunk));
    return { child, ended: once(child, 'close').then(([code, signal]) => ({ code, signal, ...printed })) };
  }
  const calls = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
  return { root, path, start, calls, run: (args, env = {}) => start(args, env).ended };
}
