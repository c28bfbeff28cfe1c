import { expect, test } from 'vitest';
import { bash, call, together, view } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { BREAKING, finding, held, NEW_TEST, reproduced, submitReview } from '../support/scripts.ts';

const lastCheck = (repo) => `${repo.checkRuns.at(-1).conclusion}: ${repo.checkRuns.at(-1).output.title}`;
const offered = ({ body }) => body.tools.map(({ name }) => name);

test("an outsider's pull request is only read, until a maintainer allows that one commit to run", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'review: { outsidersPerDay: 2 }' } });
  const { repo, model, github } = app;
  const fork = await github.fork(repo, 'outsider');
  const by = { by: 'outsider' };
  await fork.push('main', BREAKING, by);
  model.script({ reviewer: [together(bash('node --test'), view('double.js')), submitReview(reproduced())] });
  await repo.openPull({ head: 'outsider:main', ...by });
  await app.settled();

  expect(offered(model.requests[0])).not.toContain('bash');
  expect(model.requests[1].results).toMatchObject([{ isError: true }, { text: expect.stringContaining('Math.min') }]);
  expect(app.evidence(1)).toMatch(/verdict=unverified[\s\S]*No command was run[\s\S]*\(unconfirmed\)/);
  expect(app.evidence(1)).not.toContain('Commands that Patchproof ran');

  await app.say(1, '/agent review', by);
  model.script({ reviewer: [submitReview(reproduced())] });
  await app.say(1, '/agent review');
  expect(offered(model.requests.at(-1))).toContain('bash');
  expect(app.evidence(1)).toMatch(/verdict=passed[\s\S]*\(reproduced\)/);
  expect(repo.pull(1).reviewComments).toHaveLength(1);

  model.script({ reviewer: [submitReview()] });
  await fork.push('main', { 'one.js': '1;\n' }, by);
  await app.settled();
  expect(offered(model.requests.at(-1))).not.toContain('bash');
  expect(app.evidence(1)).toContain('verdict=unverified');

  const { commit } = await fork.push('main', { 'two.js': '2;\n' }, by);
  await app.settled();
  expect(lastCheck(repo)).toBe('neutral: Capped: outsiders get 2 reviews a day here');
  expect(repo.checkRuns.at(-1).head_sha).toBe(commit);
  expect(repo.pushes.filter(({ pusher }) => pusher === github.bot)).toEqual([]);
});

test("a commit pushed to a fork right after a maintainer's command is not run, nor can its author dismiss a finding", async () => {
  const app = await startApp();
  const { repo, model, github } = app;
  const fork = await github.fork(repo, 'outsider');
  const by = { by: 'outsider' };
  await fork.push('topic', BREAKING, by);
  model.script({ reviewer: [submitReview(finding()), submitReview()] });
  await repo.openPull({ head: 'outsider:topic', ...by });
  await app.settled();
  await repo.resolve(1, repo.pull(1).reviewComments[0].id, by);

  github.fault('GET /repos/{owner}/{repo}/collaborators/{username}/permission', {
    before: () => fork.push('topic', { 'late.js': '1;\n' }, by),
  });
  await app.say(1, '/agent verify');
  expect(app.posts(1, 'notice')).toMatchObject([{ body: expect.stringContaining('pushed after this command') }]);
  expect(app.evidence(1)).toMatch(/verdict=unverified[\s\S]*1 open finding/);
});

test("a bot's pull request from a branch is verified only, `/agent verify` needs no model, and no outsider can clear the red check", async () => {
  const app = await startApp();
  const by = { by: 'dependabot[bot]' };
  await app.repo.push('bump', NEW_TEST, by);
  await app.repo.openPull({ head: 'bump', ...by });
  await app.settled();
  await app.say(1, '/agent verify');
  await app.github.fork(app.repo, 'outsider');
  await app.repo.openPull({ head: 'outsider:bump', by: 'outsider' });
  await app.settled();
  expect(app.repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['failure', 'failure']);
  expect(app.evidence(1)).toContain('verdict=failed');
  expect([app.model.requests, app.repo.pull(1).reviews]).toEqual([[], []]);
});

test('a draft waits until it is ready, a class can be off, and a broken configuration is told: each in a completed check', async () => {
  const app = await startApp({
    files: { '.github/agent.yml': 'gate: strict\nreview: { writers: review, bots: off }' },
  });
  const { repo, model } = app;
  await repo.push('topic', BREAKING);
  await repo.openPull({ head: 'topic', draft: true });
  await app.settled();
  expect(lastCheck(repo)).toBe('action_required: Waiting: the pull request is a draft');

  const reviewer = held(submitReview());
  model.script({ reviewer: [reviewer.reply] });
  await repo.ready(1);
  await reviewer.reached;
  expect(repo.checkRuns.at(-1).status).toBe('in_progress');
  reviewer.release();
  await app.settled();
  expect(repo.pull(1).reviews).toHaveLength(1);

  await repo.push('bump', NEW_TEST, { by: 'dependabot[bot]' });
  await repo.openPull({ head: 'bump', by: 'dependabot[bot]' });
  await app.settled();
  expect(lastCheck(repo)).toBe('skipped: Skipped: review.bots is off');

  await repo.push('main', { '.github/agent.yml': 'review: { writers: always }' });
  await repo.push('topic', { 'one.js': '1;\n' });
  await app.settled();
  expect(repo.checkRuns.at(-1)).toMatchObject({
    conclusion: 'action_required',
    output: { summary: expect.stringContaining('review.writers must be one of') },
  });
});

test('a check that asks for action is not cleared by a pull request whose class is off', async () => {
  const app = await startApp({
    files: { '.github/agent.yml': 'checks: []\ngate: strict\nreview: { writers: verify, outsiders: off }' },
  });
  const { repo, github } = app;
  await repo.push('topic', BREAKING);
  await repo.openPull({ head: 'topic' });
  await github.fork(repo, 'outsider');
  await app.settled();
  await repo.openPull({ head: 'outsider:topic', by: 'outsider' });
  await app.settled();
  expect(repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['action_required']);
});

test("a CI job that takes the App's name does not stand for its verdict", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'gate: strict' } });
  await app.repo.push('topic', BREAKING);
  await app.repo.finishJob('topic', { name: 'Patchproof', conclusion: 'success' });
  await app.repo.openPull({ head: 'topic', draft: true });
  await app.settled();
  expect(lastCheck(app.repo)).toBe('action_required: Waiting: the pull request is a draft');
});

test('a pass lapses with its base though the run on the new base is cancelled, and reopening checks it anew', async () => {
  const app = await startApp({
    files: { '.github/agent.yml': 'checks: [{ name: lint, run: "true" }]' },
    env: { CONCURRENCY: '1' },
  });
  const { repo, model, github } = app;
  await repo.push('topic', BREAKING);
  model.script({ reviewer: [submitReview()] });
  await repo.openPull({ head: 'topic' });
  await app.settled();
  await repo.close(1);
  const { payload } = await repo.reopen(1);
  await app.settled();

  const busy = held(call('ask', { question: 'What?' }));
  model.script({ planner: [busy.reply] });
  await repo.openIssue({ title: 'Holds the only worker', labels: ['agent'] });
  await busy.reached;
  await github.deliver('pull_request', {
    ...payload,
    action: 'edited',
    changes: { base: { ref: { from: 'release' } } },
  });
  await repo.comment(1, '/agent cancel');
  await expect.poll(() => app.posts(1, 'notice'), { timeout: 30_000 }).toHaveLength(1);
  busy.release();
  await app.settled();
  await repo.close(1);
  await repo.reopen(1);
  await app.settled();
  expect(repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['success', 'cancelled', 'success']);
});

test('an outsider cannot clear a failure by reopening until the daily cap is reached', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'review: { outsiders: verify, outsidersPerDay: 1 }' } });
  const { repo, github } = app;
  const fork = await github.fork(repo, 'outsider');
  const by = { by: 'outsider' };
  await fork.push('main', { 'double.js': 'export const double = () => 0;\n' }, by);
  for (const act of [
    () => repo.openPull({ head: 'outsider:main', ...by }),
    () => repo.close(1, by),
    () => repo.reopen(1, by),
  ]) {
    await act();
    await app.settled();
  }
  expect(repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['failure']);
});

test('an outsider cannot get a later check than one that is still running, by opening a pull request on its commit', async () => {
  const app = await startApp();
  const { repo, model, github } = app;
  const reviewer = held(submitReview());
  model.script({ reviewer: [reviewer.reply] });
  await repo.push('topic', { 'double.js': 'export const double = () => 0;\n' });
  await repo.openPull({ head: 'topic' });
  await reviewer.reached;
  await github.fork(repo, 'outsider');
  await repo.openPull({ head: 'outsider:topic', draft: true, by: 'outsider' });
  await expect.poll(() => app.runs().at(-1).state, { timeout: 30_000 }).toBe('ignored');
  reviewer.release();
  await app.settled();
  expect(repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['failure']);
});
