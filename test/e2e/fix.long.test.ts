import { expect, test } from 'vitest';
import { replace } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { BREAKING, finishing, reproduced, solution, submitReview } from '../support/scripts.ts';

const uncap = replace('double.js', 'Math.min(Math.abs(n) * 2, 10)', 'Math.abs(n) * 2');
const fixing = { coder: [uncap, ...finishing({ title: 'Remove the cap' })], reviewer: [submitReview()] };

test("`/agent fix` opens a proven pull request against the author's branch, with the repro as its regression test", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'review: { writers: off }' } });
  const { repo, model } = app;
  const { commit } = await repo.push('topic', BREAKING);
  await repo.openPull({ head: 'topic' });
  await app.say(1, '/agent fix');
  expect(app.posts(1, 'status')[0].body).toContain('no open findings');

  model.script({ reviewer: [submitReview(reproduced())] });
  await app.say(1, '/agent review');
  const bend = replace('test/repro-100.test.js', '200', '10');
  const unbend = replace('test/repro-100.test.js', '), 10)', '), 200)');
  model.script({ ...fixing, coder: [bend, ...finishing(), unbend, ...fixing.coder] });
  await app.say(1, '/agent fix');

  expect(model.requestsOf('coder')[3].latest).toContain('The test that reproduced a finding was altered');
  expect(model.requestsOf('coder')[0].task).toContain('Large numbers are capped (double.js:2)');
  expect(repo.pull(2)).toMatchObject({ draft: false, head: { ref: 'patchproof/fix-1' }, base: { ref: 'topic' } });
  expect(repo.pull(2).body).toMatch(/^This addresses the review findings on #1/);
  expect((await repo.git('diff', '--name-only', 'topic...patchproof/fix-1')).trim()).toBe(
    'double.js\ntest/repro-100.test.js',
  );
  expect(app.evidence(2)).toMatch(/verdict=proven[\s\S]*`doubles 100`/);
  expect(repo.pull(1).head.sha).toBe(commit);
});

test('for a fork, `/agent fix` pushes nothing and offers the verified fix as suggestions', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'review: { outsiders: off }' } });
  const { repo, model, github } = app;
  const fork = await github.fork(repo, 'outsider');
  await fork.push('patchproof/issue-9', BREAKING, { by: 'outsider' });
  await repo.openPull({ head: 'outsider:patchproof/issue-9', by: 'outsider' });
  model.script({ reviewer: [submitReview(reproduced())] });
  await app.say(1, '/agent retry');
  model.script(fixing);
  await app.say(1, '/agent fix');

  const pull = repo.pull(1);
  expect(pull.reviewComments.at(-1)).toMatchObject({
    line: 2,
    body: expect.stringContaining('```suggestion\n  return Math.abs(n) * 2;\n```'),
  });
  expect(pull.reviews.at(-1).body).toMatch(
    /Proven: [\s\S]*cannot push to a fork[\s\S]*\+\+\+ b\/test\/repro-100\.test\.js/,
  );
  expect([repo.pulls.length, repo.pushes]).toEqual([1, []]);
});

test("a reproduced blocker keeps the App's own pull request a draft, and does not change its verdict", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'qaRounds: 0' } });
  const [addBoth, ...rest] = solution().coder;
  const cap = replace('double.js', 'n * 2', 'Math.min(n * 2, 10)');
  await app.solve(solution({ coder: [addBoth, cap, ...rest], reviewer: [submitReview(reproduced())] }));
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*the review reproduced 1 blocker/);
  expect(app.repo.pulls).toMatchObject([{ draft: true, reviews: [{ state: 'COMMENTED' }] }]);
});
