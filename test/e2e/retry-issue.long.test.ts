import { expect, test } from 'vitest';
import { create, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, finishing, fix, held, plan, solution, submitReview, testOf } from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';

test('a retry on the issue starts again from the base, without force, and a commit that arrives meanwhile is kept', async () => {
  const app = await startApp();
  const { repo, model } = app;
  await app.solve(solution());

  // Merging this in would be refused, as the App may not push workflows.
  await repo.push('main', { '.github/workflows/ci.yml': 'on: push\n' });
  const other = create('test/other.test.js', testOf('doubles -5', -5, -10));
  model.script(solution({ planner: [plan({ goal: 'a second plan' })], coder: [together(other, fix), ...finishing()] }));
  await app.say(1, '/agent retry');
  expect((await repo.git('diff', '--name-only', `main...${BRANCH}`)).trim()).toBe('double.js\ntest/other.test.js');
  expect(repo.pushes.filter(({ ref }) => ref.endsWith(BRANCH)).map(({ forced }) => forced)).toEqual([false, false]);
  expect(repo.pulls).toHaveLength(1);
  expect(app.status()).toContain('a second plan');

  const reviewer = held(submitReview());
  model.script({ coder: [addTest, ...finishing()], reviewer: [reviewer.reply, submitReview()] });
  await repo.comment(2, '/agent retry Add a test for -2.');
  await reviewer.reached;
  const { commit: theirs } = await repo.push(BRANCH, { 'NOTES.md': 'by a maintainer' });
  reviewer.release();
  await app.settled();
  expect(repo.pull(2).head.sha).toBe(theirs);
  expect(app.posts(2, 'notice')).toMatchObject([{ body: expect.stringContaining('Someone pushed') }]);
});
