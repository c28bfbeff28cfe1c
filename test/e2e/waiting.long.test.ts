import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { secondaryLimit } from '../../testkit/github/faults.ts';
import { httpError } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { freePort } from '../support/cluster.ts';
import { until } from '../support/fleet.ts';
import { FIXED, ISSUE, PROJECT, plan, solution, submitReview } from '../support/scripts.ts';

const REVIEWS = 'POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews';
const files = { '.github/agent.yml': 'checks: [{ name: lint, run: "true" }]\n' };

/** The runs that had something to do. */
const runsOf = (app) => app.runs().filter(({ state }) => state !== 'ignored');
const statesOf = (app) => runsOf(app).map(({ state }) => state);
const waitOf = ({ due_at, waiting_since }) => Date.parse(due_at) - Date.parse(waiting_since);

async function openPull(app, repo = app.repo, head = 'topic') {
  await repo.push(head, { ...FIXED, [`${head}.txt`]: '' });
  await repo.openPull({ head });
  await app.settled();
}

async function addRepository({ github }, name) {
  const repo = await github.addRepository(name);
  await repo.push('main', { ...PROJECT, ...files });
  return repo;
}

test("the model's rate limit frees the worker for another run, and the first carries on by itself", async () => {
  const app = await startApp({ env: { CONCURRENCY: '1' } });
  await app.solve({ planner: [plan()], coder: [httpError(429, { headers: { 'retry-after': '3600' } })] });
  expect(runsOf(app)).toMatchObject([{ state: 'queued', attempts: 0 }]);
  expect(waitOf(runsOf(app)[0])).toBeGreaterThan(3_590_000);
  expect(app.status()).toMatch(/Paused[\s\S]*carries on by itself/);

  app.model.script({ reviewer: [httpError(429, { headers: { 'retry-after': '6' } }), submitReview()] });
  await openPull(app);
  await until('the review', () => statesOf(app)[1] === 'done');
  expect(statesOf(app)).toEqual(['queued', 'done']);

  app.model.script(solution({ planner: [] }));
  await app.restart();
  await app.settled();
  expect(statesOf(app)).toEqual(['done', 'done']);
  expect(app.model.requestsOf('planner')).toHaveLength(1);
});

test('a bad key pauses a review: the pull request is told once, its check is not green, and a new key resumes it', async () => {
  const env = { ANTHROPIC_API_KEY: 'a key that was revoked' };
  const app = await startApp({ files, env, refusals: [/invalid API key/] });
  await openPull(app);
  await app.restart();
  await app.settled();
  expect(app.posts(1).map(({ body }) => body)).toEqual([expect.stringMatching(/Paused[\s\S]*ANTHROPIC\\?_API\\?_KEY/)]);
  expect(app.github.requests.filter(({ method, path }) => method !== 'GET' && path.includes('comments'))).toHaveLength(
    1,
  );
  expect(app.repo.checkRuns).toMatchObject([{ status: 'in_progress' }]);
  expect(runsOf(app)).toMatchObject([{ state: 'queued', reason: expect.stringContaining('ANTHROPIC_API_KEY') }]);

  app.model.script({ reviewer: [submitReview()] });
  env.ANTHROPIC_API_KEY = app.env.ANTHROPIC_API_KEY;
  await app.restart();
  await app.settled();
  expect(statesOf(app)).toEqual(['done']);
  expect(app.repo.checkRuns).toMatchObject([{ status: 'completed' }]);
  expect(app.posts(1, 'notice')[0].body).toContain('has since ended');
});

test("a repository's daily cap pauses it alone, the overall cap pauses all, and raising them resumes", async () => {
  const env = { MAX_DAILY_USD_PER_REPOSITORY: '0.5', MAX_DAILY_USD: '1' };
  const app = await startApp({ files, env });
  const [second, third] = [await addRepository(app, 'example/second'), await addRepository(app, 'other/third')];
  const sixtyCents = { ...submitReview(), usage: { output_tokens: 30_000 } };
  app.model.script({ reviewer: [sixtyCents, sixtyCents] });
  await openPull(app);
  await openPull(app, app.repo, 'later');
  await openPull(app, second);
  await openPull(app, third);
  expect(runsOf(app)).toMatchObject([
    { state: 'done' },
    { state: 'queued', reason: expect.stringContaining('raise MAX_DAILY_USD_PER_REPOSITORY ') },
    { state: 'done' },
    { state: 'queued', reason: expect.stringContaining('raise MAX_DAILY_USD ') },
  ]);
  expect(runsOf(app)[1].due_at).toMatch(/T00:00:/);

  app.model.script({ reviewer: [submitReview(), submitReview()] });
  Object.assign(env, { MAX_DAILY_USD_PER_REPOSITORY: '5', MAX_DAILY_USD: '5' });
  await app.restart();
  await app.settled();
  expect(statesOf(app)).toEqual(Array(4).fill('done'));
});

test("GitHub's limit with no time named silences the installation for a minute, and no other", async () => {
  const app = await startApp({ files, env: { CONCURRENCY: '1' } });
  const { github, model, repo } = app;
  const elsewhere = await addRepository(app, 'other/double');
  model.script({ reviewer: Array(3).fill(submitReview()) });
  github.fault(REVIEWS, secondaryLimit());
  await openPull(app);
  const sent = github.requests.length;
  await openPull(app, repo, 'later');
  expect(github.requests).toHaveLength(sent);
  await openPull(app, elsewhere);
  expect(statesOf(app)).toEqual(['queued', 'queued', 'done']);
  expect(waitOf(runsOf(app)[0])).toBeGreaterThan(55_000);

  await app.restart();
  await app.settled();
  expect(statesOf(app)).toEqual(['done', 'done', 'done']);
  expect(repo.pulls.map(({ reviews }) => reviews.length)).toEqual([1, 1]);
});

test.each([
  [
    'an hourly quota that is spent',
    403,
    () => ({ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.floor(Date.now() / 1000) + 1800) }),
  ],
  ['a 429 that names a time', 429, () => ({ 'retry-after': '1800' })],
])('%s puts the run off until then, and is not tried again meanwhile', async (_, status, headers) => {
  const app = await startApp({ files });
  const route = 'GET /repos/{owner}/{repo}/pulls/{pull_number}';
  app.github.fault(route, { status, message: 'API rate limit exceeded', headers: headers() });
  await openPull(app);
  expect(app.github.requests.filter((request) => request.route === route)).toHaveLength(1);
  expect(waitOf(runsOf(app)[0]) / 60_000).toBeCloseTo(30, 0);
});

test('what was missed while the server was away is asked for once, behind however many deliveries that arrived', async () => {
  const port = await freePort();
  const app = await startApp({ env: { PORT: String(port) } });
  const { github, repo } = app;
  await repo.openIssue(ISSUE);
  github.webhookUrl = `http://127.0.0.1:${await freePort()}/`;
  const missed = await repo.comment(1, '/agent help');
  github.webhookUrl = `${app.url()}/api/github/webhooks`;
  for (let n = 0; n < 120; n++) await github.deliver('ping', {});
  expect(app.posts(1)).toEqual([]);

  const asked = () => github.requests.filter(({ route }) => route.endsWith('/attempts'));
  await app.restart();
  await until('the answer', () => app.posts(1).length > 0);
  await app.settled();
  const looked = github.requests.length;
  await app.restart();
  await until('another look', () => github.requests.slice(looked).some(({ query, status }) => query.cursor && status));
  await app.settled();
  expect(asked()).toHaveLength(1);
  expect(github.deliveries.filter(({ id }) => id === missed.id).map(({ status }) => status)).toEqual([0, 200]);
  expect(app.posts(1)).toHaveLength(1);
});

test('an owner who is not on the allow-list gets no run and causes no request', async () => {
  const app = await startApp({ env: { ALLOWED_OWNERS: 'Example, another' } });
  const stranger = await addRepository(app, 'stranger/double');
  const delivery = await stranger.openIssue({ ...ISSUE, labels: ['agent'] });
  expect(delivery).toMatchObject({
    status: 200,
    response: expect.stringContaining('stranger is not in ALLOWED_OWNERS'),
  });
  await app.repo.openIssue(ISSUE);
  await app.say(1, '/agent help');
  expect(app.runs().filter(({ job }) => job.includes('stranger'))).toEqual([]);
  expect(app.github.requests.filter(({ path }) => path.includes('stranger'))).toEqual([]);
  expect(app.posts(1)).toHaveLength(1);
});

test("start-up clears a dead server's worktrees and locks; on an Enterprise Server, nothing leads to github.com", async () => {
  const app = await startApp();
  const { github, repo, dataDir } = app;
  for (const path of ['work/run-dead/w1', `mirrors/${repo.state.id}.git/refs/heads`]) {
    mkdirSync(join(dataDir, path), { recursive: true });
    writeFileSync(join(dataDir, path, 'main.lock'), '');
  }
  await app.restart();
  await app.solve(solution());
  expect(statesOf(app)).toEqual(['done']);

  expect(await repo.git('log', '-1', '--format=%ae', 'patchproof/issue-1')).toMatch(/@users\.noreply\.127\.0\.0\.1$/);
  expect(JSON.stringify(github.requests.map(({ body }) => body))).not.toContain('github.com');
});
