import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { openSandbox } from '../../src/sandbox/open.ts';
import { tempDir, writeFiles } from '../support/git-repo.ts';

export function newFolders(files = {}) {
  const root = tempDir();
  const [dir, home, state] = ['repo', 'home', 'state'].map((name) => join(root, name));
  for (const folder of [dir, home, state]) mkdirSync(folder);
  writeFiles(dir, files);
  return { dir, home, state, readable: [], layers: [], env: {} };
}

/** A sandbox that is closed when the test ends, and folders to run scripts in. */
export async function opened(options = {}, folders = newFolders()) {
  const sandbox = await openSandbox(options);
  onTestFinished(() => sandbox.close());
  const run = (script, command = {}) => sandbox.run({ folders, script, timeoutMs: 60_000, ...command });
  const output = async (script, command = {}) => (await run(script, command)).output.trim();
  return { sandbox, folders, run, output };
}

export function folderOf(files) {
  const dir = tempDir();
  writeFiles(dir, files);
  for (const [path, text] of Object.entries(files)) if (text.startsWith('#!')) chmodSync(join(dir, path), 0o755);
  return dir;
}

export function setEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** A server on the host's loopback that counts its connections. */
export async function listener(body = 'hello') {
  const server = createServer((_, response) => response.end(body));
  const state = { host: '', connections: 0 };
  server.on('connection', () => state.connections++);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  state.host = `127.0.0.1:${server.address().port}`;
  return state;
}

/** A `sleep` that can be told from every other in the host's process list. */
export function sleeper() {
  const seconds = `300.${String(Math.random()).slice(2, 12)}`;
  const isIt = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  const isRunning = () => readdirSync('/proc').some(isIt);
  const until = (running) => vi.waitUntil(() => isRunning() === running, { timeout: 30_000 });
  return { script: `sleep ${seconds}`, isRunning, started: () => until(true), ended: () => until(false) };
}
