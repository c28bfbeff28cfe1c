import { expect, test } from 'vitest';
import { call, create, replace, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, finding, finishing, reproduced, solution, submitReview, testOf } from '../support/scripts.ts';

const BRANCH = 'patchproof/issue-1';
const capping = [together(addTest, replace('double.js', 'Math.abs(n) * 2', 'Math.min(n * 2, 10)')), ...finishing()];
const fixed = finishing({ title: 'Drop the cap', summary: 'The cap is gone.', covers: [] });
const fixer = (model) => model.requestsOf('coder').filter(({ task }) => task.includes('<findings>'));

test("a reproduced finding is fixed before publishing, and the rounds are posted as the last commit's one review", async () => {
  const app = await startApp();
  await app.solve(
    solution({
      coder: [...capping, replace('double.js', 'Math.min(n * 2, 10)', 'n * 2'), ...fixed],
      reviewer: [submitReview(reproduced()), submitReview(finding({ severity: 'minor' }))],
    }),
  );

  const [first, second] = app.model.requestsOf('reviewer');
  expect(first.task).toMatch(/Goal: double keeps the sign[\s\S]*<evidence>[\s\S]*<diff/);
  expect([fixer(app.model)[0], second].map(({ body }) => body.messages.length)).toEqual([1, 1]);
  expect(fixer(app.model)[0].task).toMatch(/Large numbers are capped \(double\.js:2\)[\s\S]*test\/repro-100\.test\.js/);

  const pull = app.repo.pull(2);
  expect(await app.repo.git('log', '--format=%s', `main..${BRANCH}`)).toBe('Drop the cap\nKeep the sign when doubling');
  expect(pull).toMatchObject({ draft: false, title: 'Keep the sign when doubling' });
  expect(pull.reviews).toMatchObject([
    { commit: pull.head.sha, body: expect.stringMatching(/1 finding\*\*[\s\S]*dealt with 1 finding/) },
  ]);
  expect(pull.reviewComments).toMatchObject([{ line: 2, body: expect.stringContaining('Text is doubled') }]);
  expect(app.evidence()).toMatch(
    /verdict=proven[\s\S]*is -4: `doubles -2`[\s\S]*added `test\/repro-100\.test\.js`[\s\S]*fixed: Large numbers/,
  );
  expect(app.evidence()).not.toContain('did not name this file');
  expect(app.repo.pushes).toHaveLength(1);

  app.model.script({ reviewer: [submitReview()] });
  await app.repo.push(BRANCH, { 'test/repro-100.test.js': testOf('doubles 100', 1, 2) });
  await app.settled();
  expect(app.evidence()).toMatch(/verdict=flagged[\s\S]*The test that reproduced a finding was altered/);
});

test("the verifier decides: a fixer's claim that does not hold is dropped, and the finding is posted", async () => {
  const app = await startApp();
  const pretend = replace('double.js', 'export', '// Fixed.\nexport');
  await app.solve(
    solution({ coder: [...capping, pretend, ...fixed, fixed[0]], reviewer: [submitReview(reproduced())] }),
  );

  expect(fixer(app.model).at(-1).latest).toMatch(/doubles 100[\s\S]*they fail/);
  expect(await app.repo.git('log', '--format=%s', `main..${BRANCH}`)).toBe('Keep the sign when doubling');
  expect(app.repo.pull(2)).toMatchObject({
    draft: true,
    reviewComments: [{ body: expect.stringContaining('Large numbers') }],
  });
  expect(app.evidence()).toContain('the review reproduced 1 blocker');
});

test('the loop ends when a round closes nothing, and after `qaRounds` in any case', async () => {
  const note = (n) => [create(`test/note${n}.md`, `note ${n}\n`), ...fixed];
  const app = await startApp({ files: { '.github/agent.yml': 'checks: []\nqaRounds: 1' } });
  const about = (n) => submitReview(finding({ path: `test/note${n}.md`, line: 1, title: `Note ${n} is wrong` }));
  const rewrite = together(replace('test/note1.md', 'note 1', 'better'), note(2)[0]);
  await app.solve(solution({ coder: [...note(1), rewrite, ...fixed], reviewer: [about(1), about(2)] }));
  expect(app.repo.pull(2).reviewComments).toMatchObject([{ path: 'test/note2.md' }]);

  await app.repo.push('main', { '.github/agent.yml': 'checks: []\nqaRounds: 5' });
  await app.solve(solution({ coder: [...note(3), ...note(4)], reviewer: [about(3), about(4)] }));
  expect(app.repo.pull(4).reviewComments.map(({ path }) => path)).toEqual(['test/note3.md', 'test/note4.md']);

  await app.solve(
    solution({ coder: [...note(5), call('finish', { summary: 'The finding is mistaken.' })], reviewer: [about(5)] }),
  );
  expect(app.repo.pull(6).reviewComments).toMatchObject([{ path: 'test/note5.md' }]);
});
