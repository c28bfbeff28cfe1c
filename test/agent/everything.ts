import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { tempDir } from '../support/git-repo.ts';

/** The protocol's own reference server. */
const EVERYTHING = join(
  import.meta.dirname,
  '../../node_modules/@modelcontextprotocol/server-everything/dist/index.js',
);

const preload = (code) => `--import=data:text/javascript,${encodeURIComponent(code)}`;

/** As a command. It leaves its process id in the file `pid`, beside the settings. */
export const overStdio = {
  command: process.execPath,
  args: [preload("import fs from 'node:fs'; fs.writeFileSync('pid', String(process.pid))"), EVERYTHING, 'stdio'],
};

/** Left to itself it would listen on every interface. */
export async function overHttp(port = 0) {
  const onLoopback = preload(`import { Server } from 'node:net';
    const { listen } = Server.prototype;
    Server.prototype.listen = function () {
      this.on('request', ({ headers }) => process.send({ headers }));
      return listen.call(this, ${port}, '127.0.0.1', () => process.send(this.address()));
    };`);
  const stdio = ['ignore', 'ignore', 'ignore', 'ipc'];
  const child = spawn(process.execPath, [onLoopback, EVERYTHING, 'streamableHttp'], { env: {}, stdio });
  const ended = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await ended;
  };
  onTestFinished(kill);
  const [address] = await once(child, 'message');
  const headers = [];
  child.on('message', (request) => headers.push(request.headers));
  return { url: `http://127.0.0.1:${address.port}/mcp`, port: address.port, headers, kill };
}

export function mcpFile(mcpServers) {
  const file = join(tempDir(), 'mcp.json');
  writeFileSync(file, typeof mcpServers === 'string' ? mcpServers : JSON.stringify({ mcpServers }));
  return file;
}
