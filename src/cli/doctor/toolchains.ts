import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type MachineSettings, machineSettings } from '../../config/settings.ts';
import { collect } from '../../ecosystems/index.ts';
import { reportedName } from '../../environment/toolchains/catalog.ts';
import { lastError } from '../../environment/toolchains/fetcher.ts';
import {
  canBootstrap,
  hostsToReach,
  parseVersions,
  readChannel,
  searchScript,
} from '../../environment/toolchains/micromamba.ts';
import { versionIn } from '../../environment/toolchains/probe.ts';
import { findProgram } from '../../sandbox/confinement/toolchains.ts';
import { openSandbox } from '../../sandbox/open.ts';
import { type CommandResult, createSandboxFolders, type NetworkGrant } from '../../sandbox/sandbox.ts';
import { removeTree } from '../../workspace/remove-tree.ts';
import { type Diagnosis, type DoctorCheck, failed, ok, warning } from './check.ts';
import { sandboxFor } from './machine.ts';

const TIMEOUT_MS = 60_000;

const PROGRAMS = collect(({ toolchains }) => toolchains?.provides)
  .filter(({ isLibrary }) => !isLibrary)
  .map((toolchain) => ({
    name: reportedName(toolchain),
    program: /^[\w-]+/.exec(toolchain.probe)?.[0] ?? '',
    probe: toolchain.probe,
  }));

type Run = (script: string, network?: NetworkGrant) => Promise<CommandResult>;

/** Asks inside the sandbox, where checks will look. If there is none, which is another check's news, it asks outside. */
export const toolchains: DoctorCheck = async (env, signal) => {
  const settings = machineSettings(env);
  const runner = await sandboxFor(env).catch(() => openSandbox({ off: true }));
  const root = await realpath(await mkdtemp(join(tmpdir(), 'patchproof-doctor-')));
  const folders = createSandboxFolders(root, []);
  const run: Run = (script, network) => runner.run({ folders, script, network, timeoutMs: TIMEOUT_MS, signal });
  try {
    return [...(await checkInstalled(run, settings.fetchesToolchains)), await checkFetching(run, settings)];
  } finally {
    await runner.close();
    await removeTree(root);
  }
};

async function checkInstalled(run: Run, fetches: boolean): Promise<Diagnosis[]> {
  const onPath = PROGRAMS.filter(({ program }) => findProgram(program, process.env.PATH));
  const probed = [];
  for (const { name, probe } of onPath) {
    const { exitCode, output } = await run(`set -o pipefail; ${probe}`);
    probed.push({ name, version: exitCode === 0 && versionIn(output), said: output.trim().split('\n')[0] });
  }
  const working = probed.flatMap(({ name, version }) => (version ? `${name} ${version}` : []));
  const absent = PROGRAMS.filter((one) => !onPath.includes(one)).map(({ name }) => name);
  const summary = `${working.join(', ') || 'none works'}${absent.length > 0 ? `; not on PATH: ${absent.join(', ')}` : ''}`;
  const remedy = "Install it outside DATA_DIR and the server's own folder, and put its `bin` on the server's PATH.";
  return [
    working.length > 0 || fetches
      ? ok(summary)
      : failed('None works, so no check can run.', "Put those that your repositories need on the server's PATH."),
    ...probed.flatMap(({ name, version, said }) =>
      version
        ? []
        : warning(`${name} is on PATH, but does not work where checks run: ${said || 'it printed nothing'}`, remedy),
    ),
  ];
}

async function checkFetching(run: Run, { fetchesToolchains, registries }: MachineSettings): Promise<Diagnosis> {
  if (!fetchesToolchains) return ok('TOOLCHAINS=host, so no others are fetched');
  const program = findProgram('micromamba', process.env.PATH);
  const orHost = 'or set TOOLCHAINS=host.';
  if (!program) {
    return canBootstrap()
      ? ok('others are fetched from conda-forge; not tried, since micromamba is itself fetched at first need')
      : warning('Others cannot be fetched without micromamba.', `Put micromamba on the server's PATH, ${orHost}`);
  }
  const channel = await readChannel();
  const script = searchScript({ program, channel }, 'micromamba');
  const { output, hosts } = await run(script, { hosts: hostsToReach(channel, registries), public: false });
  if (parseVersions(output).length > 0) return ok('others can be fetched from conda-forge');
  const blocked = hosts.blocked.join(', ');
  return blocked
    ? warning(`Others cannot be fetched: REGISTRIES does not list ${blocked}.`, `Add that, ${orHost}`)
    : warning(`Others cannot be fetched: ${lastError(output)}`, `Let this machine reach conda-forge, ${orHost}`);
}
