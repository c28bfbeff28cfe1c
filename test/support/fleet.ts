import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { storeSettings } from '../../src/config/settings.ts';
import { openStore } from '../../src/store/store.ts';
import { removeTree } from '../../src/workspace/remove-tree.ts';
import { GitHubStandIn } from '../../testkit/github/github-stand-in.ts';
import { ScriptedModel } from '../../testkit/model/scripted-model.ts';
import { networkGuardFlag } from '../../testkit/network-guard.ts';
import { freePort } from './cluster.ts';
import { PROJECT } from './scripts.ts';

const BIN = join(import.meta.dirname, '../../bin/patchproof.js');

/** The first truthy result of `look`. */
export async function until(what, look, limitMs = 600_000) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await sleep(100)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** How many turns the model has had in a request's conversation. */
export const turnOf = ({ body }) => body.messages.filter(({ role }) => role === 'assistant').length;

/**
 * Scripts the model by a conversation's length, so that a call which is made again gets the same reply, and any number
 * of runs can share the script. A conversation that outlasts it gets the last reply again.
 */
export function scriptByTurn(model, script, options = {}) {
  for (const [role, replies] of Object.entries(script)) {
    const reply = (request) => {
      model.script({ [role]: [reply] }, options);
      return replies[turnOf(request)] ?? replies.at(-1);
    };
    // A spare for each request that may come before the last has put the reply back.
    model.script({ [role]: Array(16).fill(reply) }, options);
  }
}

/** Both stand-ins and a store, for real server processes to share. Needs no test runner. */
export async function startFleet(extra = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'patchproof-fleet-')));
  const [github, model, port] = await Promise.all([GitHubStandIn.start(), ScriptedModel.start(), freePort()]);
  github.webhookUrl = `http://127.0.0.1:${port}/api/github/webhooks`;
  const local = {
    HOST: '127.0.0.1',
    GITHUB_WRITE_SPACING: 'off',
    LEASE_SECONDS: '10',
    LOG_LEVEL: 'debug',
    TOOLCHAINS: 'host',
  };
  const env = { ...github.env, ...model.env, ...local, DATA_DIR: join(dir, 'data'), ...extra };
  mkdirSync(env.DATA_DIR);
  const store = await openStore(storeSettings(env), () => undefined);
  const processes = [];

  const fleet = {
    github,
    model,
    env,
    store,
    processes,
    url: `http://127.0.0.1:${port}`,
    rows: (table) => store.db.selectFrom(table).selectAll().execute(),
    /** Waits until there are `count` runs or more, all ended. */
    ended: (count = 1, limitMs = undefined) =>
      until(
        `${count} run(s) to end`,
        async () => {
          const runs = await fleet.rows('runs');
          return runs.length >= count && runs.every(({ ended_at }) => ended_at) && runs;
        },
        limitMs,
      ),
    async addProject(name = 'example/double', files = PROJECT) {
      const repo = await github.addRepository(name);
      // No server is to hear of this.
      const { url } = fleet;
      github.webhookUrl = undefined;
      await repo.push('main', files, { message: 'Start the project' });
      github.webhookUrl = `${url}/api/github/webhooks`;
      return repo;
    },
    /** Resolves once the process is ready. With PostgreSQL, each has a data folder of its own. */
    async serve({ role = undefined, env: own = {}, flags = [], under = [] } = {}) {
      const home = join(dir, `process-${processes.length}`);
      mkdirSync(home);
      const place = {
        PORT: String(role === 'worker' ? 0 : port),
        DATA_DIR: env.DATABASE_URL ? join(home, 'data') : env.DATA_DIR,
      };
      const node = [process.execPath, networkGuardFlag(), ...flags];
      const argv = [...under, ...node, BIN, 'serve', ...(role ? ['--role', role] : [])];
      const server = startProcess(argv, home, { ...env, ...place, ...own });
      processes.push(server);
      await server.logged(/is ready/);
      return server;
    },
    async close() {
      await Promise.all(processes.map((server) => server.stop('SIGKILL')));
      await Promise.all([store.close(), github.close(), model.close()]);
      await removeTree(dir);
    },
  };
  return fleet;
}

function startProcess([program, ...args], cwd, env) {
  const { PATH, HOME } = process.env;
  const child = spawn(program, args, { cwd, env: { PATH, HOME, TMPDIR: cwd, ...env } });
  const exited = once(child, 'exit').then(([code, signal]) => code ?? signal);
  const server = {
    child,
    exited,
    dataDir: env.DATA_DIR,
    since: new Date().toISOString(),
    output: '',
    alive: () => child.exitCode === null && child.signalCode === null,
    /** The log so far. */
    entries: () =>
      server.output
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    logged: (pattern) =>
      until(`${pattern} in the log`, () => {
        const match = pattern.exec(server.output);
        if (!match && !server.alive()) throw new Error(`The server ended first:\n${server.output}`);
        return match;
      }),
    stop(signal) {
      child.kill(signal);
      return exited;
    },
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      server.output += text;
    });
  }
  return server;
}
