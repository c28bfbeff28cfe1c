import type { RepositoryConfig } from '../config/repository.ts';
import { CONFIG_PATHS, parseConfig } from '../config/repository-file.ts';
import type { Repository } from './repository.ts';

/** The configuration as a commit holds it. Callers pass a commit that writers merged, never the change under test. */
export async function readConfig(repository: Repository, commit: string): Promise<RepositoryConfig> {
  const contents = await repository.blobs(CONFIG_PATHS.map((path) => `${commit}:${path}`));
  const found = contents.findIndex(Boolean);
  return parseConfig(CONFIG_PATHS[found] ?? '', contents[found]);
}
