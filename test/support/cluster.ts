import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, globSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Debian keeps the server's programs off PATH. */
const BIN = globSync('/usr/lib/postgresql/*/bin').sort().at(-1) ?? '';

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** PostgreSQL refuses to run as root. */
function serverUser() {
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
}

/** A PostgreSQL server of its own on loopback, in a temporary folder. Only a `durable` one waits for the disk. */
export async function startCluster({ durable = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'patchproof-postgres-'));
  const [user, port, data] = [serverUser(), await freePort(), join(dir, 'data')];
  const password = `p@ss ${randomBytes(8).toString('hex')}`;
  const urlOf = (name) => `postgres://patchproof:${encodeURIComponent(password)}@127.0.0.1:${port}/${name}`;
  const run = async (program, ...args) => {
    const options = { ...user, cwd: dir, maxBuffer: Infinity };
    const { stdout } = await promisify(execFile)(join(BIN, program), args, options).catch((error) => {
      throw error.code === 'ENOENT' ? new Error(`${program} was not found. Install PostgreSQL's server.`) : error;
    });
    return stdout;
  };
  const settings = `-p ${port} -h 127.0.0.1 -k '' -c fsync=${durable ? 'on' : 'off'}`;
  const start = () => run('pg_ctl', 'start', '-w', '-D', data, '-l', 'log', '-o', settings);
  /** As in a crash: connections break with no goodbye. */
  const stop = () => run('pg_ctl', 'stop', '-w', '-D', data, '-m', 'immediate');

  if (user.uid) chownSync(dir, user.uid, user.gid);
  writeFileSync(join(dir, 'password'), password);
  const auth = ['-U', 'patchproof', '-A', 'scram-sha-256', '--pwfile', 'password'];
  await run('initdb', '-D', data, '--no-sync', '-E', 'UTF8', '--locale', 'C', ...auth);
  await start();

  let databases = 0;
  return {
    password,
    run,
    start,
    stop,
    async createDatabase() {
      const name = `test_${++databases}`;
      await run('psql', '-X', '-c', `create database ${name}`, urlOf('postgres'));
      return urlOf(name);
    },
    restore(url, dump) {
      writeFileSync(join(dir, 'dump.sql'), dump);
      return run('psql', '-X', '-1', '-v', 'ON_ERROR_STOP=1', '-f', 'dump.sql', url);
    },
    async remove() {
      await stop().catch(() => undefined);
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
