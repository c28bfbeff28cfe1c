// The App as `patchproof serve` starts it, with a note of every process that it spawns.
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { startServer } from '../src/cli/server.ts';
import { serveParent } from './child.ts';
import { now } from './clock.ts';

export interface Spawn {
  args: string[];
  from: number;
  to: number;
}

const spawns: Spawn[] = [];
subscribe('child_process', (message) => {
  const child = (message as { process: ChildProcess }).process;
  const from = now();
  child.once('exit', () => spawns.push({ args: child.spawnargs, from, to: now() }));
});

const starting = startServer(process.env);
serveParent(
  async () => {
    const server = await starting;
    await server.idle();
    return { url: server.url, spawns: spawns.splice(0) };
  },
  async () => (await starting).stop(),
);
