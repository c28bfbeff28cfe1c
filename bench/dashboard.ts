// How long the dashboard's pages take over a full SQLite store: node script/tool.js bench/dashboard.ts [RUNS]
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createLogger } from '../src/cli/logger.ts';
import { serverSettings, storeSettings } from '../src/config/settings.ts';
import { createDashboard } from '../src/dashboard/dashboard.ts';
import { metricsRoutes } from '../src/http/metrics.ts';
import { listen } from '../src/http/server.ts';
import { DAY_MS, inMs } from '../src/store/schema.ts';
import { openStore } from '../src/store/store.ts';

const RUNS = Number(process.argv[2] ?? 10_000);
const CHARGES_A_RUN = 40;
const TURNS = 300;
const OUTPUT = 'a line of output\n'.repeat(2000);
const STEPS = 20;
const TESTS_A_STEP = 1000;
const REPEATS = 9;

const env = { DATA_DIR: mkdtempSync(join(tmpdir(), 'patchproof-bench-')), DASHBOARD_TOKEN: randomUUID() };
const { db, runs, close } = await openStore(storeSettings(env), console.error);
const longRun = randomUUID();
const ids = Array.from({ length: RUNS }, (_, index) => (index === 0 ? longRun : randomUUID()));

await db.transaction().execute(async (transaction) => {
  for (const [index, id] of ids.entries()) {
    const at = inMs((-30 * DAY_MS * index) / RUNS);
    const repository = { id: 1 + (index % 50), owner: 'example', name: `project-${index % 50}` };
    const job = JSON.stringify({ kind: 'label', repository, number: 1, sender: 'maintainer', issue: { title: id } });
    const ending = { state: 'done', verdict: 'proven', created_at: at, ended_at: at } as const;
    await transaction
      .insertInto('runs')
      .values({ id, lane: id, job, installation_id: 1, repository_id: repository.id, ...ending })
      .execute();
    const charges = Array.from({ length: CHARGES_A_RUN }, () => ({ run_id: id, at, usd: 0.02, charge: '{}' }));
    await transaction.insertInto('charges').values(charges).execute();
  }
  for (let position = 0; position < 2 * TURNS; position++) {
    const id = `call-${Math.floor(position / 2)}`;
    const [role, block] =
      position % 2 === 0
        ? ['assistant', { type: 'tool_use', id, name: 'bash', input: { command: `npm test -- --grep ${id}` } }]
        : ['user', { type: 'tool_result', tool_use_id: id, content: OUTPUT }];
    const entry = JSON.stringify({ round: 1, role, content: [block] });
    await transaction
      .insertInto('messages')
      .values({ run_id: longRun, conversation: 'coder', position, entry, at: inMs(0) })
      .execute();
  }
  for (let step = 0; step < STEPS; step++) {
    const tests = Array.from({ length: TESTS_A_STEP }, (_, n) => ({
      name: `case ${n}`,
      message: `expected ${n} to be ${step}`,
    }));
    await transaction
      .insertInto('steps')
      .values({ run_id: longRun, name: `step:${step}`, result: JSON.stringify({ tests }), at: inMs(0) })
      .execute();
  }
});

const settings = serverSettings(env);
const routes = [metricsRoutes(db, settings.dashboard), createDashboard({ db, runs }, settings, []).routes];
const http = await listen({ host: '127.0.0.1', port: 0 }, routes, createLogger('error', []));

async function load(path: string, headers = {}) {
  const started = performance.now();
  const response = await fetch(http.url + path, {
    headers: { authorization: `Bearer ${env.DASHBOARD_TOKEN}`, ...headers },
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
  const { byteLength } = await response.arrayBuffer();
  return { ms: Math.round(performance.now() - started), kB: Math.round(byteLength / 1000) };
}

async function measure(path: string, headers = {}) {
  const first = await load(path, headers);
  const later = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) later.push((await load(path, headers)).ms);
  return {
    'first, ms': first.ms,
    'then median, ms': later.sort((a, b) => a - b)[Math.floor(REPEATS / 2)],
    kB: first.kB,
  };
}

try {
  await load('/dashboard/memory');
  console.log(`${RUNS} runs with ${RUNS * CHARGES_A_RUN} charges over 30 days`);
  console.table({
    'runs and charts': await measure('/dashboard'),
    'a live update of the list': await measure('/dashboard', { 'x-live': '1' }),
    [`a run of ${TURNS} turns`]: await measure(`/dashboard/runs/${longRun}`),
    metrics: await measure('/metrics'),
  });
} finally {
  await http.close();
  await close();
  rmSync(env.DATA_DIR, { recursive: true });
}
