import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call } from '../../testkit/model/replies.ts';
import { standIns, startApp } from '../support/app.ts';
import { runCli, startCli } from '../support/cli.ts';
import { tempDir } from '../support/git-repo.ts';
import { ISSUE, submitReview } from '../support/scripts.ts';

test("by default, outsiders' and bots' work stops at their share and says why, while maintainers' goes on", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []\nreview: { bots: review }' } });
  const { repo, model, github } = app;
  const expectCapped = ({ commit }) =>
    expect(repo.checkRuns.at(-1)).toMatchObject({
      head_sha: commit,
      status: 'completed',
      conclusion: 'neutral',
      output: { summary: expect.stringContaining('used up their share') },
    });
  const fork = await github.fork(repo, 'outsider');
  const by = { by: 'outsider' };
  const sixDollars = { ...submitReview(), usage: { output_tokens: 300_000 } };
  model.script({ reviewer: [sixDollars, sixDollars] });
  await fork.push('topic', { 'one.js': '1;\n' }, by);
  await repo.openPull({ head: 'outsider:topic', ...by });
  await app.settled();
  await fork.push('topic', { 'two.js': '2;\n' }, by);
  await app.settled();

  await app.restart();
  const third = await fork.push('topic', { 'three.js': '3;\n' }, by);
  await app.settled();
  expectCapped(third);
  const bump = await repo.push('bump', { 'four.js': '4;\n' }, { by: 'dependabot[bot]' });
  await repo.openPull({ head: 'bump', by: 'dependabot[bot]' });
  await app.settled();
  expectCapped(bump);
  expect(model.requests).toHaveLength(2);

  model.script({ reviewer: [submitReview(), submitReview()], planner: [call('ask', { question: 'Which number?' })] });
  await app.say(1, '/agent review');
  await repo.push('own', { 'five.js': '5;\n' });
  await repo.openPull({ head: 'own' });
  await app.settled();
  await repo.openIssue({ ...ISSUE, ...by });
  await repo.label(4, 'agent');
  await app.settled();
  expect(model.requests).toHaveLength(5);

  // The author's answer carries on work that a maintainer asked for.
  model.script({ planner: [call('ask', { question: 'And zero?' })] });
  await app.say(4, 'Any negative one.', by);
  expect(app.posts(4, 'notice').at(-1).body).toContain('And zero?');
  expect(model.requests.at(-1).task).toContain('Any negative one.');
});

test('serve and doctor name a mistyped cap, and give the one that is in force', async () => {
  const env = { ...(await standIns()).env, LOG_LEVEL: 'info' };
  const cwd = tempDir();
  writeFileSync(join(cwd, '.env'), 'MAX_DAILY_USDD=25\n');
  const told = /line 1: MAX_DAILY_USDD[\s\S]*meant MAX_DAILY_USD,[\s\S]*\$100 in all/;
  const { input: printed } = await startCli(['serve'], { cwd, env }).printed(/is ready/);
  expect(printed).toMatch(told);
  expect((await runCli(['doctor'], { cwd, env })).stdout).toMatch(told);
});
