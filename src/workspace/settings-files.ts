import type { RepositoryConfig } from '../config/repository.ts';
import {
  ConfigError,
  type ConfigFile,
  checkConfigSize,
  configAlone,
  isConfigPath,
  parseConfig,
  parseConfigFile,
} from '../config/repository-file.ts';
import { type Repository, SYMLINK_MODE } from './repository.ts';

/** How far back a valid version of a broken file is looked for. */
const MAX_VERSIONS = 20;

/** The configuration as a commit holds it. What a run obeys comes from a merged commit, never from the change under test. */
export async function readConfig(repository: Repository, commit: string): Promise<RepositoryConfig> {
  const file = await readConfigFile(repository, commit);
  return file ? configAlone(file) : parseConfig('', undefined);
}

async function readConfigFile(repository: Repository, commit: string): Promise<ConfigFile | undefined> {
  const [file, ...others] = (await repository.settingsFiles(commit)).filter(({ path }) => isConfigPath(path));
  if (!file) return undefined;
  const rival = others.find(({ oid }) => oid !== file.oid);
  if (rival)
    throw new ConfigError(file.path, [{ message: `${rival.path} is there too, and differs. Keep one of them` }]);
  if (file.mode === SYMLINK_MODE)
    throw new ConfigError(file.path, [{ message: 'this is a link. Put the file itself here' }]);
  const [size = 0] = await repository.sizes([file.oid]);
  checkConfigSize(file.path, size);
  return parseConfigFile(file.path, (await repository.blobs([file.oid]))[0]);
}

/** A commit's configuration file, if it has one, or the fault in it. */
export function tryConfig(repository: Repository, commit: string): Promise<ConfigFile | ConfigError | undefined> {
  return readConfigFile(repository, commit).catch(asConfigError);
}

/** A `catch` handler that returns a fault in the configuration, and rethrows any other error. */
export function asConfigError(error: unknown): ConfigError {
  if (error instanceof ConfigError) return error;
  throw error;
}

/**
 * The configuration that held on a branch before it broke, if a valid version is found. `resolve` is given each earlier
 * file, which may be none, and adds what that inherits.
 */
export async function lastValidConfig(
  repository: Repository,
  tip: string,
  resolve: (file: ConfigFile | undefined) => Promise<RepositoryConfig | ConfigError>,
): Promise<RepositoryConfig | undefined> {
  const args = ['log', '--first-parent', '--format=%P', `--max-count=${MAX_VERSIONS}`, tip, '--'];
  const edits = await repository.git.text([...args, ':(icase).github/agent.y*ml'], {
    env: { GIT_LITERAL_PATHSPECS: '0' },
  });
  for (const [before] of edits.split('\n').map((parents) => parents.split(' '))) {
    const file = before ? await tryConfig(repository, before) : undefined;
    const config = file instanceof ConfigError ? file : await resolve(file);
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
