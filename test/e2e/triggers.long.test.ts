import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { call } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { finish, held, ISSUE, plan } from '../support/scripts.ts';

/** The cheapest run that reaches the model. */
const ask = call('ask', { question: 'Which number?' });

test('a redelivery gives one run, also after a restart', async () => {
  const app = await startApp();
  app.model.script({ planner: [ask] });
  await app.repo.openIssue(ISSUE);
  const delivery = await app.repo.label(1, 'agent');
  expect((await app.github.redeliver(delivery)).status).toBe(200);
  await app.settled();
  await app.restart();
  expect((await app.github.redeliver(delivery)).status).toBe(200);
  await app.settled();
  expect(app.runs()).toHaveLength(1);
  expect(app.model.requests).toHaveLength(1);
});

test('two labels at once, or the same label again during the run, give one run', async () => {
  const app = await startApp();
  const planner = held(ask);
  app.model.script({ planner: [planner.reply] });
  await app.repo.openIssue({ ...ISSUE, labels: ['bug', 'Agent'] });
  await planner.reached;
  await app.repo.label(1, 'agent');
  planner.release();
  await app.settled();
  expect(
    app
      .runs()
      .map(({ state }) => state)
      .sort(),
  ).toEqual(['ignored', 'ignored', 'parked']);
  expect(app.model.requests).toHaveLength(1);
  expect([app.posts(1, 'status').length, app.posts(1, 'notice').length]).toEqual([1, 1]);
});

test('a label or command from someone without write access starts nothing and costs nothing', async () => {
  const app = await startApp();
  await app.repo.openIssue({ ...ISSUE, labels: ['agent'], by: 'outsider' });
  await app.repo.label(1, 'agent', { by: 'triager' });
  await app.say(1, '/agent retry', { by: 'outsider' });
  await app.say(1, '/agent help', { by: 'triager' });

  expect(app.runs().map(({ reason }) => reason)).toEqual(Array(4).fill(expect.stringContaining('no write access')));
  expect(app.model.requests).toEqual([]);
  expect(app.posts(1)).toEqual([]);
  const routes = new Set(app.github.requests.map(({ route }) => route.split('/').at(-1)));
  expect([...routes].sort()).toEqual(['access_tokens', 'app', 'deliveries', 'permission']);
});

test("a quoted command or a bot's starts nothing, and a mistyped one gets the help", async () => {
  const app = await startApp();
  await app.repo.openIssue(ISSUE);
  await app.say(1, '> /agent retry\n\n```\n/agent retry\n```\n\nUse `/agent retry`.');
  await app.say(1, '/agent retry', { by: app.github.bot });
  expect(app.runs()).toEqual([]);
  await app.say(1, '/agent rerty');
  expect(app.posts(1)).toMatchObject([
    { body: expect.stringMatching(/`\/agent rerty` is not a command[\s\S]*\/agent retry/) },
  ]);
});

test('a repository with no commits gets one comment that asks for one', async () => {
  const app = await startApp({ files: null });
  await app.solve({});
  expect(app.posts(1)).toMatchObject([{ body: expect.stringMatching(/no commits[\s\S]*Push a first commit/) }]);
});

test('a broken configuration is named with its line and key, and fixing it is enough', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'label: robot\nbudgte: { usd: 1 }\n' } });
  await app.solve({}, { labels: ['bug', 'robot'] });
  expect(app.posts(1)).toMatchObject([
    { body: expect.stringContaining('.github/agent.yml:2: budgte is not a setting. Did you mean budget?') },
  ]);

  await app.repo.push('main', { '.github/agent.yml': 'label: robot\n' });
  app.model.script({ planner: [ask] });
  await app.repo.label(1, 'robot');
  await app.settled();
  expect(app.posts(1, 'notice').at(-1).body).toContain('Which number?');
});

test('the default branch comes from GitHub, whatever else is called main', async () => {
  const app = await startApp({ repository: { defaultBranch: 'trunk' } });
  await app.repo.push('main', { 'AGENTS.md': 'Outdated rule.' });
  await app.repo.push('trunk', { 'AGENTS.md': 'Current rule.' });
  await app.solve({ planner: [ask] });
  expect(app.model.requests[0].task).toContain('Current rule.');
});

test('a base branch that does not exist is reported before any model call', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'base: develop' } });
  await app.solve({});
  expect(app.status()).toMatch(/`develop` does not exist[\s\S]*correct `base`/);
});

test('a failed fetch is reported without its token', async () => {
  const app = await startApp();
  app.github.fault('git fetch', { status: 403, times: 3 });
  await app.solve({});
  expect(app.status()).toContain('could not be fetched');
  expect(app.status()).not.toMatch(/ghs_|eC1hY2Nlc3M/);
});

test('a fetch that may work later puts the run off, whatever its label is called', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'label: robot' } });
  app.github.fault('git fetch', { status: 500, times: 3 });
  await app.solve({}, { labels: ['robot'] });
  expect(app.runs()).toMatchObject([{ state: 'queued' }]);
  app.model.script({ planner: [call('ask', { question: 'Which?' })] });
  await app.restart();
  await app.settled();
  expect(app.posts(1, 'notice').at(-1).body).toContain('Which?');
});

test.each([
  ['its label was removed', (repo) => repo.unlabel(1, 'agent')],
  ['it was closed', (repo) => repo.close(1)],
  ['it was cancelled', (repo) => repo.comment(1, '/agent cancel')],
])("an issue's label that is delivered after %s starts nothing", async (_, withdraw) => {
  const app = await startApp();
  const { github, repo } = app;
  github.webhookUrl = undefined;
  const missed = await repo.openIssue({ title: 'Late', labels: ['agent'] });
  github.webhookUrl = `${app.url()}/api/github/webhooks`;
  github.advanceClock(5000);
  await withdraw(repo);
  await app.settled();
  await github.redeliver(missed);
  await app.settled();
  expect(app.runs().at(-1)).toMatchObject({ state: 'ignored', reason: expect.stringContaining('withdrawn') });
});

test('a delivery with a bad signature or payload is refused with its cause, and is taken when sent properly', async () => {
  const app = await startApp();
  const post = async (body, { secret = app.env.WEBHOOK_SECRET, id = 'one' } = {}) => {
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    const headers = { 'x-github-event': 'issues', 'x-github-delivery': id, 'x-hub-signature-256': signature };
    const response = await fetch(`${app.url()}/api/github/webhooks`, { method: 'POST', body, headers });
    return `${response.status} ${await response.text()}`;
  };
  const payload = JSON.parse(
    readFileSync(new URL('../../fixtures/webhooks/issues.labeled.json', import.meta.url), 'utf8'),
  );
  await app.repo.openIssue(ISSUE);
  const { id, installationId } = app.repo.state;
  Object.assign(payload, {
    repository: { id, name: 'double', owner: { login: 'example' } },
    installation: { id: installationId },
  });

  expect(await post(JSON.stringify(payload), { secret: 'development' })).toMatch(
    /^400 .*signature does not match.*WEBHOOK_SECRET/,
  );
  expect(await post('{"action":')).toMatch(/^400 .*is not JSON/);
  expect(await post(JSON.stringify({ ...payload, issue: { number: 'one' } }))).toMatch(/^400 .*lacks.*issue\.number/);
  expect(await post(' '.repeat(26 * 2 ** 20))).toMatch(/^413 /);
  expect((await fetch(`${app.url()}/api/github/webhooks`, { method: 'POST', body: '{}' })).status).toBe(400);
  expect(app.runs()).toEqual([]);

  app.model.script({ planner: [plan()], coder: [finish()] });
  expect(await post(JSON.stringify(payload))).toMatch(/^200 /);
  await app.settled();
  expect(app.status()).toContain('changed no file');
  expect((await fetch(`${app.url()}/healthz`)).status).toBe(200);
});

test("an outsider's comment that was written after the label does not reach the model", async () => {
  const app = await startApp();
  await app.repo.openIssue(ISSUE);
  const before = async () => {
    await app.repo.comment(1, 'Late words of an outsider.', { by: 'outsider' });
    await app.repo.comment(1, 'Late words of a maintainer.');
  };
  app.github.fault('git fetch', { before });
  app.model.script({ planner: [ask] });
  await app.repo.label(1, 'agent');
  await app.settled();
  expect(app.model.requests[0].task).toContain('Late words of a maintainer.');
  expect(app.model.requests[0].task).not.toContain('outsider');
});
