import { join } from 'node:path';
import { Model } from '../agent/model.ts';
import { listen, type Routes, reply } from '../app/http.ts';
import { startRelay } from '../app/relay.ts';
import { WEBHOOK_PATH, webhookHandler } from '../app/webhooks.ts';
import { makeDataDir } from '../config/data-dir.ts';
import {
  appCredentials,
  type Environment,
  machineSettings,
  modelSettings,
  serverSettings,
} from '../config/environment.ts';
import { createProbot, GitHubApp } from '../github/client.ts';
import { lockFolder, openDatabase } from '../store/database.ts';
import { Memories } from '../store/memories.ts';
import { PullRecords } from '../store/pull-records.ts';
import { Queue } from '../store/queue.ts';
import { Runs } from '../store/runs.ts';
import { work } from '../worker/worker.ts';
import { Mirrors } from '../workspace/mirrors.ts';
import { removeTree } from '../workspace/remove-tree.ts';
import { openBench } from './bench.ts';
import { createLogger } from './logger.ts';

export interface Server {
  url: string;
  /** Resolves when no run is under way. */
  idle(): Promise<void>;
  /** Interrupts the runs under way. They carry on at the next start. */
  stop(): Promise<void>;
}

/** Wires the App together and starts it. */
export async function startServer(env: Environment): Promise<Server> {
  const credentials = appCredentials(env);
  const [machine, settings, model] = [machineSettings(env), serverSettings(env), modelSettings(env)];
  const secrets = [credentials.webhookSecret, model.apiKey];
  const log = createLogger(settings.logLevel, secrets);
  const { dataDir } = machine;

  const closers: (() => unknown)[] = [];
  const stop = async () => {
    for (const close of closers.splice(0).reverse()) await close();
  };
  try {
    makeDataDir(dataDir);
    closers.push(lockFolder(join(dataDir, 'server.lock')));
    const db = await openDatabase(join(dataDir, 'patchproof.db'));
    closers.push(() => db.destroy());
    const workDir = join(dataDir, 'work');
    // This server holds the lock, so whatever is here belongs to one that died.
    await removeTree(workDir);
    const bench = await openBench(machine, [process.cwd(), ...(env.PRIVATE_KEY_PATH ? [env.PRIVATE_KEY_PATH] : [])]);
    closers.push(() => bench.sandbox.close());
    const probot = createProbot(credentials, settings, log);
    const github = await GitHubApp.connect(probot);

    const queue = new Queue(db);
    const runs = new Runs(db, queue);
    const routes: Routes = {
      [`POST ${WEBHOOK_PATH}`]: webhookHandler(probot, github.bot, runs, log),
      'GET /healthz': (_, response) => reply(response, 200, { status: 'ready' }),
    };
    const http = await listen(settings, routes, log);
    closers.push(http.close);
    if (settings.relayUrl) closers.push((await startRelay(settings.relayUrl, http.url + WEBHOOK_PATH, log)).stop);

    const stopping = new AbortController();
    const services = {
      github,
      runs,
      workDir,
      bench,
      log,
      secrets,
      prices: model.prices,
      ceilings: model.ceilings,
      records: new PullRecords(db),
      memories: new Memories(db),
      mirrors: new Mirrors(join(dataDir, 'mirrors')),
      model: new Model(model),
      signal: stopping.signal,
    };
    queue.work(
      settings.concurrency,
      (runId) => work(services, runId),
      (error) => log.error({ err: error }, 'The queue met a fault.'),
    );
    closers.push(() => {
      stopping.abort();
      return queue.stop();
    });

    if (!bench.sandbox.confined) log.warn("SANDBOX is off: repositories' and the model's commands run unconfined.");
    log.info(`${github.bot} is ready. Webhooks: ${http.url}${WEBHOOK_PATH}; data: ${dataDir}`);
    return { url: http.url, idle: () => queue.idle(), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
