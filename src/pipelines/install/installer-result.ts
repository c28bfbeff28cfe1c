import { z } from 'zod';
import { proposedEnvironment } from '../../agent/roles/installer.ts';
import type { ExecutionHost } from '../../verify/verifier-contract.ts';
import { Cache } from '../../workspace/cache.ts';

/** What came of asking the installer: an environment that the runtime accepted, or why there is none. */
export const installerResult = z.union([
  z.object({
    proposal: proposedEnvironment,
    /** A digest of the repository's files that the proposal's commands name. */
    named: z.string(),
  }),
  z.object({ refusal: z.string() }),
]);
export type InstallerResult = z.infer<typeof installerResult>;

/** Keeps the installer's results from run to run, by a digest of the files that an environment rests on. */
export interface InstallerResults {
  get(key: string): Promise<InstallerResult | undefined>;
  set(key: string, value: InstallerResult): Promise<void>;
}

/** For the command line, which has no store: they are kept beside the repository's installs. */
export function cachedInstallerResults({ cacheDir, cacheBytes }: ExecutionHost, scope: string): InstallerResults {
  const using = <T>(work: (cache: Cache) => Promise<T>) => {
    const cache = new Cache(cacheDir, cacheBytes, scope);
    return work(cache).finally(() => cache.release());
  };
  return {
    get: async (key) => (await using((cache) => cache.get(key, installerResult)))?.value,
    set: async (key, value) => void (await using((cache) => cache.put(key, value))),
  };
}
