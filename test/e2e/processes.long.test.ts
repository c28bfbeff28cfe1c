import { closeSync, openSync, readdirSync, rmSync, writeSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_ATTEMPTS } from '../../src/worker/quarantine.ts';
import { bash, call, together } from '../../testkit/model/replies.ts';
import { runCli } from '../support/cli.ts';
import { EDITS, FEATURE, scriptFeature } from '../support/feature.ts';
import { startFleet, until } from '../support/fleet.ts';
import { usePostgres } from '../support/postgres.ts';
import { addTest, finishing, fix, held, ISSUE, plan, submitReview } from '../support/scripts.ts';

const postgres = usePostgres();

/** A run that waits in the coder's second call, with one edit stored. `again` is for a call that will be repeated. */
async function midRun(env, { again = true } = {}) {
  const fleet = await startFleet(env);
  onTestFinished(() => fleet.close());
  const repo = await fleet.addProject();
  const second = together(bash('ls test'), fix);
  const coding = held(second);
  fleet.model.script({
    planner: [plan()],
    coder: [addTest, coding.reply, ...(again ? [second] : []), ...finishing()],
    reviewer: [submitReview()],
  });
  const begin = () => repo.openIssue({ ...ISSUE, labels: ['agent'] }).then(() => coding.reached);
  const expectSolved = () => {
    expect(repo.pulls).toMatchObject([{ draft: false, comments: [{}], reviews: [{}] }]);
    expect(repo.issue(1).comments.filter(({ body }) => body.includes(':status'))).toHaveLength(1);
    expect(repo.checkRuns).toMatchObject([{ conclusion: 'success' }]);
    expect(fleet.model.requestsOf('coder').at(-2).latest).toContain('negative.test.js');
    expect([fleet.model.unused, fleet.model.refusals, fleet.github.refusals]).toEqual([{}, [], []]);
  };
  return { fleet, repo, coding, begin, expectSolved };
}

const SOLVED = /done: #2 is proven/;

test('SIGTERM lets the call in flight be stored and starts no other, while deliveries are still taken', async () => {
  const { fleet, repo, coding, begin, expectSolved } = await midRun({ DRAIN_SECONDS: '120' }, { again: false });
  const first = await fleet.serve();
  await begin();
  first.child.kill('SIGTERM');
  await first.logged(/Stopping/);
  expect((await repo.comment(1, '/agent help')).status).toBe(200);
  coding.release();
  expect(await first.exited).toBe(0);
  expect(fleet.model.requests.filter(({ role }) => role !== 'examiner')).toHaveLength(3);
  expect(readdirSync(join(first.dataDir, 'work'))).toEqual([]);
  expect(await fleet.rows('runs')).toMatchObject(Array(2).fill({ state: 'queued', attempts: 0 }));

  await fleet.serve();
  await fleet.ended(2);
  expectSolved();
});

test("SIGTERM lets a subtask's call in flight be stored, though its sibling has already stopped", async () => {
  const fleet = await startFleet({ DRAIN_SECONDS: '120' });
  onTestFinished(() => fleet.close());
  const repo = await fleet.addProject();
  const [triple, halve] = [held(EDITS.triple), held(EDITS.halve)];
  scriptFeature(fleet.model, { triple: [triple.reply], halve: [halve.reply] });
  const server = await fleet.serve();
  await repo.openIssue({ ...FEATURE, labels: ['agent'] });
  await Promise.all([triple.reached, halve.reached]);
  const stored = async () => (await fleet.rows('messages')).length;
  const before = await stored();

  server.child.kill('SIGTERM');
  await server.logged(/Stopping/);
  triple.release();
  await until("the first subtask's turn", async () => (await stored()) === before + 2);
  // Nothing shows that its next call was refused.
  await sleep(1000);
  halve.release();
  expect(await server.exited).toBe(0);
  expect(await stored()).toBe(before + 4);
  expect(await fleet.rows('runs')).toMatchObject([{ state: 'queued', attempts: 0, due_at: null }]);
  expect(repo.issue(1).comments[0].body).not.toContain('Paused');
});

test('a run that kills its server every time is given up, and the issue is told; its neighbour is not', async () => {
  const fleet = await startFleet();
  onTestFinished(() => fleet.close());
  const { github } = fleet;
  const [deadly, harmless] = [await fleet.addProject('example/deadly'), await fleet.addProject('example/harmless')];
  // Neither run gets past its first fetch, and the one's ends the server once the other has had its start.
  const stalled = Promise.withResolvers();
  const fetchOf = (name) => ({ when: ({ path }) => path.includes(name) });
  github.fault('git fetch', { ...fetchOf('harmless'), times: Infinity, before: () => stalled.promise });
  const kill = async () => {
    const { since } = fleet.processes.at(-1);
    await until(
      'both to start',
      async () => (await fleet.rows('runs')).filter(({ started_at }) => started_at > since).length === 2,
    );
    await sleep(200);
    await fleet.processes.at(-1).stop('SIGKILL');
  };
  github.fault('git fetch', { ...fetchOf('deadly'), times: MAX_ATTEMPTS, before: kill });

  const first = await fleet.serve();
  for (const repo of [deadly, harmless]) await repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await first.exited;
  for (let deaths = 1; deaths < MAX_ATTEMPTS; deaths++) expect(await (await fleet.serve()).exited).toBe('SIGKILL');

  fleet.model.script({ planner: [call('ask', { question: 'Which sign?' })] });
  stalled.resolve();
  await fleet.serve();
  await fleet.ended(2);
  expect(deadly.issue(1).comments).toMatchObject([
    { body: expect.stringMatching(/stopped 6 times[\s\S]*memory and disk/) },
  ]);
  expect(harmless.issue(1).comments.at(-1).body).toContain('Which sign?');
});

test('a full disk refuses deliveries and puts the run off, with the remedy; with room again, the run ends well', async () => {
  const { fleet, repo, coding, begin, expectSolved } = await midRun({});
  const mount = 'mount -t tmpfs -o size=150m none "$DATA_DIR" && exec "$@"';
  const server = await fleet.serve({ under: ['unshare', '-Urm', 'sh', '-c', mount, 'sh'] });
  await begin();
  // The small disk exists only for the server.
  const filler = join(`/proc/${server.child.pid}/root`, server.dataDir, 'filler');
  const file = openSync(filler, 'w');
  expect(() => {
    for (let mb = 0; mb <= 150; mb++) writeSync(file, Buffer.alloc(2 ** 20));
  }).toThrow('ENOSPC');
  closeSync(file);

  const refused = await repo.comment(1, '/agent help');
  expect(refused).toMatchObject({ status: 503, response: expect.stringMatching(/disk is full.*free space/) });
  coding.release();
  await server.logged(/put off.*free space on it/);
  await server.logged(/free space on it. Until then this worker leaves runs in the queue/);
  rmSync(filler);
  await server.logged(/has room again/);
  await server.logged(SOLVED);
  expectSolved();
});

test('a worker that is short of space leaves runs, untouched, to one that is not', async () => {
  const fleet = await startFleet({ DATABASE_URL: await postgres.url() });
  onTestFinished(() => fleet.close());
  const repo = await fleet.addProject();
  const mount = 'mkdir -p "$DATA_DIR" && mount -t tmpfs -o size=50m none "$DATA_DIR" && exec "$@"';
  const short = await fleet.serve({ under: ['unshare', '-Urm', 'sh', '-c', mount, 'sh'] });
  await repo.openIssue({ ...ISSUE, labels: ['agent'] });
  await repo.openIssue(ISSUE);
  await repo.comment(2, '/agent cancel');
  await until('the command, which needs no space', () => repo.issue(2).comments.length > 1);
  expect((await fleet.rows('runs')).find(({ quick }) => !quick)).toMatchObject({ state: 'queued', started_at: null });

  fleet.model.script({ planner: [call('ask', { question: 'Which sign?' })] });
  await (await fleet.serve({ role: 'worker' })).logged(/parked/);
  expect(short.output.match(/MB free.*free space on it/g)).toHaveLength(1);
});

test('a role without PostgreSQL is refused with the remedy', async () => {
  expect(await runCli(['serve', '--role', 'worker'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/--role worker needs DATABASE_URL.*\nSet DATABASE_URL, or leave --role out/),
  });
});

test('a worker that freezes loses its run to one with another disk, and does nothing more when it thaws', async () => {
  const { fleet, repo, coding, begin, expectSolved } = await midRun({ DATABASE_URL: await postgres.url() });
  const [web, first] = await Promise.all([
    fleet.serve({ role: 'web', env: { ANTHROPIC_API_KEY: '' } }),
    fleet.serve({ role: 'worker' }),
  ]);
  await repo.push('main', { 'notes.txt': 'The run begins on this commit.' });
  await begin();
  first.child.kill('SIGSTOP');
  coding.release();
  // From now on, no branch leads to the run's base.
  await repo.push('main', { 'notes.txt': 'Rewritten.' }, { onto: 'main~1', force: true });
  const second = await fleet.serve({ role: 'worker' });
  await second.logged(SOLVED);

  const writes = () =>
    fleet.github.requests.filter(({ method, route }) => method !== 'GET' && / \/repos|push/.test(route)).length;
  const [sent, status] = [writes(), repo.issue(1).comments[0].body];
  first.child.kill('SIGCONT');
  await first.logged(/another worker has taken this run over/);
  expect([writes(), repo.issue(1).comments[0].body]).toEqual([sent, status]);
  expectSolved();

  const { id } = (await fleet.ended()).find(({ state }) => state === 'done');
  for (const server of [web, first, second]) expect(server.entries().some(({ run }) => run === id)).toBe(true);
  expect(await Promise.all([web, first, second].map((server) => server.stop('SIGTERM')))).toEqual([0, 0, 0]);
});

test('while the database is lost, deliveries are refused and the log says why; then nothing is missing', async () => {
  const cluster = await postgres.cluster();
  const { fleet, repo, coding, begin, expectSolved } = await midRun({ DATABASE_URL: await postgres.url() });
  const [web, worker] = await Promise.all([fleet.serve({ role: 'web' }), fleet.serve({ role: 'worker' })]);
  const priorities = [web, worker].map(({ child }) => getPriority(child.pid));
  expect(priorities).toEqual([getPriority(), Math.max(getPriority(), 10)]);
  const health = async () => (await fetch(`${fleet.url}/healthz`)).status;
  await begin();

  await cluster.stop();
  coding.release();
  const refused = await repo.comment(1, '/agent help');
  expect(refused).toMatchObject({
    status: 503,
    response: expect.stringMatching(/PostgreSQL cannot be used.*Check DATABASE_URL/),
  });
  expect(await health()).toBe(503);
  await worker.logged(/put off.*PostgreSQL cannot be used/);
  await cluster.start();

  await until('the web server to recover', async () => (await health()) === 200);
  await worker.logged(SOLVED);
  expectSolved();
  // A server asks for what it missed at start-up, which spares this test the wait for the next look.
  await web.stop('SIGTERM');
  await fleet.serve({ role: 'web' });
  await fleet.ended(2);
  expect(repo.issue(1).comments.at(-1).body).toContain('/agent retry');

  const log = fleet.processes.map(({ output }) => output).join('');
  const { WEBHOOK_SECRET, ANTHROPIC_API_KEY } = fleet.env;
  const secrets = [
    cluster.password,
    encodeURIComponent(cluster.password),
    WEBHOOK_SECRET,
    ANTHROPIC_API_KEY,
    'ghs_',
    'PRIVATE KEY',
  ];
  expect(secrets.filter((secret) => log.includes(secret))).toEqual([]);
});
