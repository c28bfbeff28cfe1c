import { execFile } from 'node:child_process';
import { constants, existsSync } from 'node:fs';
import { access, mkdtemp, realpath, stat, statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import semver from 'semver';
import { type Env, machineSettings } from '../../config/settings.ts';
import { errorMessage } from '../../config/user-error.ts';
import { collectEntries } from '../../ecosystems/index.ts';
import { versionIn } from '../../environment/toolchains.ts';
import { findProgram } from '../../sandbox/confinement/toolchains.ts';
import { openSandbox } from '../../sandbox/open.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { createSandboxFolders } from '../../sandbox/sandbox.ts';
import { removeTree } from '../../workspace/remove-tree.ts';
import { type DoctorCheck, failed, ok, warning } from './check.ts';

/** The first with `merge-tree --write-tree`. */
const MIN_GIT_VERSION = '2.38.0';
const MIN_FREE_GB = 2;

const TOOLCHAINS = collectEntries(({ toolchains }) => toolchains);
const TOOLCHAIN_TIMEOUT_MS = 60_000;

async function readVersion(program: string, signal: AbortSignal): Promise<string | undefined> {
  const ran = await promisify(execFile)(program, ['--version'], { signal }).catch(() => undefined);
  return ran && versionIn(ran.stdout);
}

export const git: DoctorCheck = async (_, signal) => {
  const version = await readVersion('git', signal);
  const remedy = `Install git ${MIN_GIT_VERSION} or later with your package manager, as in \`sudo apt-get install git\`.`;
  if (!version) return [failed('No working git is on PATH.', remedy)];
  return [
    semver.gte(semver.coerce(version) ?? '0.0.0', MIN_GIT_VERSION)
      ? ok(version)
      : failed(`${version} is too old.`, remedy),
  ];
};

export const ripgrep: DoctorCheck = async (_, signal) => {
  const version = await readVersion('rg', signal);
  const remedy = 'Run `sudo apt-get install ripgrep`, or the same with your package manager.';
  return [version ? ok(version) : failed('No working rg is on PATH, so the model cannot search.', remedy)];
};

export const dataFolder: DoctorCheck = async (env) => {
  const { dataDir } = machineSettings(env);
  // The server makes the folder, so what matters until then is the nearest one that exists.
  let folder = dataDir;
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    if (!(await stat(folder)).isDirectory()) throw new Error(`${folder} is not a folder`);
    await access(folder, constants.W_OK);
  } catch (error) {
    return [failed(`${dataDir} cannot be used: ${errorMessage(error)}`, 'Set DATA_DIR to a writable folder.')];
  }
  const { bavail, bsize } = await statfs(folder);
  const free = (bavail * bsize) / 1e9;
  const detail = `${dataDir}, with ${free.toFixed(1)} GB free`;
  return [free < MIN_FREE_GB ? warning(detail, 'Free some space, lower CACHE_MB, or move DATA_DIR.') : ok(detail)];
};

function sandboxFor(env: Env): Promise<Sandbox> {
  const { sandboxed, dataDir } = machineSettings(env);
  return openSandbox({ off: !sandboxed, hidden: [dataDir, process.cwd()] });
}

export const sandbox: DoctorCheck = async (env) => {
  const opened = await sandboxFor(env);
  await opened.close();
  if (opened.confined) return [ok('a trial command ran confined')];
  return [warning("SANDBOX is off: repositories' and the model's commands run unconfined.", 'Unset SANDBOX.')];
};

/** Asks inside the sandbox, where checks will look. If there is none, which is another check's news, it asks outside. */
export const toolchains: DoctorCheck = async (env, signal) => {
  const runner = await sandboxFor(env).catch(() => openSandbox({ off: true }));
  const root = await realpath(await mkdtemp(join(tmpdir(), 'patchproof-doctor-')));
  const probe = async ([name, flag]: [string, string]) => {
    const folders = createSandboxFolders(join(root, name), []);
    const ran = await runner.run({ folders, script: `${name} ${flag}`, timeoutMs: TOOLCHAIN_TIMEOUT_MS, signal });
    return { name, version: ran.exitCode === 0 && versionIn(ran.output), said: ran.output.trim().split('\n')[0] };
  };
  const onPath = [...TOOLCHAINS].filter(([name]) => findProgram(name, process.env.PATH));
  const probed = [];
  try {
    for (const toolchain of onPath) probed.push(await probe(toolchain));
  } finally {
    await runner.close();
    await removeTree(root);
  }

  const working = probed.flatMap(({ name, version }) => (version ? `${name} ${version}` : []));
  const absent = [...TOOLCHAINS.keys()].filter((name) => !onPath.some(([found]) => found === name));
  const summary = `${working.join(', ')}${absent.length > 0 ? `; not on PATH: ${absent.join(', ')}` : ''}`;
  const remedy = "Install it outside DATA_DIR and the server's own folder, and put its `bin` on the server's PATH.";
  return [
    working.length > 0
      ? ok(summary)
      : failed('None works, so no check can run.', "Put those that your repositories need on the server's PATH."),
    ...probed.flatMap(({ name, version, said }) =>
      version
        ? []
        : warning(`${name} is on PATH, but does not work where checks run: ${said || 'it printed nothing'}`, remedy),
    ),
  ];
};
