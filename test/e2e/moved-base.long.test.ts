import { expect, test } from 'vitest';
import { together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, FIXED, finishing, fix, NEW_TEST, solution, submitReview, testOf } from '../support/scripts.ts';

/** A test that holds the base to the very behaviour that the fix changes. */
const RELIES_ON_BUG = { 'test/size.test.js': testOf('gives a size', -3, 6) };

test('a pull request is judged with what its base holds at each verification', async () => {
  const app = await startApp();
  const { repo, model } = app;
  const { commit } = await repo.push('topic', { ...FIXED, ...NEW_TEST });
  await repo.push('main', RELIES_ON_BUG);
  model.script({ reviewer: [submitReview()] });
  await repo.openPull({ head: 'topic' });
  await app.settled();
  expect(app.evidence(1)).toContain(`verdict=failed commit=${commit}`);
  expect(app.evidence(1)).toContain('gives a size');

  await repo.push('main', { 'test/size.test.js': null, 'README.md': 'Doubles.\n' });
  await repo.comment(1, '/agent verify');
  await app.settled();
  expect(app.evidence(1)).toContain(`verdict=proven commit=${commit}`);
});

test("the App's own work stays a draft if it breaks a test that the base gained during the run", async () => {
  const app = await startApp();
  const { repo } = app;
  const moving = async () => {
    await repo.push('main', RELIES_ON_BUG);
    return submitReview();
  };
  await app.solve(solution({ coder: [together(addTest, fix), ...finishing()], reviewer: [moving] }));
  expect(app.evidence()).toContain(`verdict=failed commit=${repo.pull(2).head.sha}`);
  expect(repo.pull(2).draft).toBe(true);
});
