import { spawnSync } from 'node:child_process';
import { accessSync, constants, realpathSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

export function which(program) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((dir) => join(dir, program))
    .find(isExecutable);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Runs a program in silence. Returns the end of its output if it failed, else undefined. */
export function runQuietly([program, ...args], options = {}) {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    stdio: ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
    maxBuffer: 64 * 1024 * 1024,
    ...options,
  });
  if (status === 0) return undefined;
  return error?.message ?? (`${stdout}${stderr}`.trim().split('\n').slice(-15).join('\n') || `${program} failed`);
}

/** The host's npm under this Node: npm leaves out optional packages that do not support the Node that it runs on. */
export function npm(...args) {
  const found = which('npm');
  const script = found && realpathSync(found);
  return script?.endsWith('.js') ? [process.execPath, script, ...args] : ['npm', ...args];
}
