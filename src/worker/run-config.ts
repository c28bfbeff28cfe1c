import type { RepositoryConfig } from '../config/repository.ts';
import { ConfigError, isConfigPath } from '../config/repository-file.ts';
import { isAboutPull } from '../store/job.ts';
import { fetchRefs, type Remote } from '../workspace/remote.ts';
import type { Repository } from '../workspace/repository.ts';
import { lastValidConfig, tryConfig } from '../workspace/settings-files.ts';
import { Workspace } from '../workspace/workspace.ts';
import type { JobContext } from './services.ts';

/**
 * The configuration that a run obeys: the default branch's. If that is broken, nothing runs, but for the pull request
 * that mends it, which a required check would otherwise lock out. It is judged by the last valid version, not its own.
 */
export async function configFor(
  ctx: JobContext,
  mirror: Repository,
  remote: Remote,
  trusted: string,
): Promise<RepositoryConfig> {
  const config = await tryConfig(mirror, trusted);
  if (!(config instanceof ConfigError)) return config;
  const mends = isAboutPull(ctx.run.job) && (await mendsConfig(ctx, mirror, remote, trusted));
  const earlier = mends && (await lastValidConfig(mirror, trusted));
  if (earlier) return earlier;
  throw config;
}

async function mendsConfig(
  { run: { job }, workDir, signal }: JobContext,
  mirror: Repository,
  remote: Remote,
  trusted: string,
) {
  const workspace = await Workspace.open(workDir, mirror);
  try {
    const { repository } = workspace;
    const revision = 'head' in job ? job.head : 'refs/pull/head';
    if (!(await repository.resolve(revision)))
      await fetchRefs(repository, remote, [`+refs/pull/${job.number}/head:refs/pull/head`], signal);
    const head = await repository.resolve(revision);
    const base = head && (await repository.mergeBase(trusted, head));
    if (!head || !base) return false;
    // A branch from before the fault has a valid file too, yet merging it mends nothing.
    const changes = await repository.changes(base, head);
    const touches = changes.some(({ path, before }) => isConfigPath(path) || isConfigPath(before?.path ?? ''));
    return touches && !((await tryConfig(repository, head)) instanceof ConfigError);
  } finally {
    await workspace.close();
  }
}
