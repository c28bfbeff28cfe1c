import { join } from 'node:path';
import pLimit from 'p-limit';
import { makeDataDir } from '../config/data-dir.ts';
import type { MachineSettings } from '../config/settings.ts';
import { checkoutSlots } from '../environment/session.ts';
import { openSandbox } from '../sandbox/open.ts';
import type { ExecutionHost } from '../verify/verifier-contract.ts';

/** Opens the sandbox and caches in which repositories' commands run. They see neither the data folder nor `hidden`. */
export async function openExecutionHost(settings: MachineSettings, hidden: string[]): Promise<ExecutionHost> {
  const { dataDir, sandboxed, cacheBytes, registries, fetchesToolchains, suites, limits } = settings;
  makeDataDir(dataDir);
  const sandbox = await openSandbox({ off: !sandboxed, hidden: [dataDir, ...hidden], limits });
  return {
    sandbox,
    cacheDir: join(dataDir, 'cache'),
    cacheBytes,
    registries,
    fetchesToolchains,
    slot: pLimit(suites),
    checkouts: checkoutSlots(suites),
  };
}
