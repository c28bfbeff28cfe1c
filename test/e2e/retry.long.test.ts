import { expect, test } from 'vitest';
import { bash, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, finding, finish, finishing, fix, solution, submitReview } from '../support/scripts.ts';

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
