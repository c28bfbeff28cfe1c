import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { MAX_ATTEMPTS, QUARANTINE_WAIT } from '../../src/worker/quarantine.ts';
import { secondaryLimit } from '../../testkit/github/faults.ts';
import { call, create, httpError } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { until } from '../support/fleet.ts';
import { BREAKING, finishing, held, solution, submitReview } from '../support/scripts.ts';

const rateLimit = httpError(429, { headers: { 'retry-after': '3600' } });

/** Restarts the App as if it had died this often during each unfinished run. */
async function restartAfter(app, deaths) {
  const db = new Sqlite(join(app.dataDir, 'patchproof.db'));
  db.prepare('update runs set attempts = ? where ended_at is null').run(deaths);
  db.close();
  await app.restart();
}

test('a run that waits in quarantine for another keeps its count of deaths, and can be cancelled', async () => {
  const app = await startApp();
  await app.solve({ planner: [rateLimit] });
  await app.solve({ planner: [rateLimit] });
  const bystander = held(call('ask', { question: 'Which sign?' }));
  app.model.script({ planner: [bystander.reply] });
  await restartAfter(app, MAX_ATTEMPTS - 1);
  await bystander.reached;
  await until('the second to wait in quarantine', () => app.runs()[1].reason === QUARANTINE_WAIT.reason);
  expect(app.runs()[1]).toMatchObject({ state: 'queued', attempts: MAX_ATTEMPTS - 1 });

  await app.repo.comment(2, '/agent cancel');
  await until('the cancel', () => app.runs()[1].state === 'cancelled');
  bystander.release();
  await app.settled();
  expect(app.runs()[0].state).toBe('parked');
});

test("a run given up after its push fails that commit's check; one on a pull request ends the issue's status", async () => {
  const app = await startApp();
  const { github, model, repo } = app;
  github.fault('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', secondaryLimit());
  await app.solve(solution());
  await restartAfter(app, MAX_ATTEMPTS);
  await app.settled();
  expect(repo.checkRuns).toMatchObject([{ status: 'completed', output: { title: 'Patchproof could not finish' } }]);

  model.script({ coder: [rateLimit] });
  await app.say(2, '/agent retry Add a test.');
  expect(app.status()).toContain('Paused');
  await restartAfter(app, MAX_ATTEMPTS);
  await app.settled();
  expect(app.status()).toContain('stopped 6 times');
  expect(app.posts(2).at(-1).body).toContain('stopped 6 times');
});

test('a run that pushed, waited and then cannot fetch leaves a check, stale evidence and an ended status', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []' } });
  const { github, model, repo } = app;
  await app.solve(solution());
  model.script({ coder: [create('test/more.md', 'More.'), ...finishing()], reviewer: [submitReview()] });
  github.fault('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', secondaryLimit());
  await repo.review(2, { event: 'REQUEST_CHANGES', body: 'Add a note.' });
  await app.settled();

  github.fault('GET /repos/{owner}/{repo}', { status: 403, message: 'Forbidden' });
  await restartAfter(app, 0);
  await app.settled();
  expect(repo.checkRuns.at(-1)).toMatchObject({ head_sha: repo.pull(2).head.sha, conclusion: 'action_required' });
  expect(app.evidence()).toContain('Stale');
  expect(app.status()).toContain('Forbidden');
});

test('a `/agent retry` that was reviewing when it was given up leaves no check in progress', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []\nreview: { writers: off }' } });
  await app.repo.push('topic', BREAKING);
  await app.repo.openPull({ head: 'topic' });
  app.model.script({ reviewer: [rateLimit] });
  await app.say(1, '/agent retry');
  await restartAfter(app, MAX_ATTEMPTS);
  await app.settled();
  expect(app.repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['skipped', 'action_required']);
});
