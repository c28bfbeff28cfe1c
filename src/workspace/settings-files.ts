import type { RepositoryConfig } from '../config/repository.ts';
import { ConfigError, checkConfigSize, isConfigPath, parseConfig } from '../config/repository-file.ts';
import { type Repository, SYMLINK_MODE } from './repository.ts';

/** How far back a valid version of a broken file is looked for. */
const MAX_VERSIONS = 20;

/** The configuration as a commit holds it. What a run obeys comes from a merged commit, never from the change under test. */
export async function readConfig(repository: Repository, commit: string): Promise<RepositoryConfig> {
  const [file, ...others] = (await repository.settingsFiles(commit)).filter(({ path }) => isConfigPath(path));
  if (!file) return parseConfig('', undefined);
  const rival = others.find(({ oid }) => oid !== file.oid);
  if (rival)
    throw new ConfigError(file.path, [{ message: `${rival.path} is there too, and differs. Keep one of them` }]);
  if (file.mode === SYMLINK_MODE)
    throw new ConfigError(file.path, [{ message: 'this is a link. Put the file itself here' }]);
  const [size = 0] = await repository.sizes([file.oid]);
  checkConfigSize(file.path, size);
  return parseConfig(file.path, (await repository.blobs([file.oid]))[0]);
}

/** As `readConfig`, but a fault in the file is the result. */
export function tryConfig(repository: Repository, commit: string): Promise<RepositoryConfig | ConfigError> {
  return readConfig(repository, commit).catch((error) => {
    if (error instanceof ConfigError) return error;
    throw error;
  });
}

/** The configuration that held on a branch before its file broke. */
export async function lastValidConfig(repository: Repository, tip: string): Promise<RepositoryConfig | undefined> {
  const args = ['log', '--first-parent', '--format=%P', `--max-count=${MAX_VERSIONS}`, tip, '--'];
  const edits = await repository.git.text([...args, ':(icase).github/agent.y*ml'], {
    env: { GIT_LITERAL_PATHSPECS: '0' },
  });
  for (const [before] of edits.split('\n').map((parents) => parents.split(' '))) {
    const config = before ? await tryConfig(repository, before) : parseConfig('', undefined);
    if (!(config instanceof ConfigError)) return config;
  }
  return undefined;
}

const TEMPLATE = /^(?:\.github\/|docs\/)?pull_request_template(?:\.md|\.txt)?$/i;

/** The repository's pull request template, from any folder where GitHub looks for one. */
export async function readPullTemplate(repository: Repository, commit: string): Promise<string | undefined> {
  const file = (await repository.settingsFiles(commit)).find(({ path }) => TEMPLATE.test(path));
  return file && (await repository.blobs([file.oid]))[0]?.toString();
}
