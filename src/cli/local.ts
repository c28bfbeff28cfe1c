import { readFile } from 'node:fs/promises';
import { machineSettings } from '../config/environment.ts';
import type { RepositoryConfig } from '../config/repository.ts';
import { parseConfig } from '../config/repository-file.ts';
import { messageOf, UserError } from '../config/user-error.ts';
import type { Progress } from '../report/progress.ts';
import type { Bench } from '../verify/verifier-contract.ts';
import type { LocalRepository } from '../workspace/local-repository.ts';
import { readConfig } from '../workspace/read-config.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { openBench } from './bench.ts';
import { liveProgress } from './screen.ts';

/** What `run`, `review` and `verify` have in common. */
interface LocalContext {
  workspace: Workspace;
  bench: Bench;
  scope: string;
  report(progress: Progress): void;
}

/** From `file` if the user named one; else from `commit`, never from the change under test. */
export async function localConfig(local: LocalRepository, commit: string, file?: string): Promise<RepositoryConfig> {
  if (file === undefined) return readConfig(local.repository, commit);
  const content = await readFile(file).catch((error) => {
    throw new UserError(
      `--config cannot be read: ${messageOf(error)}`,
      'Give the path of a YAML file, or leave the option out.',
    );
  });
  return parseConfig(file, content);
}

export async function locally<T>(
  local: LocalRepository,
  signal: AbortSignal,
  work: (context: LocalContext) => Promise<T>,
): Promise<T> {
  if (await local.hasUncommittedChanges())
    console.error('Uncommitted changes are left out: Patchproof works on commits.');
  const bench = await openBench(machineSettings(process.env), process.env.MCP_CONFIG ? [process.env.MCP_CONFIG] : []);
  const progress = liveProgress();
  let workspace: Workspace | undefined;
  try {
    workspace = await local.openWorkspace(signal);
    return await work({ workspace, bench, scope: `local-${local.repository.gitDir}`, report: progress.report });
  } finally {
    progress.close();
    await workspace?.close();
    await bench.sandbox.close();
  }
}
