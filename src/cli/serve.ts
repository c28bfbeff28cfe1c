import { once } from 'node:events';
import { constants, getPriority, setPriority } from 'node:os';
import { keepCredentials, loadEnvironment, makeDataDir, withKeptCredentials } from '../config/data-dir.ts';
import { type Env, hasApp, machineSettings, serverSettings } from '../config/settings.ts';
import { listen } from '../http/server.ts';
import { createSetup } from '../http/setup/registration.ts';
import { createLogger } from './logger.ts';
import { type ServerRole, startServer } from './server.ts';

export async function serveCommand(signal: AbortSignal, { role }: { role?: ServerRole } = {}): Promise<number> {
  const { env: given, mistakes } = loadEnvironment('.env', process.env);
  // Said first and at any LOG_LEVEL, since a mistake may be why the settings are refused.
  const log = createLogger('warn', []);
  for (const { detail, remedy } of mistakes) log.warn(`${detail} ${remedy}`);
  const stopped = once(signal, 'abort');
  // An orchestrator's SIGTERM can wait for the runs. Someone at a terminal wants their prompt back.
  let drain = false;
  process.prependOnceListener('SIGTERM', () => {
    drain = true;
  });
  // What set-up keeps stays on one disk, so each process of a fleet needs the App in its environment.
  if (!role && !hasApp(withKeptCredentials(given))) await register(given, stopped);
  if (signal.aborted) return 0;
  if (role === 'worker') giveWay();
  const server = await startServer(withKeptCredentials(given), role);
  await stopped;
  await server.stop({ drain });
  return 0;
}

/** Runs can wait for a core. A web process or a database on the same machine cannot, since GitHub is waiting for them. */
function giveWay(): void {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
}

/** Serves first-run set-up until an App is registered or the operator gives up. */
async function register(env: Env, stopped: Promise<unknown>): Promise<void> {
  const settings = serverSettings(env);
  const { dataDir } = machineSettings(env);
  makeDataDir(dataDir);
  const setup = createSetup(settings, env.ANTHROPIC_API_KEY, (variables) => keepCredentials(dataDir, variables));
  const http = await listen(settings, [setup.routes], createLogger(settings.logLevel, []));
  console.log(
    `No GitHub App is set up yet. To register one, open this link; it works once:\n\n  ${http.url}${setup.path}\n`,
  );
  await Promise.race([setup.finished, stopped]);
  await http.close();
}
