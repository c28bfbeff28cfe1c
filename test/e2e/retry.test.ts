import { expect, test } from 'vitest';
import { bash, create, together } from '../../src/demo/model/replies.ts';
import { startApp } from '../support/app.ts';
import {
  addTest,
  finding,
  finish,
  finishing,
  fix,
  held,
  plan,
  solution,
  submitReview,
  testOf,
} from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';

test("a retry on the App's pull request builds on its present head, with the evidence, comments and guidance", async () => {
  const app = await startApp();
  const { repo, model } = app;
  await app.solve(
    solution({
      coder: [addTest, ...finishing(), finish()],
      reviewer: [submitReview(finding({ path: 'test/negative.test.js' }))],
    }),
  );
  expect(repo.pull(2).draft).toBe(true);

  model.script({ reviewer: [submitReview()] });
  const { commit: theirs } = await repo.push(BRANCH, { 'NOTES.md': 'by a maintainer' });
  await app.settled();
  expect(app.evidence()).toContain(`verdict=failed commit=${theirs}`);
  await repo.review(2, { comments: [{ path: 'test/negative.test.js', line: 6, body: 'Keep this assertion.' }] });

  model.script({
    coder: [together(bash('cat NOTES.md'), fix), ...finishing({ title: 'Drop Math.abs' })],
    reviewer: [submitReview()],
  });
  await app.say(2, '/agent retry The fault is in double.js.');

  const [opening, next] = model.requestsOf('coder').slice(-3);
  expect(opening.body.messages).toHaveLength(1);
  for (const text of [
    'The fault is in double.js.',
    'Keep this assertion.',
    'Text is doubled as a number',
    'Goal: double keeps the sign',
  ]) {
    expect(opening.task).toContain(text);
  }
  expect(opening.task).toMatch(/<earlier_evidence>[\s\S]*Failed: 1 test fails/);
  expect(next.latest).toContain('by a maintainer');

  const { sha } = repo.pull(2).head;
  expect((await repo.git('rev-parse', `${sha}^`)).trim()).toBe(theirs);
  expect(repo.pushes.some(({ forced }) => forced)).toBe(false);
  expect(repo.pulls).toMatchObject([{ draft: false, body: expect.not.stringContaining('not ready') }]);
  expect(app.posts(2, 'evidence')).toMatchObject([{ body: expect.stringContaining(`verdict=proven commit=${sha}`) }]);
  expect(repo.checkRuns.at(-1)).toMatchObject({ head_sha: sha, conclusion: 'success' });
});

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
