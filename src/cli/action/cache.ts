// The cache travels between jobs as one archive, whose digest ends its key. GitHub prefers a pull request's own cache to
// the default branch's, and an earlier commit's job can save one at any moment. So only the list of the default
// branch's keys is trusted, never what is restored.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { errorMessage } from '../../config/user-error.ts';
import { workflowCommands } from '../../report/actions.ts';
import { removeTree } from '../../workspace/remove-tree.ts';
import type { ActionsJob } from './job.ts';

const PREFIX = `patchproof-evidence-${process.platform}-${process.arch}-`;
const KEY = new RegExp(`^${PREFIX}[0-9a-f]{64}$`);
/** Both are in the runner's temporary folder, where `action.yml` puts the archive and `DATA_DIR`. */
const ARCHIVE = 'patchproof-cache.tar';
const FOLDER = 'patchproof/cache';

/** The key of the default branch's newest cache, if there is one and GitHub will say. */
export async function findCacheKey({ octokit, at, defaultRef: ref }: ActionsJob): Promise<string | undefined> {
  if (!ref) return undefined;
  try {
    const newest = { key: PREFIX, sort: 'created_at', direction: 'desc', per_page: 1 } as const;
    const { data } = await octokit.rest.actions.getActionsCacheList({ ...at, ref, ...newest });
    return data.actions_caches[0]?.key?.match(KEY)?.[0];
  } catch (error) {
    const remedy = 'Give the job the permission `actions: read`.';
    return notify('No cache is used', `GitHub does not say who wrote it: ${errorMessage(error)}. ${remedy}`);
  }
}

/** Unpacks the archive that was restored, if it is the one that the default branch saved. */
export async function unpackCache({ tempDir, cacheKey }: ActionsJob): Promise<void> {
  const archive = join(tempDir, ARCHIVE);
  if (!existsSync(archive)) return;
  try {
    if ((await keyFor(archive)) === cacheKey) await tar(tempDir, '--extract');
    else notify('No cache is used', 'The one that GitHub restored is not what the default branch saved.');
  } catch (error) {
    await removeTree(join(tempDir, FOLDER));
    notify('No cache is used', errorMessage(error));
  }
  await rm(archive);
}

/** Packs the cache, and gives the key to save it under. It only saves time, so a failure stops nothing. */
export async function packCache({ tempDir }: ActionsJob): Promise<string | undefined> {
  if (!existsSync(join(tempDir, FOLDER))) return undefined;
  try {
    // This format keeps fractions of a second, which Cargo compares.
    await tar(tempDir, '--create', '--posix');
    return await keyFor(join(tempDir, ARCHIVE));
  } catch (error) {
    return notify('No cache is saved', errorMessage(error));
  }
}

const tar = (cwd: string, ...args: string[]) => promisify(execFile)('tar', [...args, '-f', ARCHIVE, FOLDER], { cwd });

async function keyFor(archive: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(archive), hash);
  return PREFIX + hash.digest('hex');
}

function notify(title: string, message: string): undefined {
  console.log(workflowCommands([{ level: 'notice', title, message }]));
}
