import { openOperatorTools } from '../agent/mcp/operator-tools.ts';
import { Model } from '../agent/model.ts';
import { withSavedCredentials } from '../config/data-dir.ts';
import { mcpServers } from '../config/mcp.ts';
import { withinCeilings } from '../config/repository-file.ts';
import { modelSettings } from '../config/settings.ts';
import type { RunContext } from '../pipelines/context.ts';
import { localJournal } from '../store/journal.ts';
import { openDatabase } from '../store/sqlite/database.ts';
import type { LocalRepository } from '../workspace/local-repository.ts';
import { localConfig, withLocalWorkspace } from './local.ts';

/** Runs a pipeline on a local repository. Its journal is in memory: only the server carries on after a crash. */
export async function withLocalAgent<T>(
  local: LocalRepository,
  { trusted, configFile, signal }: { trusted: string; configFile?: string; signal: AbortSignal },
  work: (context: RunContext) => Promise<T>,
): Promise<T> {
  const settings = modelSettings(withSavedCredentials(process.env));
  const config = withinCeilings(await localConfig(local, trusted, configFile), settings.ceilings);
  const servers = mcpServers(process.env);
  const db = await openDatabase(':memory:');
  const operator = await openOperatorTools(servers, console.error);
  try {
    const agent = {
      journal: await localJournal(db),
      model: new Model(settings),
      prices: settings.prices,
      operatorTools: operator.toolsFor,
    };
    return await withLocalWorkspace(local, signal, (context) =>
      work({ ...context, ...agent, config, trusted, signal }),
    );
  } finally {
    await Promise.all([db.destroy(), operator.close()]);
  }
}
