import { z } from 'zod';
import { type InstallerResults, installerResult } from '../../pipelines/install/installer-result.ts';
import type { PullRecords } from '../../store/pull-records.ts';

const KIND = 'installerResults';
/** Open pull requests may have bases from before an environment's files changed. */
const MAX_KEPT = 10;

const kept = z.array(z.object({ key: z.string(), value: installerResult }));

/** What the installer found for a repository. The record has the number 0, which no issue has. */
export function storedInstallerResults(records: PullRecords, repositoryId: number): InstallerResults {
  const at = { repositoryId, number: 0 };
  const all = async () => (await records.get(at, KIND, kept)) ?? [];
  return {
    get: async (key) => (await all()).find((one) => one.key === key)?.value,
    async set(key, value) {
      const others = (await all()).filter((one) => one.key !== key);
      await records.put(at, KIND, [{ key, value }, ...others].slice(0, MAX_KEPT));
    },
  };
}
