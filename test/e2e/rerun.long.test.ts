import { expect, test } from 'vitest';
import { httpError } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { FIXED, NEW_TEST, solution, submitReview } from '../support/scripts.ts';

/** Presses a Re-run button, and gives the conclusions of the check runs that came of it. */
async function press({ repo, settled }, commit, button, by = 'maintainer') {
  const before = repo.checkRuns.length;
  await repo.rerun(commit, button, { by });
  await settled();
  return repo.checkRuns.slice(before).map(({ head_sha, conclusion }) => head_sha === commit && conclusion);
}

test("Re-run checks a fork's commit for a maintainer, and neither for others nor a later commit", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'review: { outsiders: off }' } });
  const fork = await app.github.fork(app.repo, 'outsider');
  const by = { by: 'outsider' };
  const { commit } = await fork.push('topic', NEW_TEST, by);
  await app.repo.openPull({ head: 'outsider:topic', ...by });
  await app.settled();
  expect(app.repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['skipped']);

  for (const sender of ['outsider', 'triager', 'helper[bot]'])
    expect(await press(app, commit, 'check_run', sender)).toEqual([]);
  expect(await press(app, commit, 'check_run')).toEqual(['failure']);
  expect(await press(app, commit, 'check_suite')).toEqual(['failure']);

  await fork.push('topic', { 'late.js': '1;\n' }, by);
  await app.settled();
  expect(await press(app, commit, 'check_run')).toEqual([]);
  expect(app.posts(1).at(-1).body).toContain('is not the head of this pull request');
  expect(app.model.requests).toEqual([]);
});

test("Re-run checks the App's own pull request, and a commit in the merge queue, with no model call", async () => {
  const app = await startApp();
  await app.solve(solution());
  const calls = app.model.requests.length;
  expect(await press(app, app.repo.pull(2).head.sha, 'check_suite')).toEqual(['success']);

  const branch = 'gh-readonly-queue/main/pr-7-0';
  const { commit, payload } = await app.repo.push(branch, NEW_TEST);
  const { repository, installation, sender } = payload;
  const merge_group = { head_sha: commit, head_ref: `refs/heads/${branch}`, base_ref: 'refs/heads/main' };
  await app.github.deliver('merge_group', {
    action: 'checks_requested',
    merge_group,
    repository,
    installation,
    sender,
  });
  await app.settled();
  expect(await press(app, commit, 'check_run', 'triager')).toEqual([]);
  expect(await press(app, commit, 'check_suite')).toEqual(['failure']);
  expect(app.model.requests).toHaveLength(calls);
});

test('Re-run finishes a review that an error broke off, and reads only once', async () => {
  const app = await startApp();
  const { commit } = await app.repo.push('topic', { ...FIXED, ...NEW_TEST });
  app.model.script({ reviewer: [httpError(400), submitReview()] });
  await app.repo.openPull({ head: 'topic' });
  await app.settled();
  expect(app.repo.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['neutral']);
  expect(await press(app, commit, 'check_run')).toEqual(['success']);
  expect(await press(app, commit, 'check_run')).toEqual(['success']);
  expect(app.model.requests).toHaveLength(2);
});
