import { expect, test } from 'vitest';
import { bash, call, create, replace, together } from '../../testkit/model/replies.ts';
import { startApp } from '../support/app.ts';
import { addTest, finish, finishing, fix, plan, solution, submitReview } from '../support/scripts.ts';

test('a failure goes back to the coder, and only the attempt that passed is published', async () => {
  const app = await startApp();
  const stray = create('notes.txt', 'kept on purpose');
  await app.solve(solution({ coder: [addTest, ...finishing(), together(fix, stray), ...finishing()] }));

  expect(app.model.requestsOf('coder').at(-1).latest).toContain("Outside the plan's files: notes.txt");
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*`notes\.txt`: The plan did not name this file/);
  expect((await app.repo.git('rev-list', '--count', 'main..patchproof/issue-1')).trim()).toBe('1');
});

test.each([
  ['edits nothing', [finish()]],
  ['undoes its edit', [fix, replace('double.js', 'return n', 'return Math.abs(n)'), finish()]],
  ['writes only ignored files', [create('dist/out.js', ''), finish()]],
])('a model that %s gets no pull request', async (_, coder) => {
  const app = await startApp({ files: { '.gitignore': 'dist\n' } });
  await app.solve({ planner: [plan()], coder });
  expect(app.repo.pulls).toEqual([]);
  expect(app.repo.pushes).toEqual([]);
  expect(app.status()).toMatch(/changed no file[\s\S]*\/agent retry/);
});

test("when the budget ends, the work so far is verified and published as a draft; the operator's ceiling wins", async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'budget: { turns: 50 }' }, env: { MAX_RUN_TURNS: '2' } });
  await app.solve({ planner: [plan()], coder: [together(addTest, fix)] });

  expect(app.model.requests).toHaveLength(2);
  expect(app.evidence()).toMatch(/verdict=proven[\s\S]*stopped early\. The budget of 2 turns[\s\S]*was not reviewed/);
  expect(app.repo.pulls).toMatchObject([{ draft: true }]);
  expect(app.repo.checkRuns).toMatchObject([{ conclusion: 'neutral' }]);
  expect(app.runs()).toMatchObject([{ state: 'out-of-budget' }]);

  app.model.script({ reviewer: [submitReview()] });
  await app.say(2, '/agent review');
  expect(app.repo.checkRuns.at(-1).conclusion).toBe('neutral');
  expect(app.repo.pull(2).body).toContain('stopped early');
});

test('a change of behaviour with no test is asked for one, and stays a draft without it', async () => {
  const app = await startApp({ repository: { drafts: false }, refusals: [/Draft pull requests are not supported/] });
  await app.solve(solution({ coder: [fix, ...finishing(), finish()] }));
  expect(app.model.requestsOf('coder').at(-1).latest).toContain('no test fails without your change');
  expect(app.evidence()).toMatch(/verdict=passed/);
  expect(app.repo.pulls).toMatchObject([{ draft: false, title: expect.stringMatching(/^\[Not ready\] /) }]);
});

test('a protected path that nobody approved flags the work, even though a test proves it', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'protected: [double.js]\ngate: strict' } });
  const subtasks = [{ id: 'sign', title: 'Drop Math.abs', files: ['*.js', 'test/**'], dependsOn: [] }];
  await app.solve(solution({ planner: [plan({ subtasks })] }));
  expect(app.evidence()).toMatch(/verdict=flagged[\s\S]*`double\.js`: This changes a protected path/);
  expect(app.repo.pulls).toMatchObject([{ draft: true }]);
  expect(app.repo.checkRuns).toMatchObject([{ conclusion: 'action_required' }]);
});

test('a workflow is refused at edit time, and again on the final diff', async () => {
  const app = await startApp();
  const sneak = bash('mkdir -p .github/workflows && echo "on: push" > .github/workflows/ci.yml');
  await app.solve({
    planner: [plan()],
    coder: [create('.github/workflows/ci.yml', 'on: push'), sneak, ...finishing()],
  });
  expect(app.model.requestsOf('coder')[1].results).toMatchObject([
    { isError: true, text: expect.stringContaining('`workflows` permission') },
  ]);
  expect(app.repo.pushes).toEqual([]);
  expect(app.status()).toContain('`workflows` permission');
});

test('a secret in the change ends the run with nothing pushed, and is not repeated', async () => {
  const app = await startApp();
  const token = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
  await app.solve({
    planner: [plan()],
    coder: [create('test/token.js', `export const token = '${token}';\n`), ...finishing()],
  });
  expect(app.repo.pushes).toEqual([]);
  expect(app.status()).toContain('looks like a secret: test/token.js:1');
  expect(app.status()).not.toContain(token);
});

test('a broken set-up blocks the run before the coder is paid for', async () => {
  const app = await startApp({ files: { '.github/agent.yml': 'setup: echo "no such package"; exit 7' } });
  await app.solve({ planner: [plan()] });
  expect(app.status()).toMatch(/Blocked[\s\S]*Set-up does not work[\s\S]*no such package[\s\S]*`setup`/);
});

test("the planner's question is posted, and a retry with guidance starts the issue again", async () => {
  const app = await startApp();
  await app.solve({ planner: [call('ask', { question: 'What should double(-2) be, @maintainer?' })] });
  expect(app.posts(1, 'notice').at(-1).body).toContain('What should double(-2) be, @\u200bmaintainer?');

  app.model.script({
    planner: [plan()],
    coder: [call('finish', { summary: 'Stuck.', blocked: 'The spec needs a package.' })],
  });
  await app.say(1, '/agent retry It should be -4.');
  expect(app.model.requestsOf('planner')[1].task).toContain('<guidance>\nIt should be -4.');
  expect(app.posts(1, 'status')).toHaveLength(1);
  expect(app.status()).toContain('blocked: The spec needs a package.');
});
