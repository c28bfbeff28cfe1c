import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { createLogger } from '../../src/cli/logger.ts';
import { serverSettings } from '../../src/config/settings.ts';
import { createDashboard } from '../../src/dashboard/dashboard.ts';
import { metricsRoutes } from '../../src/http/metrics.ts';
import { listen } from '../../src/http/server.ts';
import { openTestStore, sqlite } from '../support/stores.ts';

export const TOKEN = 'the-token-of-the-operator-in-tests';
export const SECRET = 'a-secret-of-the-server';
export const OPERATOR = { authorization: `Bearer ${TOKEN}` };

export const makeJob = (changes = {}) => ({
  kind: 'label',
  label: 'agent',
  installationId: 1,
  repository: { id: 7, owner: 'example', name: 'double', private: true },
  number: 1,
  sender: 'maintainer',
  issue: { title: 'double loses the sign', body: '' },
  ...changes,
});

/** The dashboard alone, over a real store that no worker touches, as in a web process. */
export async function startBoard({ env = {}, store = undefined, settings = sqlite() } = {}) {
  const opened = store ?? (await openTestStore(settings));
  const { db, runs } = opened;
  const server = serverSettings({ DASHBOARD_TOKEN: TOKEN, PUBLIC_URL: 'https://patchproof.example.com/', ...env });
  const dashboard = createDashboard(opened, server, [SECRET]);
  const http = await listen(
    { host: '127.0.0.1', port: 0 },
    [metricsRoutes(db, server.dashboard), dashboard.routes],
    createLogger(process.env.TEST_LOG ?? 'silent', []),
  );
  onTestFinished(http.close);

  const send = async (path, options) => {
    const response = await fetch(http.url + path, { redirect: 'manual', ...options });
    return { status: response.status, headers: response.headers, text: await response.text() };
  };
  return {
    ...opened,
    store: opened,
    url: http.url,
    get: (path, headers = OPERATOR) => send(path, { headers }),
    post: (path, fields = {}, headers = OPERATOR) =>
      send(path, { method: 'POST', headers, body: new URLSearchParams(fields) }),
    /** The path and query of a run's signed link. */
    linkTo: (run) => dashboard.linkTo(run)?.replace('https://patchproof.example.com', ''),
    /** A started run, ended if an outcome is given. `at` moves it in time. */
    async addRun(job = makeJob(), { at = undefined, usd = 0, ...outcome } = {}) {
      const run = await runs.start(await runs.accept(randomUUID(), job, `${job.repository.id}#${job.number}`));
      if (usd) await run.journal.charge({ usd });
      if (outcome.ending) await runs.end(run.id, { reason: 'It ended.', ...outcome });
      if (at) {
        await db.updateTable('runs').set({ created_at: at }).where('id', '=', run.id).execute();
        await db.updateTable('charges').set({ at }).where('run_id', '=', run.id).execute();
      }
      return { ...run, createdAt: at ?? run.createdAt, path: `/dashboard/runs/${run.id}` };
    },
  };
}

/** A run that has ended by asking for `pending`, a question or a plan. */
export async function addWaitingRun(board, job, pending) {
  const run = await board.addRun(job);
  const at = await run.journal.step('parked', { parse: (value) => value }, async () => new Date().toISOString());
  await board.records.put({ repositoryId: job.repository.id, number: job.number }, 'waiting', { at, ...pending });
  await board.runs.end(run.id, { ending: 'parked', reason: pending.question ?? 'The plan waits for approval.' });
  return run;
}

export const daysAgo = (days) => new Date(Date.now() - days * 24 * 60 * 60_000).toISOString();

const unescaped = (html) => html.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));

/** What a reader sees of a page, on one line. */
export const words = (html) => unescaped(html.replace(/<[^>]*>/g, ' ')).replace(/\s+/g, ' ');

export const fragmentUrls = (html) => [...html.matchAll(/data-fragment="(.*?)"/g)].map(([, url]) => unescaped(url));

/** Stores a tool call and, if given, its result, as the `turn`th of a conversation. */
export async function addTurn({ journal }, conversation, turn, { name = 'bash', input, result, error = false, patch }) {
  const id = `call-${turn}`;
  const call = { round: 1, role: 'assistant', content: [{ type: 'tool_use', id, name, input }] };
  await journal.append(conversation, 2 * turn, call, {});
  const answer = (content) => {
    const blocks = [{ type: 'tool_result', tool_use_id: id, content, ...(error && { is_error: true }) }];
    return journal.append(conversation, 2 * turn + 1, { round: 1, role: 'user', content: blocks }, { patch });
  };
  if (result !== undefined) await answer(result);
  return answer;
}

export const makeEvidence = (text, changes = {}) => ({
  version: 1,
  verdict: 'failed',
  reasons: [text],
  base: { commit: 'a'.repeat(40), tree: 'b'.repeat(40) },
  head: { commit: 'c'.repeat(40), tree: 'd'.repeat(40) },
  changes: [{ path: text, status: 'added', binary: false, added: 1, removed: 0 }],
  runs: [
    {
      state: 'head',
      name: text,
      kind: 'test',
      command: text,
      outcome: 'failed',
      exitCode: 1,
      durationMs: 5,
      logDigest: 'sha256:1',
    },
  ],
  tests: {
    fixed: [],
    broken: [{ name: text, check: text, message: text }],
    alreadyFailing: [],
    flaky: [],
    noLongerRun: [],
  },
  flags: [{ kind: 'test-skipped', message: text, path: text }],
  notes: [],
  criteria: [{ criterion: text, tests: [text] }],
  notVerified: [text],
  toolchains: [{ name: text, version: text }],
  sandboxed: true,
  ...changes,
});

/** A run in which everything that a person, a repository or the model can write is `text`. */
export async function addRunSaying(board, text) {
  const run = await board.addRun(
    makeJob({
      kind: 'command',
      command: 'retry',
      onPull: false,
      guidance: text,
      sender: text,
      issue: { title: text, body: text },
    }),
  );
  const { journal } = run;
  const step = (name, result) => journal.step(name, { parse: (value) => value }, async () => result);
  const subtasks = [{ id: text, title: text, files: [text], dependsOn: [text] }];
  await step('plan', { goal: text, keep: [text], forbid: [text], acceptance: [text], risks: [text], subtasks });
  const diff = `diff --git a/${text} b/${text}\n@@ -1 +1 @@\n-${text}\n+${text}\n`;
  await addTurn(run, 'coder', 0, { input: { command: text }, result: text, patch: Buffer.from(diff) });
  const edit = { command: 'str_replace', path: text, old_str: text, new_str: text };
  await addTurn(run, 'coder', 1, { name: 'str_replace_based_edit_tool', input: edit, result: text, error: true });
  const said = [
    { type: 'thinking', thinking: text },
    { type: 'text', text },
    { type: 'unheard-of', text },
  ];
  await journal.append('coder', 4, { round: 1, role: 'assistant', content: said }, {});
  await journal.append('coder', 5, { unheardOf: text }, {});
  const evidence = makeEvidence(text);
  await step('verify:1', evidence);
  await step('unheard-of', { text });
  await journal.saveLog('sha256:1', text);
  await journal.saveLog('sha256:2', text);
  await journal.saveLog(`diff:${evidence.base.commit}..${evidence.head.commit}`, diff);
  await board.runs.end(run.id, { ending: 'blocked', reason: text, verdict: 'failed' });
  const memory = { id: 'm1', kind: 'note', text, source: { number: 1, by: 'maintainer' }, files: [] };
  await board.memories.put(7, memory);
  return run;
}
