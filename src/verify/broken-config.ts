import { ConfigError, isConfigPath } from '../config/repository-file.ts';
import type { Flag } from '../policy/flag.ts';
import type { ChangedFile } from '../text/lines.ts';
import type { Repository } from '../workspace/repository.ts';
import { tryConfig } from '../workspace/settings-files.ts';

/** A change is judged by the merged configuration, so no check would show that it leaves an invalid one behind. */
export async function flagBrokenConfig(repository: Repository, head: string, files: ChangedFile[]): Promise<Flag[]> {
  const error = files.some(({ path }) => isConfigPath(path)) && (await tryConfig(repository, head));
  if (!(error instanceof ConfigError)) return [];
  return error.problems.map(({ line, message }) => ({
    kind: 'configuration-invalid',
    message: `Once merged, this would stop Patchproof here: ${message}`,
    path: error.file,
    ...(line && { line }),
  }));
}
