import { readFile } from 'node:fs/promises';
import type { RepositoryConfig } from '../config/repository.ts';
import { parseConfig } from '../config/repository-file.ts';
import { machineSettings } from '../config/settings.ts';
import { errorMessage, UserError } from '../config/user-error.ts';
import type { Progress } from '../report/progress.ts';
import type { ExecutionHost } from '../verify/verifier-contract.ts';
import type { LocalRepository } from '../workspace/local-repository.ts';
import { readConfig } from '../workspace/settings-files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { openExecutionHost } from './execution-host.ts';
import { liveProgress } from './screen.ts';

/** What `run`, `review` and `verify` have in common. */
interface LocalContext {
  workspace: Workspace;
  executionHost: ExecutionHost;
  scope: string;
  repositoryNames: string[];
  report(progress: Progress): void;
}

/** The configuration from `file` if the user named one, or else from `commit`: never from the change under test. */
export async function localConfig(local: LocalRepository, commit: string, file?: string): Promise<RepositoryConfig> {
  if (file === undefined) return readConfig(local.repository, commit);
  const content = await readFile(file).catch((error) => {
    throw new UserError(
      `--config cannot be read: ${errorMessage(error)}`,
      'Give the path of a YAML file, or leave the option out.',
    );
  });
  return parseConfig(file, content);
}

/** Runs `work` with a workspace and a sandbox for a local repository, and shows its progress. */
export async function withLocalWorkspace<T>(
  local: LocalRepository,
  signal: AbortSignal,
  work: (context: LocalContext) => Promise<T>,
): Promise<T> {
  const executionHost = await openExecutionHost(
    machineSettings(process.env),
    process.env.MCP_CONFIG ? [process.env.MCP_CONFIG] : [],
  );
  const progress = liveProgress();
  let workspace: Workspace | undefined;
  try {
    workspace = await local.openWorkspace(executionHost, signal);
    const [scope, repositoryNames] = [`local-${local.repository.gitDir}`, await local.remoteNames()];
    return await work({ workspace, executionHost, scope, repositoryNames, report: progress.report });
  } finally {
    progress.close();
    await workspace?.close();
    await executionHost.sandbox.close();
  }
}
