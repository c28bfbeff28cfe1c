import type { Logger } from 'probot';
import type { Octokit } from '../../github/client.ts';
import { isNotFound, retryWhileLagging } from '../../github/retries.ts';
import { latestInstallation, noteRemoval, readRemovals } from '../../store/removals.ts';
import type { Runs } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { notePublic } from '../../store/visibility.ts';
import type { ExecutionHost } from '../../verify/verifier-contract.ts';
import { Cache } from '../../workspace/cache.ts';
import type { Mirrors } from '../../workspace/mirrors.ts';
import { cacheScope } from './workspaces.ts';

// A repository's code stays on a worker's disk only while the App is installed on that repository.

async function mirroredRepositories(mirrors: Mirrors): Promise<number[]> {
  return (await mirrors.names()).map(Number).filter(Number.isSafeInteger);
}

/** Deletes this worker's mirrors and caches of the repositories that the App has lost, once their runs have stopped. */
export async function deleteRemoved(
  db: Database,
  mirrors: Mirrors,
  { cacheDir, cacheBytes }: Pick<ExecutionHost, 'cacheDir' | 'cacheBytes'>,
  log: Logger,
): Promise<void> {
  const removals = await readRemovals(db);
  if (removals.size === 0) return;
  for (const id of await mirroredRepositories(mirrors)) {
    const removedAt = removals.get(id);
    const purgeCaches = () => {
      const cache = new Cache(cacheDir, cacheBytes);
      return cache.purge((scope) => scope.split('@')[0] === cacheScope(id)).finally(() => cache.release());
    };
    if (removedAt && (await mirrors.remove(String(id), removedAt, purgeCaches)))
      log.info(`The mirror and caches of repository ${id} were deleted.`);
  }
}

/**
 * Asks GitHub about each mirrored repository, since the webhook that says it was lost or made public may never come.
 */
export async function auditMirrors(db: Database, runs: Runs, mirrors: Mirrors, app: Octokit, signal: AbortSignal) {
  for (const id of await mirroredRepositories(mirrors)) {
    // With no run stored there is no installation to ask about, and nothing that needs the mirror.
    const installationId = await latestInstallation(db, id);
    const access = installationId === undefined ? 'lost' : await readAccess(app, installationId, id, signal);
    if (access === 'lost') await noteRemoval(db, runs, { cause: 'removed', installationId, repositoryIds: [id] });
    if (access === 'public') await notePublic(db, id);
  }
}

/**
 * Asks for a token. GitHub answers 404 if the installation is gone and 422 if it lacks the repository, but also while
 * it lags. Runs are cancelled over the answer, so only a refusal that lasts counts.
 */
async function readAccess(app: Octokit, installationId: number, repositoryId: number, signal: AbortSignal) {
  const requestToken = () =>
    app.rest.apps.createInstallationAccessToken({
      installation_id: installationId,
      repository_ids: [repositoryId],
      permissions: { contents: 'read' },
      request: { signal, retries: 0 },
    });
  try {
    const { data } = await retryWhileLagging(requestToken, isNotFound);
    return data.repositories?.some((one) => one.id === repositoryId && one.private === false) ? 'public' : 'kept';
  } catch (error) {
    signal.throwIfAborted();
    // An outage or a suspension passes, and must not keep the other mirrors from their turn.
    return isNotFound(error) ? 'lost' : 'unknown';
  }
}
